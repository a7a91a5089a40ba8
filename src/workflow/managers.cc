#include "workflow/managers.h"

#include <algorithm>

#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate {
namespace {

constexpr std::string_view kHowToPinManager =
    "tidegate.lock does not pin it. To add it, set `package_manager = true` in tidegate.toml, or "
    "renew every pin with `tidegate build --update-runtime`.";

ManagerPins PinsOfEcosystem(ManagerPins pins, Ecosystem ecosystem) {
  std::erase_if(pins, [&](const auto& pin) { return pin.first.package.ecosystem() != ecosystem; });
  return pins;
}

std::string WhyNotHad(const Report& trial) {
  if (trial.error()) return trial.error()->message();
  const Subject worst = trial.MostUrgentFirst().front();
  const Finding& finding = GravestOf(trial.rows().at(worst).findings);
  const char* state = finding.verdict == Verdict::kReview ? " waits for review" : "";
  if (finding.verdict == Verdict::kDeny && finding.rule != Rule::kNotFound) state = " is denied";
  return fmt::format("{}{} ({}: {:.300})", worst.ToString(), state, NameOf(finding.rule),
                     finding.message);
}

void NoteLackedManager(const std::string& title, const Report& trial,
                       const std::optional<Manager>& stand_in, Report& report) {
  std::string step = trial.error() ? trial.error()->hint() : "";
  if (trial.verdict() == Verdict::kReview)
    step = "with `package_manager = true` in tidegate.toml, a build asks for that review";
  if (step.empty())
    step = "each build tries again, unless tidegate.toml has `package_manager = false`";
  report.Note(fmt::format(
      "The image {} {}: {}; {}.",
      stand_in ? fmt::format("has {} in place of", stand_in->release.ToString()) : "lacks", title,
      WhyNotHad(trial), step));
}

/// The first of `offers` that can be had.
Result<std::optional<Manager>> FetchFirstManager(const std::vector<ManagerOffer>& offers,
                                                 bool is_required, Report& report) {
  std::optional<Manager> manager;
  std::optional<Report> first_failure;
  for (const ManagerOffer& offer : offers) {
    Report trial;
    Result<std::optional<Manager>> fetched = offer.fetch(trial);
    if (fetched.FailedWith(Code::kIntegrity)) return fetched;
    const bool must_be_had =
        is_required || (offer.is_pinned && !fetched.FailedWith(Code::kBadInput));
    if (!fetched) trial.Fail(fetched.error());
    if (Blocks(trial.verdict()) && !must_be_had) {
      if (!first_failure) first_failure = std::move(trial);
      continue;
    }
    report.Merge(trial);
    for (const auto& [subject, findings] : trial.observations()) report.Add(subject, findings);
    if (Blocks(trial.verdict())) {
      report.Note(
          fmt::format("{} is the project's package manager; `package_manager = false` in "
                      "tidegate.toml leaves it out of the image.",
                      offer.title));
      return std::nullopt;
    }
    manager = *std::move(fetched);
    break;
  }
  if (first_failure) NoteLackedManager(offers.front().title, *first_failure, manager, report);
  if (manager && !manager->caveat.empty()) report.Note(manager->caveat);
  return manager;
}

/// Leaves of `offers` those that may be tried. `is_open` says whether the lock takes new pins of
/// managers.
Status KeepPinnableOffers(ProjectWork& work, bool is_open, bool has_pins,
                          std::vector<ManagerOffer>& offers) {
  const bool is_required = work.settings.package_manager.value_or(false);
  const bool is_frozen = work.runtime.pin_use == PinUse::kFrozen;
  if (offers.empty() || ((is_open || is_required) && !is_frozen)) return Ok{};
  const std::string title = offers.front().title;
  std::erase_if(offers, [](const ManagerOffer& offer) { return !offer.is_pinned; });
  if (!offers.empty()) return Ok{};
  if (is_required || has_pins) return MissingPin("tidegate.lock does not pin " + title);
  work.report.NoteLasting(fmt::format("The image lacks {}: {}", title, kHowToPinManager));
  return Ok{};
}

}  // namespace

Result<std::vector<Manager>> AdmitManagers(const OpenedProject& project, const Target& target) {
  ProjectWork& work = *project.work;
  std::vector<Manager> managers;
  if (work.folder.empty()) return managers;
  const std::optional<ManagerPins> saved = TRY(work.toolchain().SavedManagers());
  const std::optional<bool> is_wanted = work.settings.package_manager;
  ManagerPins pins = saved.value_or(ManagerPins());
  bool is_concerned = !pins.empty();
  for (const auto& [ecosystem, part] : project.parts) {
    const ManagerPins own = PinsOfEcosystem(pins, ecosystem);
    std::erase_if(pins, [&](const auto& pin) { return own.contains(pin.first); });
    std::vector<ManagerOffer> offers = TRY(part->OfferManagers(target, own));
    is_concerned = is_concerned || !offers.empty();
    if (is_wanted == false) continue;
    TRY(KeepPinnableOffers(work, saved.has_value(), !own.empty(), offers));
    std::optional<Manager> manager = TRY(FetchFirstManager(offers, is_wanted == true, work.report));
    if (!manager) continue;
    pins.insert(manager->pins.begin(), manager->pins.end());
    managers.push_back(*std::move(manager));
  }
  if (is_concerned && (saved || !pins.empty())) work.toolchain().managers() = std::move(pins);
  return managers;
}

Result<std::vector<Manager>> PinnedManagers(const OpenedProject& project, const Target& target) {
  ProjectWork& work = *project.work;
  std::vector<Manager> managers;
  const ManagerPins pins = TRY(work.toolchain().SavedManagers()).value_or(ManagerPins());
  if (pins.empty() || work.settings.package_manager == false) return managers;
  for (const auto& [ecosystem, part] : project.parts) {
    std::vector<ManagerOffer> offers =
        TRY(part->OfferManagers(target, PinsOfEcosystem(pins, ecosystem)));
    std::erase_if(offers, [](const ManagerOffer& offer) { return !offer.is_pinned; });
    if (std::optional<Manager> manager = TRY(FetchFirstManager(offers, false, work.report)))
      managers.push_back(*std::move(manager));
  }
  return managers;
}

Result<Installed> InstallManagers(std::vector<Manager> managers,
                                  const std::vector<Installed>& others) {
  const std::string folder(kManagersFolder.substr(1));
  Installed installed{.commands_folder = JoinPath(kManagersFolder, "bin")};
  InstalledFiles layer{.owner = kRootUid};
  for (Manager& manager : managers) {
    for (const auto& [release, integrity] : manager.pins)
      installed.packages.push_back({release, integrity.ToString()});
    for (const Release& release : manager.carried) installed.packages.push_back({release});
    std::ranges::copy(manager.variables, std::back_inserter(installed.variables));
    std::ranges::copy(manager.skipped_scripts, std::back_inserter(installed.skipped_scripts));
    for (const auto& [command, path] : manager.commands) {
      layer.files.Put(fmt::format("{}/bin/{}", folder, command),
                      FileTree::Symlink(fmt::format("../{}/{}", manager.folder, path)));
    }
    layer.files.Put(JoinPath(folder, manager.folder), std::move(manager.files));
  }
  // If the project depends on the same release, what its script did there still counts.
  for (const Installed& other : others) {
    for (const ImagePackage& package : other.packages)
      std::erase(installed.skipped_scripts, package.release.ToString());
  }
  installed.layers.push_back(std::move(layer));
  return installed;
}

void AddToGraph(const std::vector<Manager>& managers, trust::Draft& graph) {
  for (const Manager& manager : managers) {
    for (const Release& release : manager.carried) {
      if (graph.Find(release) == nullptr) graph.Add(release).is_bundled = true;
    }
    for (const auto& [release, integrity] : manager.pins) {
      trust::Package& package = graph.Add(release);
      if (package.integrity.empty()) package.integrity = integrity.ToString();
    }
    graph.Add(manager.release).is_direct = true;
    for (const auto& [from, to] : manager.links) graph.Link(graph.Add(from), graph.Add(to));
  }
}

}  // namespace tidegate
