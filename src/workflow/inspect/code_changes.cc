#include "workflow/inspect/code_changes.h"

#include <algorithm>
#include <array>
#include <set>
#include <tuple>
#include <utility>

#include "core/limits.h"
#include "core/text.h"
#include "pipeline/code_reading.h"
#include "workflow/inspect/install_time.h"
#include "workflow/run/patch.h"

namespace tidegate {
namespace {

using ChangedFile = trust::CodeChange::File;

constexpr std::uint64_t kLargestDiffedBytes = 16 * limits::kMiB;
/// Of one release. The files after that are only named.
constexpr std::size_t kMostHunkBytes = 4 * limits::kMiB;

/// Nothing if the gate denies it, or its registry does not give it.
std::optional<InspectedArchive> OpenToShow(Context& context, const Subject& subject, Spool& spool) {
  const Plugin* plugin = PluginFor(subject.ecosystem);
  const Result<PackageId> package = PackageId::Parse(subject.ecosystem, subject.name);
  if (plugin == nullptr || !package) return std::nullopt;
  const Judged<ClearedName> name = context.admission.Clear({*package, subject.version}, true);
  if (!name) return std::nullopt;
  std::optional<Candidate> chosen;
  Report unseen;
  const std::string spec =
      fmt::format("{}{}{}", subject.name, subject.ecosystem.traits().exact_sign, subject.version);
  auto opened = plugin->Inspect(context, *name, spec, spool, chosen, unseen);
  return opened ? *std::move(opened) : std::nullopt;
}

bool IsMinified(std::string_view text) {
  constexpr std::size_t kLongestWrittenLine = 1000;
  return std::ranges::any_of(
      Words(text, "\n"), [](std::string_view line) { return line.size() > kLongestWrittenLine; });
}

/// Returns whether they differ.
Result<bool> DiffFile(const Content& before, const Content& after, bool has_room,
                      ChangedFile& file) {
  if (std::max(before.size(), after.size()) > kLargestDiffedBytes) return true;
  std::string old_text = TRY(before.ReadAll());
  std::string new_text = TRY(after.ReadAll());
  if (old_text == new_text) return file.state == ChangedFile::State::kAdded;
  if (!has_room || new_text.find('\0') != std::string::npos) return true;
  file.is_split = IsMinified(new_text);
  if (file.is_split) {
    old_text = ReplaceAll(old_text, ";", ";\n");
    new_text = ReplaceAll(new_text, ";", ";\n");
  }
  file.hunks = UnifiedHunks(old_text, new_text);
  return true;
}

/// What the concerns quote, in their order; then what runs at install time; then other code, new
/// files first; then the rest.
Result<std::vector<std::string>> BySuspicion(const InspectedArchive& before,
                                             const InspectedArchive& after,
                                             const std::vector<CodeConcern>& concerns) {
  std::vector<std::string> quoted;
  for (const CodeConcern& concern : concerns)
    std::ranges::transform(concern.places, std::back_inserter(quoted), &CodePlace::path);
  const std::set<std::string> install_time =
      TRY(FindInstallTimeFiles(after.files, after.facts.holds));
  const auto rank = [&](const std::string& path) {
    constexpr auto kCode = std::to_array<std::string_view>({".js", ".cjs", ".mjs", ".py", ".sh"});
    const bool is_code = std::ranges::any_of(kCode, [&](auto end) { return path.ends_with(end); });
    return std::tuple(std::ranges::find(quoted, path) - quoted.begin(),
                      !install_time.contains(path), !is_code && path != after.manifest,
                      before.files.contains(path));
  };
  std::vector<std::string> paths;
  paths.reserve(after.files.size());
  for (const auto& [path, content] : after.files) paths.push_back(path);
  std::ranges::stable_sort(paths, {}, rank);
  return paths;
}

Status AddFiles(const InspectedArchive& before, const InspectedArchive& after,
                trust::CodeChange& change) {
  const auto is_generated = [&](const std::string& path) {
    return after.is_generated && after.is_generated(path);
  };
  std::size_t hunk_bytes = 0;
  for (const std::string& path : TRY(BySuspicion(before, after, change.concerns))) {
    if (is_generated(path)) continue;
    const auto old = before.files.find(path);
    const bool is_new = old == before.files.end();
    ChangedFile file{path, is_new ? ChangedFile::State::kAdded : ChangedFile::State::kChanged};
    if (!TRY(DiffFile(is_new ? Content() : old->second, after.files.at(path),
                      hunk_bytes < kMostHunkBytes, file)))
      continue;
    hunk_bytes += file.hunks.size();
    change.files.push_back(std::move(file));
  }
  for (const auto& [path, content] : before.files) {
    if (!after.files.contains(path) && !is_generated(path))
      change.files.push_back({path, ChangedFile::State::kRemoved});
  }
  return Ok{};
}

Result<std::optional<CodeFacts>> StoredCode(const Context& context, const trust::Graph& graph,
                                            const Subject& subject) {
  const auto package = std::ranges::find(graph.packages, subject, &trust::Package::subject);
  if (package == graph.packages.end()) return std::nullopt;
  const std::optional<ArchiveFacts> holds = TRY(RecallArchive(context.facts, package->integrity));
  return holds ? CodeOf(*holds) : std::nullopt;
}

Result<trust::CodeChange> ChangeBetween(Context& context, const trust::Graph& from,
                                        const Subject& old, const trust::Graph& to,
                                        const Subject& now, bool shows_files) {
  trust::CodeChange change{now, old.version};
  Spool spool(context.store.staging());
  const auto before = shows_files ? OpenToShow(context, old, spool) : std::nullopt;
  const auto after = before ? OpenToShow(context, now, spool) : std::nullopt;
  const std::optional<CodeFacts> old_code =
      before ? CodeOf(before->facts.holds) : TRY(StoredCode(context, from, old));
  const std::optional<CodeFacts> code =
      after ? CodeOf(after->facts.holds) : TRY(StoredCode(context, to, now));
  if (old_code && code) change.concerns = CompareCode(*code, &*old_code, old.version);
  if (before && after) TRY(AddFiles(*before, *after, change));
  return change;
}

}  // namespace

Result<std::optional<trust::CodeChange>> ChangeSinceEarlier(Context& context,
                                                            const InspectedArchive& archive) {
  const Release& release = archive.release.release();
  trust::CodeChange change{.package = release, .concerns = archive.facts.concerns};
  for (const EarlierRelease& earlier : BaselinesOf(archive.release.candidate())) {
    Spool spool(context.store.staging());
    const auto before = OpenToShow(context, Release{release.package, earlier.version}, spool);
    if (!before) continue;
    change.before = earlier.version;
    TRY(AddFiles(*before, archive, change));
    break;
  }
  if (change.before.empty() && change.concerns.empty()) return std::nullopt;
  return change;
}

Status AddCodeChanges(Context& home, const trust::Graph& from, const trust::Graph& to,
                      bool shows_files, trust::Diff& diff) {
  Context context = home.Within({.opens_archives = true});
  for (const auto& [package, old_versions, versions] : diff.changed) {
    if (package.ecosystem.traits().is_system) continue;
    const Subject old(package.ecosystem, package.name, old_versions.back());
    for (const std::string& version : versions) {
      if (std::ranges::count(old_versions, version) > 0) continue;
      const Subject now(package.ecosystem, package.name, version);
      trust::CodeChange change = TRY(ChangeBetween(context, from, old, to, now, shows_files));
      if (!change.concerns.empty() || !change.files.empty()) diff.code.push_back(std::move(change));
    }
  }
  std::ranges::stable_sort(diff.code, std::ranges::greater(), [](const trust::CodeChange& each) {
    return each.concerns.empty() ? std::nullopt : std::optional(each.concerns.front().weight);
  });
  return Ok{};
}

}  // namespace tidegate
