#include "resolver/npm/lockfiles/locations.h"

#include "core/limits.h"
#include "core/npm/install_path.h"
#include "core/npm/semver.h"
#include "core/npm/spec.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate::npm {

std::pair<std::string_view, std::string_view> CutName(std::string_view text) {
  const std::size_t at = text.find('@', 1);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

bool IsFolderName(std::string_view name) {
  const std::string path = PathInNodeModules("", name);
  const Result<std::string> clean = CleanPath(path);
  const std::optional<InstallPath> place = InstallPath::Parse(path);
  return clean && *clean == path && place && place->name == name &&
         BaseName(name) != "node_modules";
}

std::optional<std::string> OwnFolder(std::string_view base, std::string_view relative) {
  const std::optional<std::string> path = ResolvePath(base, relative);
  if (!path || Contains("/" + *path + "/", "/node_modules/")) return std::nullopt;
  Result<std::string> clean = CleanPath(*path);
  if (!clean) return std::nullopt;
  return *std::move(clean);
}

std::optional<std::string> FolderIn(std::string_view spec) {
  if (Consume(spec, "link:") || Consume(spec, "portal:")) return std::string(spec);
  if (!spec.starts_with("file:") && !spec.starts_with('.')) return std::nullopt;
  const Result<Spec> parsed = Spec::Parse(spec);
  if (parsed && parsed->kind == Spec::Kind::kFolder) return parsed->selector;
  return std::nullopt;
}

std::string_view PlainSpec(std::string_view spec) {
  std::string_view rest = spec;
  return Consume(rest, "npm:") && !Contains(rest, "@") && (rest == "latest" || Range::Parse(rest))
             ? rest
             : spec;
}

void Refuse(LockEntry& entry, std::string_view source, ForeignOrigin origin) {
  if (origin.words.empty()) {
    const Result<Spec> spec = Spec::Parse(source);
    origin =
        spec && !spec->IsFromRegistry() ? OriginOf(*spec) : ForeignOrigin{"not from a registry"};
  }
  entry.kind = LockEntry::Kind::kForeign;
  entry.origin = std::move(origin);
  entry.resolved = source;
}

LockEntry& SetAside(LockTree& tree, LockEntry entry) {
  entry.left_out = entry.kind != LockEntry::Kind::kForeign;
  return tree.entries[fmt::format("node_modules/.unplaced/{}", tree.entries.size())] =
             std::move(entry);
}

Status CheckPackageCount(std::size_t count) {
  if (count <= limits::kPackagesInTree) return Ok{};
  return Error(Code::kBadInput, "it has more than {} packages", limits::kPackagesInTree);
}

Error Malformed(std::string_view entry) {
  return {Code::kBadInput, "the entry '{:.300}' is malformed", entry};
}

}  // namespace tidegate::npm
