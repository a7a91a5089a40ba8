#include "ecosystems/pypi/manager.h"

#include <algorithm>

#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/toml.h"
#include "core/tree_path.h"
#include "ecosystems/pypi/resolution.h"
#include "ecosystems/pypi/wheels.h"

namespace tidegate::pypi {
namespace {

/// The versions that read the project's lockfile, and that its pyproject.toml allows. Each of the
/// two reads all its earlier formats.
Requirement ManagerRequirement(const std::string& name, const FileTexts& files) {
  // The first that can be told not to sync, and the first with today's lockfile and `[project]`.
  const std::string oldest = name == "uv" ? ">=0.4.18" : ">=2.1";
  const auto text = files.find("pyproject.toml");
  const Result<JsonDocument> pyproject = ParseToml(text == files.end() ? "" : text->second);
  const std::string asked =
      pyproject
          ? (*pyproject)["tool"][name][name == "uv" ? "required-version" : "requires-poetry"].Text()
          : "";
  std::optional<SpecifierSet> versions =
      SpecifierSet::Parse(Version::Parse(asked) ? "==" + asked : asked);
  if (asked.empty() || !versions) versions = SpecifierSet::Parse(oldest);
  return {.package = *PackageId::Parse(kEcosystem, name), .specifier = *std::move(versions)};
}

bool IsPinnedAs(const Requirement& requirement, const Release& release) {
  const std::optional<Version> version = Version::Parse(release.version);
  return release.package == requirement.package && version &&
         requirement.specifier.Includes(*version);
}

/// Whether the pin is that of a wheel for another Python, which the image had before.
bool IsForOtherPython(Catalog& catalog, const Release& release, const Integrity& pin) {
  const Result<std::vector<IndexRelease>>& listing = catalog.List(release.package);
  if (!listing) return false;
  const auto listed =
      std::ranges::find(*listing, Version::Parse(release.version).value(), &IndexRelease::version);
  if (listed == listing->end()) return false;
  const auto file = std::ranges::find(listed->files(), pin, &IndexFile::sha256);
  return file != listed->files().end() &&
         std::ranges::count(catalog.files().Installable(*listed), &*file) == 0;
}

/// Apart from the project's own, and on wheels alone, so that no code runs.
struct ManagerWork {
  ManagerWork(const ProjectWork& of, const Target& target, Report& report)
      : project{
            .context = of.context, .report = report, .runtime = of.runtime, .may_run_code = false},
        work(project, target) {
    work.installer.prefers_wheels = true;
  }

  ProjectWork project;
  Work work;
};

/// Constraints under which the manager needs no package that is refused, as an older release of it
/// or of a dependency may not. The resolver reports such a name rather than go round it, which is
/// right only for what a project asked for. None if there is no such way.
std::vector<Requirement> AvoidRefused(const ProjectWork& project, const Target& target,
                                      const Requirement& requirement) {
  constexpr int kMostRounds = 3;
  std::vector<Requirement> constraints;
  for (int round = 0; round < kMostRounds; ++round) {
    Report trial;
    ManagerWork own(project, target, trial);
    const PackageSet set = ResolveSet(own.work, {{requirement}}, constraints);
    if (!Blocks(trial.verdict())) return constraints;
    const std::size_t known = constraints.size();
    for (const auto& [id, package] : set) {
      if (id != requirement.package && Blocks(trial.VerdictOf(package.indexed.release())))
        constraints.push_back({.package = id, .specifier = SpecifierSet::Parse("<0").value()});
    }
    if (constraints.size() == known) break;
  }
  return {};
}

PackageSet ResolvePinned(Work& work, const Requirement& requirement, const ManagerPins& pinned) {
  Pins pins;
  std::vector<Requirement> constraints;
  for (const auto& [release, integrity] : pinned) {
    if (IsForOtherPython(work.catalog, release, integrity)) continue;
    pins[release.package] = {release.package.name(), release.version, integrity.hashes()};
    // Or else one that is refused would give way to another in silence.
    constraints.push_back({.package = release.package,
                           .specifier = SpecifierSet::Parse("==" + release.version).value()});
  }
  return ResolveSet(work, {{requirement}}, constraints, pins);
}

/// Moves the environment to the manager's own folder, where none of the project's packages is seen.
Status PlaceEnvironment(const FileTree& layer, Manager& manager) {
  manager.files = *layer.Find(kVenvFolder);
  const std::string path = JoinPath("bin", manager.folder);
  const FileTree* program = manager.files.Find(path);
  if (program == nullptr || !program->is_file()) {
    return Error(Code::kBadInput, "{} has no command {}", manager.release.ToString(),
                 manager.folder);
  }
  manager.commands[manager.folder] = path;
  if (manager.files.Find(path + "x") != nullptr)
    manager.commands[manager.folder + "x"] = path + "x";

  const Content content = program->content();
  const std::uint64_t first_bytes = std::min<std::uint64_t>(content.size(), kVenvShebang.size());
  if (TRY(content.Slice(0, first_bytes).ReadAll()) != kVenvShebang) return Ok{};
  const std::string script = TRY(content.ReadAll());
  // With -I, a PYTHONPATH that is meant for the project's code does not reach it either.
  manager.files.Put(path,
                    FileTree::File(Content(fmt::format("#!{}/{}/bin/python -I\n{}", kManagersFolder,
                                                       manager.folder, Cut(script, "\n").second)),
                                   0755));
  return Ok{};
}

Result<std::optional<Manager>> FetchManager(Work& work, const Requirement& requirement,
                                            const PackageSet& set) {
  if (Blocks(work.report.verdict())) return std::nullopt;
  const std::optional<UnpackedSet> unpacked = TRY(UnpackAll(work, set));
  if (!unpacked) return std::nullopt;
  Manager manager{.release = set.at(requirement.package).indexed.release(),
                  .archives = AdmitWheels(work, set, unpacked->contents),
                  .folder = requirement.package.name()};
  if (Blocks(work.report.verdict())) return std::nullopt;

  for (const auto& [id, package] : set) {
    manager.pins.emplace(package.indexed.release(), package.indexed.pins.front().integrity);
    for (const Requirement& need : package.needs.requirements) {
      if (set.contains(need.package)) {
        manager.links.emplace_back(package.indexed.release(),
                                   set.at(need.package).indexed.release());
      }
    }
  }
  TRY(PlaceEnvironment(unpacked->layer, manager));
  // Poetry takes the environment that VIRTUAL_ENV names, and `poetry run` installs nothing.
  if (manager.folder == "uv") {
    manager.variables = {fmt::format("UV_PROJECT_ENVIRONMENT=/{}", kVenvFolder), "UV_NO_SYNC=1",
                         "UV_OFFLINE=1", "UV_PYTHON_DOWNLOADS=never"};
  }
  return manager;
}

}  // namespace

std::vector<ManagerOffer> OfferManagers(ProjectWork& work, const FileTexts& files,
                                        std::string_view lockfile, const Target& target,
                                        const ManagerPins& pins) {
  for (const std::string name : {"uv", "poetry"}) {
    const Requirement requirement = ManagerRequirement(name, files);
    const bool is_pinned = std::ranges::any_of(
        pins, [&](const auto& pin) { return IsPinnedAs(requirement, pin.first); });
    // A recipe has pylock.toml in place of the project's lockfile, and keeps the manager by its
    // pin.
    if (lockfile != name + ".lock" && !(is_pinned && lockfile == "pylock.toml")) continue;
    const auto fetch = [&work, requirement, target, is_pinned, pins](Report& report) {
      ManagerWork own(work, target, report);
      return FetchManager(own.work, requirement,
                          is_pinned ? ResolvePinned(own.work, requirement, pins)
                                    : ResolveSet(own.work, {{requirement}},
                                                 AvoidRefused(work, target, requirement)));
    };
    return {{name, is_pinned, fetch}};
  }
  return {};
}

}  // namespace tidegate::pypi
