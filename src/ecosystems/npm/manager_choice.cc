#include "ecosystems/npm/manager_choice.h"

#include <algorithm>
#include <array>

#include "core/limits.h"
#include "core/npm/semver.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "core/yaml.h"
#include "resolver/npm/workspace.h"

namespace tidegate::npm {
namespace {

std::string ManagerOfFormat(LockFormat format) {
  if (IsNpmFormat(format)) return "npm";
  if (format == LockFormat::kPnpm) return "pnpm";
  return format == LockFormat::kBun ? "bun" : "yarn";
}

/// The whole number after the first `key` in a lockfile; zero if there is none.
std::uint64_t NumberAfter(std::string_view lockfile, std::string_view key) {
  std::string_view rest = Cut(lockfile, key).second;
  TakeUntil(rest, "0123456789\r\n");
  return ParseUnsigned(rest.substr(0, rest.find_first_not_of("0123456789"))).value_or(0);
}

/// Yarn runs no command over a lockfile of another version than its own.
std::string BerryVersionsFor(std::string_view lockfile) {
  constexpr auto kByNewestFormat = std::to_array<std::pair<std::uint64_t, const char*>>(
      {{4, ">=2.4.1 <3.1"}, {5, "3.1"}, {6, "^3.2"}, {8, ">=4 <4.14"}, {9, "4.14"}});
  const std::uint64_t version = NumberAfter(Cut(lockfile, "__metadata:").second, "version:");
  for (const auto& [newest, range] : kByNewestFormat) {
    if (version <= newest) return range;
  }
  return ">=4.15";
}

std::string PnpmVersionsFor(std::string_view lockfile) {
  // Only pnpm 11 and later put a document about themselves first.
  if (WithoutBom(lockfile).starts_with("---")) return ">=11";
  const std::uint64_t version = NumberAfter(lockfile, "lockfileVersion:");
  // Later ones read format 9 too, but no longer the settings in .npmrc and package.json.
  return version == 6 ? "8" : "9 || 10";
}

/// For a project that names no version.
std::string UsualVersionsOf(const WantedManager& manager, LockFormat format,
                            std::string_view lockfile) {
  if (manager.package == kBerryPackage)
    return format == LockFormat::kYarnBerry ? BerryVersionsFor(lockfile) : ">=4";
  if (manager.command == "pnpm")
    return PnpmVersionsFor(format == LockFormat::kPnpm ? lockfile : "");
  if (manager.command == "yarn") return "1";
  return manager.command == "bun" ? ">=1.2" : "*";
}

bool RangesOverlap(std::string_view a, std::string_view b) {
  return Range::Parse(a)->Intersects(*Range::Parse(b));
}

/// What is in both of two valid ranges, or `asked` alone if nothing is.
std::string Narrowed(const std::string& asked, const std::string& usual) {
  if (Version::Parse(asked) || !RangesOverlap(asked, usual)) return asked;
  const std::string first = Range::Parse(asked)->ToString();
  const std::string second = Range::Parse(usual)->ToString();
  std::vector<std::string> both;
  for (const std::string_view a : Split(first, "||")) {
    for (const std::string_view b : Split(second, "||")) {
      if (RangesOverlap(a, b)) both.push_back(fmt::format("{} {}", a, b));
    }
  }
  return Join(both, " || ");
}

bool IsManagerRange(std::string_view text) {
  constexpr std::size_t kLongest = 200;
  return !text.empty() && text.size() <= kLongest && Range::Parse(text);
}

/// What package.json calls its manager, and the version, as it spells them.
std::pair<std::string, std::string> DeclaredManager(JsonView manifest, const std::string& usual) {
  if (const std::string field = manifest["packageManager"].Text(); !field.empty()) {
    const auto [name, version] = Cut(Trim(field), "@");
    return {std::string(name), std::string(version)};
  }
  JsonView chosen = manifest["devEngines"]["packageManager"];
  if (const std::vector<JsonView> several = chosen.Items(); !several.empty()) {
    const auto own =
        std::ranges::find_if(several, [&](JsonView each) { return each["name"].Text() == usual; });
    chosen = own == several.end() ? several.front() : *own;
  }
  return {chosen["name"].Text(), chosen["version"].Text()};
}

/// The version in a name such as .yarn/releases/yarn-4.1.0.cjs. That file passed no gate, so the
/// registry's release is run in its place.
Result<std::string> VersionInYarnPath(const ProjectFiles& files) {
  const Result<JsonDocument> settings =
      ParseYaml(TRY(files.read(".yarnrc.yml", limits::kMiB)).value_or(""));
  const std::string path = settings ? (*settings)["yarnPath"].Text() : "";
  std::string_view name = BaseName(path);
  Consume(name, "yarn-");
  const std::optional<Version> version = Version::Parse(name.substr(0, name.rfind('.')));
  return version ? version->ToString() : "";
}

}  // namespace

Result<ManagerChoice> ChooseManager(const ProjectFiles& files, LockFormat format,
                                    std::string_view lockfile) {
  const std::optional<ProjectFolder> root = TRY(ProjectFolder::Load(files, ""));
  const JsonView manifest = root ? root->json.root() : JsonView();
  const auto [name, version] = DeclaredManager(manifest, ManagerOfFormat(format));
  const bool is_known = IsAmong(name, "npm pnpm yarn bun");
  WantedManager manager{.command = is_known ? name : ManagerOfFormat(format)};
  ManagerChoice choice;
  const auto [range, hash] = Cut(version, "+");
  if (is_known && IsManagerRange(range)) {
    manager.range = range;
    manager.hash = hash;
  } else if (!name.empty() && (!is_known || !version.empty())) {
    choice.ignored = fmt::format(
        "package.json names the package manager '{:.100}', which is no version of npm, pnpm, yarn "
        "or bun, so the lockfile chose one.",
        WithoutSecrets(name + "@" + version));
  }

  manager.package = manager.command;
  if (manager.command == "yarn") {
    const bool is_classic = manager.range.empty() || RangesOverlap(manager.range, "<2.0.0-0");
    if (format == LockFormat::kYarnBerry && is_classic) {
      // Yarn 1 would only hand over to that file.
      manager.range = TRY(VersionInYarnPath(files));
      manager.hash.clear();
    }
    if (format == LockFormat::kYarnBerry || !is_classic) manager.package = kBerryPackage;
  }

  std::string usual = UsualVersionsOf(manager, format, lockfile);
  // These two refuse to run in a project whose `engines` leave them out.
  if (const std::string engines = manifest["engines"][manager.command].Text();
      IsAmong(manager.package, "pnpm yarn") && IsManagerRange(engines))
    usual = Narrowed(engines, usual);
  if (!manager.range.empty()) {
    manager.range = Narrowed(manager.range, usual);
    choice.wanted.push_back(manager);
  }
  choice.wanted.push_back({manager.command, manager.package, usual, "", !manager.range.empty()});
  return choice;
}

}  // namespace tidegate::npm
