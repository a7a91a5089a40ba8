#include "resolver/npm/lockfiles/patches.h"

#include <algorithm>
#include <array>
#include <memory>
#include <set>
#include <utility>

#include "core/limits.h"
#include "core/npm/semver.h"
#include "core/text.h"
#include "core/text_file.h"
#include "core/tree_path.h"
#include "core/unicode.h"
#include "resolver/npm/lockfiles/declarations.h"
#include "resolver/npm/lockfiles/locations.h"
#include "resolver/npm/workspace.h"
#include "verifier/unified_diff.h"

namespace tidegate::npm {
namespace {

Patch PatchFor(std::string_view selector, std::string file) {
  const auto [name, versions] = CutName(selector);
  return {.file = std::move(file), .package = std::string(name), .versions = std::string(versions)};
}

std::string SelectorOf(const Patch& patch) {
  return patch.versions.empty() ? patch.package : patch.package + "@" + patch.versions;
}

/// A project that has no lockfile of its own tool still means its patches.
Result<std::vector<Patch>> DeclaredPatches(const ProjectFiles& files, const ProjectFolder& root,
                                           LockFormat format,
                                           std::optional<bool>& ignores_failures) {
  std::map<std::string, std::string> declared;
  const auto add = [&](JsonView holder) {
    if (!ignores_failures) ignores_failures = holder["ignorePatchFailures"].Bool();
    for (const auto& [selector, file] : holder["patchedDependencies"].Members())
      declared.emplace(selector, file.Text());
  };
  if (format == LockFormat::kBun || IsNpmFormat(format)) add(root.json.root());
  if (format == LockFormat::kPnpm || IsNpmFormat(format)) {
    const std::optional<JsonDocument> settings = TRY(LoadToolSettings(files, LockFormat::kPnpm));
    if (settings) add(settings->root());
    add(root.json["pnpm"]);
  }
  std::vector<Patch> patches;
  patches.reserve(declared.size());
  for (auto& [selector, file] : declared) patches.push_back(PatchFor(selector, std::move(file)));
  return patches;
}

void ComparePatches(const std::vector<Patch>& recorded, std::optional<bool> ignores_failures,
                    LockTree& tree) {
  std::map<std::string, const Patch*> locked;
  for (const Patch& patch : recorded) locked.emplace(SelectorOf(patch), &patch);
  for (Patch& patch : tree.patches) {
    if (const auto found = locked.extract(SelectorOf(patch))) {
      patch.locked_hash = found.mapped()->locked_hash;
      // Until version 11, which locks no path, pnpm lets a patch for any version fail.
      patch.may_fail =
          !found.mapped()->file.empty() && ignores_failures.value_or(patch.versions.empty());
    } else {
      tree.disagreements.push_back("the lockfile was written with no patch for " +
                                   SelectorOf(patch));
    }
  }
  for (const auto& [selector, patch] : locked)
    tree.disagreements.push_back("the project no longer has a patch for " + selector);
}

/// Such as "parent++@scope+name+1.2.3+001+purpose.dev.patch". The tool passes over any other name.
std::optional<Patch> PatchNamed(std::string_view name) {
  if (!name.ends_with(".patch")) return std::nullopt;
  name.remove_suffix(name.ends_with(".dev.patch") ? 10 : 6);
  Patch patch;
  const std::string spelled = ReplaceAll(name, ":", "+");
  for (const std::string_view step : Split(spelled, "++")) {
    const std::vector<std::string_view> words = Words(step, "+/");
    const std::size_t used = step.starts_with('@') ? 2 : 1;
    if (words.size() < used) return std::nullopt;
    patch.package = used == 1 ? std::string(words[0]) : JoinPath(words[0], words[1]);
    patch.versions = words.size() > used ? words[used] : "";
    patch.route.push_back(patch.package);
  }
  if (!Version::Parse(patch.versions)) return std::nullopt;
  return patch;
}

Status AddPatchPackageFiles(const ProjectFiles& files, const std::string& owner,
                            std::vector<Patch>& patches) {
  const Result<std::optional<ProjectFolder>> project = ProjectFolder::Load(files, owner);
  const std::optional<std::string> named =
      project && *project ? PatchPackageFolder((*project)->json.root()) : std::nullopt;
  if (!named) return Ok{};
  const std::optional<std::string> folder = OwnFolder(owner, *named);
  if (!folder) {
    return Error(Code::kBadInput, "{} has patch-package read {:.200}, outside the project",
                 files.NameOf(JoinPath(owner, "package.json")), *named)
        .Hint("move the patches into the project, or name the folder that holds both");
  }
  // Numbers in the names order the patches of one package. Old versions gave a scope a folder.
  std::set<std::string> names;
  for (std::string& name : files.list_files(*folder)) names.insert(std::move(name));
  for (const std::string& scope : files.list_folders(*folder)) {
    if (!scope.starts_with('@')) continue;
    for (const std::string& name : files.list_files(JoinPath(*folder, scope)))
      names.insert(JoinPath(scope, name));
  }
  for (const std::string& name : names) {
    std::optional<Patch> patch = PatchNamed(name);
    if (!patch) continue;
    patch->file = JoinPath(*folder, name);
    patch->owner = owner;
    patches.push_back(*std::move(patch));
  }
  return Ok{};
}

Status ParsePatch(LockFormat format, Patch& patch) {
  if (!IsUtf8(patch.text)) return Error(Code::kBadInput, "it is not UTF-8").Hint("save it so");
  TRY(CheckNoConflictMarkers(patch.text).Hint("finish the merge"));
  // yarn takes no carriage return for part of a line.
  const bool is_for_yarn = format == LockFormat::kYarnBerry && patch.route.empty();
  patch.diffs = std::make_shared<const std::vector<FileDiff>>(
      TRY(ParseUnifiedDiff(is_for_yarn ? ReplaceAll(patch.text, "\r\n", "\n") : patch.text)
              .Hint("make the patch again with the project's package manager")));
  return Ok{};
}

Status ReadPatch(const ProjectFiles& files, LockTree& tree, Patch& patch,
                 std::uint64_t& bytes_left) {
  const std::optional<std::string> path = ResolvePath("", ReplaceAll(patch.file, "\\", "/"));
  // It is sent to a server as it is, so a project must not be able to name just any file.
  if (!patch.file.empty() && (!path || !IsPatchFileName(*path))) {
    return Error(Code::kBadInput, "the patch {:.200} is not a .patch or .diff file of the project",
                 patch.file)
        .Hint("keep it inside the project, under such a name");
  }
  patch.file = path.value_or("");
  std::optional<std::string> text;
  if (!patch.file.empty()) text = TRY(files.read(patch.file, bytes_left));
  if (!text) {
    tree.disagreements.push_back(
        "the project lacks the patch " +
        (patch.file.empty() ? "for " + SelectorOf(patch) : Abridged(patch.file, 200)));
    return Ok{};
  }
  bytes_left -= std::min<std::uint64_t>(bytes_left, text->size());
  patch.text = *std::move(text);
  // Before version 10, pnpm wrote an MD5, which is not compared.
  const std::string hash = Digest::Of(ReplaceAll(patch.text, "\r\n", "\n")).Hex();
  if (patch.locked_hash.size() == hash.size() && patch.locked_hash != hash)
    tree.disagreements.push_back(patch.file + " has changed since it was written");
  return ParsePatch(tree.format, patch).While(files.NameOf(patch.file));
}

bool HasOwnArchive(const LockEntry& entry) {
  return entry.kind == LockEntry::Kind::kRegistry || entry.kind == LockEntry::Kind::kForeign;
}

/// As in pnpm, an exact version goes before a range, and that before a bare name.
const Patch* SelectedFor(const LockTree& tree, const Manifest& manifest) {
  const Patch* best = nullptr;
  for (const Patch& patch : tree.patches) {
    if (!patch.route.empty() || patch.package.empty() || patch.package != manifest.name) continue;
    if (patch.versions == manifest.version) return &patch;
    if (patch.versions.empty() || patch.versions == "*") {
      if (best == nullptr) best = &patch;
    } else if (Satisfies(manifest.version, patch.versions)) {
      best = &patch;
    }
  }
  return best;
}

/// patch-package goes by the place, whatever version is there. Where the lockfile leaves places to
/// the installer, they may differ from ours, so the version counts first.
std::vector<std::string> PlacesFor(const LockTree& tree, const Patch& patch) {
  std::vector<std::string> places;
  if (!RecordsBundles(tree.format)) {
    for (const auto& [path, entry] : tree.entries) {
      if (entry.manifest.name == patch.package && entry.manifest.version == patch.versions &&
          HasOwnArchive(entry))
        places.push_back(path);
    }
    if (!places.empty()) return places;
  }
  std::string_view path = patch.owner;
  for (const std::string& name : patch.route) {
    path = tree.Resolve(path, name);
    if (path.empty()) return places;
  }
  if (HasOwnArchive(tree.entries.find(path)->second)) places.emplace_back(path);
  return places;
}

void PlanDeclared(const LockTree& tree, PatchPlan& plan) {
  for (const auto& [path, entry] : tree.entries) {
    if (!HasOwnArchive(entry)) continue;
    if (const Patch* patch = SelectedFor(tree, entry.manifest)) plan[path].push_back(patch);
    for (const std::string& file : entry.patch_files)
      plan[path].push_back(&*std::ranges::find(tree.patches, file, &Patch::file));
  }
}

}  // namespace

bool IsPatchFileName(std::string_view path) {
  return path.ends_with(".patch") || path.ends_with(".diff");
}

std::optional<std::string> PatchPackageFolder(JsonView manifest) {
  // A script may leave it to another, or to a program.
  const bool has_tool =
      manifest["dependencies"]["patch-package"] || manifest["devDependencies"]["patch-package"];
  const auto runs_it = [&](const char* event) {
    const std::string command = manifest["scripts"][event].Text();
    return has_tool ? !command.empty() : Contains(command, "patch-package");
  };
  if (std::ranges::none_of(std::array{"preinstall", "install", "postinstall", "prepare"}, runs_it))
    return std::nullopt;
  for (const auto& [name, script] : manifest["scripts"].Members()) {
    const std::string command = script.Text();
    const std::vector<std::string_view> rest =
        Words(Cut(Cut(command, "patch-package").second, "--patch-dir").second, " =;&|\"'");
    if (!rest.empty()) return std::string(rest.front());
  }
  return "patches";
}

std::vector<Patch> RecordedPatches(JsonView table, LockFormat format) {
  std::vector<Patch> patches;
  for (const auto& [selector, json] : table.Members()) {
    const bool is_bun = format == LockFormat::kBun;
    Patch& patch = patches.emplace_back(PatchFor(selector, (is_bun ? json : json["path"]).Text()));
    // pnpm 11 records only the hash.
    if (!is_bun) patch.locked_hash = (json.IsObject() ? json["hash"] : json).Text();
  }
  return patches;
}

Status LoadPatches(const ProjectFiles& files, LockTree& tree) {
  if (const std::optional<ProjectFolder> root = TRY(ProjectFolder::Load(files, ""))) {
    std::optional<bool> ignores_failures;
    const std::vector<Patch> recorded = std::exchange(
        tree.patches, TRY(DeclaredPatches(files, *root, tree.format, ignores_failures)));
    if (tree.format == LockFormat::kPnpm) ComparePatches(recorded, ignores_failures, tree);
  }
  std::set<std::string> named;
  for (const auto& [path, entry] : tree.entries) {
    named.insert(entry.patch_files.begin(), entry.patch_files.end());
    if (entry.kind == LockEntry::Kind::kProject)
      TRY(AddPatchPackageFiles(files, path, tree.patches));
  }
  for (const std::string& file : named) tree.patches.push_back({file});
  constexpr std::size_t kMostPatches = 2000;
  if (tree.patches.size() > kMostPatches)
    return Error(Code::kBadInput, "the project has more than {} patches", kMostPatches);
  std::uint64_t bytes_left = limits::kProjectFileBytes;
  for (Patch& patch : tree.patches) TRY(ReadPatch(files, tree, patch, bytes_left));
  return Ok{};
}

Result<PatchPlan> PlanPatches(const LockTree& tree) {
  PatchPlan plan;
  if (tree.patches.empty()) return plan;
  PlanDeclared(tree, plan);
  for (const Patch& patch : tree.patches) {
    if (patch.route.empty()) continue;
    const std::vector<std::string> places = PlacesFor(tree, patch);
    if (places.empty() && !patch.file.ends_with(".dev.patch")) {
      return Error(Code::kBadInput, "{} is for {}, which the lockfile installs from no archive",
                   patch.file, Join(patch.route, " > "))
          .Hint("delete the patch, or make it again for a package that the project has");
    }
    for (const std::string& place : places) {
      // Several members may share a patch, and the package too.
      const auto is_same = [&](const Patch* other) { return other->text == patch.text; };
      if (std::ranges::none_of(plan[place], is_same)) plan[place].push_back(&patch);
    }
  }
  return plan;
}

}  // namespace tidegate::npm
