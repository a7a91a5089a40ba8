#include "resolver/pypi/formats/reading.h"

#include <algorithm>
#include <array>

#include "core/limits.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "registry-mirror/url.h"
#include "resolver/pypi/formats/group_files.h"
#include "resolver/pypi/formats/project_text.h"

namespace tidegate::pypi::formats {

Result<Dependency> Dependency::Parse(std::string_view text, std::string_view base) {
  Result<Requirement> parsed = Requirement::Parse(text);
  if (!parsed && Contains(text, "${")) {
    return Error(Code::kBadInput, "variables such as ${{NAME}} are not expanded")
        .Hint("write the value in the file");
  }
  const Requirement requirement = TRY(std::move(parsed));
  Dependency dependency{.name = requirement.package.name(),
                        .extras = requirement.extras,
                        .specifier = requirement.specifier,
                        .marker = requirement.marker};
  if (!requirement.url.empty()) dependency.PointAt(requirement.url, base);
  return dependency;
}

void Dependency::PointAt(std::string_view place, std::string_view base) {
  for (const std::string_view system : {"git", "hg", "svn", "bzr"}) {
    std::string_view rest = place;
    if (Consume(rest, system) && (rest.starts_with('+') || rest.starts_with("://"))) {
      return PointAtRepository(system, place);
    }
  }
  kind = Kind::kForeign;
  location = WithoutSecrets(place);
  // Hatch and PDM each have a fixed spelling for the manifest's own folder.
  const bool is_url = Consume(place, "{root:uri}/") || Consume(place, "file:///${PROJECT_ROOT}/") ||
                      Consume(place, "file:");
  if (Contains(place, "://")) {
    origin = ForeignOrigin::Url();
    pin = SourcePin::Of(place, false);
    return;
  }
  const std::string path =
      ReplaceAll(is_url ? PercentDecoded(Cut(place, "#").first) : std::string(place), "\\", "/");
  const std::optional<std::string> inside = ResolvePath(base, path);
  if (!inside || Contains(path, "${") || Contains(path, ":/") || path.starts_with('~')) {
    origin = {"a path outside the project"};
  } else if (IsArchiveName(path)) {
    origin = {"a local archive"};
  } else {
    kind = Kind::kFolder;
    location = *inside;
  }
}

void Dependency::PointAtRepository(std::string_view system, std::string_view url) {
  kind = Kind::kForeign;
  origin = system == "git"
               ? ForeignOrigin::Git()
               : ForeignOrigin{fmt::format("{} {} dependency",
                                           system == "hg" || system == "svn" ? "an" : "a", system)};
  location = WithoutSecrets(url);
  pin = system == "git" ? SourcePin::Of(url, true) : SourcePin();
}

Result<Requirement> Dependency::ToRequirement() const {
  return Requirement{.package = TRY(PackageId::Parse(kEcosystem, name)),
                     .extras = extras,
                     .specifier = specifier,
                     .marker = marker};
}

void Declared::Add(const Declared& listed) {
  const auto append = [](auto& to, const auto& more) {
    to.insert(to.end(), more.begin(), more.end());
  };
  append(base, listed.base);
  for (const auto& [group, list] : listed.groups) append(groups[group], list);
  append(constraints, listed.constraints);
  append(indexes, listed.indexes);
  append(ignored, listed.ignored);
  only_wheels.insert(listed.only_wheels.begin(), listed.only_wheels.end());
}

bool IsArchiveName(std::string_view path) {
  constexpr std::array kEndings = {".whl",    ".zip", ".tar",     ".tar.gz",  ".tgz",
                                   ".tar.xz", ".tbz", ".tar.bz2", ".tar.zst", ".egg"};
  const std::string lower = ToLower(path);
  return std::ranges::any_of(kEndings, [&](const char* ending) { return lower.ends_with(ending); });
}

Result<Marker> ParseOptionalMarker(std::string_view text) {
  if (Trim(text).empty()) return Marker();
  return Marker::Parse(text);
}

Result<Marker> BothOf(const Marker& one, const Marker& other) {
  const std::string first = one.ToString();
  const std::string second = other.ToString();
  if (first.empty()) return other;
  if (second.empty() || first == second) return one;
  return Marker::Parse(fmt::format("({}) and ({})", first, second));
}

namespace {

Status CheckKnown(std::string_view noun, const std::vector<std::string>& asked,
                  const Names& known) {
  for (const std::string& name : asked) {
    if (known.contains(name)) continue;
    return Error(Code::kBadInput, "the project has no {} named '{}'", noun, name)
        .Hint(known.empty() ? fmt::format("it has none; leave out --{}", noun)
                            : fmt::format("choose from: {}", Join(known, ", ")));
  }
  return Ok{};
}

template <typename T>
void MergeSorted(std::vector<T>& into, const std::vector<T>& more) {
  into.insert(into.end(), more.begin(), more.end());
  std::sort(into.begin(), into.end());
  into.erase(std::unique(into.begin(), into.end()), into.end());
}

}  // namespace

Reading::Reading(const ProjectFiles& project_files, Selection wanted, const Target& target)
    : files(project_files),
      selection(std::move(wanted)),
      environment(MarkerEnvironment::Of(target)),
      python_version_(target.python_version) {
  for (auto* names : {&selection.extras, &selection.packages})
    std::ranges::transform(*names, names->begin(), NormalizeName);
  for (std::string& group : selection.groups) {
    if (!NamesGroupFile(group)) group = NormalizeName(group);
  }
}

bool Reading::Wants(const Marker& marker) const {
  return selection.everything || marker.Holds(environment);
}

Result<bool> Reading::PythonIsIn(std::string_view range) const {
  const std::optional<SpecifierSet> specifier = SpecifierSet::Parse(range);
  if (!specifier) {
    return Error(Code::kBadInput, "'{:.100}' is not a range of Python versions", range)
        .Hint("write it as >=3.11");
  }
  const std::optional<Version> python = Version::Parse(python_version_);
  return python && specifier->Includes(*python);
}

bool Reading::PythonIsLike(std::string_view version) const {
  const std::optional<Version> asked = Version::Parse(version);
  const std::optional<Version> python = Version::Parse(python_version_);
  return asked && python &&
         python->SharesPrefix(*asked, std::min<std::size_t>(asked->precision(), 2));
}

void Reading::Demand(std::string_view file, std::string_view what, bool is_met) {
  if (is_met || project.python_mismatch) return;
  project.python_mismatch = fmt::format("{} asks for {:.300}", file, what);
}

Status Reading::DemandOfLock(JsonView lock, std::string_view environments_key) {
  const std::string range = lock["requires-python"].Text();
  Demand(project.lockfile, "Python " + range, TRY(PythonIsIn(range).While("requires-python")));
  const std::vector<std::string> markers = TRY(StringsIn(lock[environments_key], environments_key));
  bool is_met = markers.empty();
  for (const std::string& marker : markers) {
    is_met |= TRY(ParseOptionalMarker(marker).While(environments_key)).Holds(environment);
  }
  Demand(project.lockfile, "an environment where " + Join(markers, " or "), is_met);
  return Ok{};
}

Names Reading::GroupsGiven(const Names& defaults) const {
  Names groups = defaults;
  groups.insert(selection.groups.begin(), selection.groups.end());
  if (selection.omit_dev) groups.erase("dev");
  return groups;
}

Status Reading::CheckSelection(const Names& extras, const Names& groups,
                               const Names& packages) const {
  TRY(CheckKnown("package", selection.packages, packages));
  TRY(CheckKnown("extra", selection.extras, extras));
  return CheckKnown("group", selection.groups, groups);
}

Status Reading::AddLocked(LockedPackage package) {
  std::vector<LockedPackage>& locked = *project.locked;
  if (locked.size() >= limits::kPackagesInTree) {
    return Error(Code::kBadInput, "more than the limit of {} packages", limits::kPackagesInTree);
  }
  const std::string name = NormalizeName(package.name);
  const auto other = locked_at_.lower_bound({name, ""});
  if (IsOneEnvironment() && other != locked_at_.end() && other->first.first == name &&
      other->first.second != package.version) {
    return Error(Code::kBadInput, "both {} and {} of {} would be installed", other->first.second,
                 package.version, name)
        .Hint("keep one of them, or lock the project again");
  }
  const auto [found, is_new] = locked_at_.try_emplace({name, package.version}, locked.size());
  if (is_new) locked.push_back({std::move(package.name), std::move(package.version)});
  MergeSorted(locked[found->second].hashes, package.hashes);
  MergeSorted(locked[found->second].filenames, package.filenames);
  std::ranges::move(package.files, std::back_inserter(locked[found->second].files));
  return Ok{};
}

void Reading::AddForeign(const Dependency& dependency, const std::string& locked_version) {
  // A manifest and its lockfile spell one place differently, so the name tells repeats.
  const std::string key = dependency.name.empty() ? dependency.location : dependency.name;
  const std::optional<PinnedSource> source = dependency.pin.Source();
  const auto [at, is_new] = foreign_at_.try_emplace(key, project.foreign.size());
  if (is_new)
    project.foreign.push_back({dependency.name, dependency.origin, dependency.location, source});
  ForeignDependency& known = project.foreign[at->second];
  // A lockfile pins what its manifest leaves open.
  if (!known.source && project.locked) known.source = source;
  const std::optional<Version> version = Version::Parse(locked_version);
  if (source && known.source && known.source->pin == source->pin) {
    if (version) known.version = version->ToString();
  } else if (!is_new) {
    // The project's own tool could install either, so each is judged.
    const ForeignDependency other{dependency.name, dependency.origin, dependency.location, source};
    if (source || project.locked) project.foreign.push_back(other);
  }
}

void Reading::AddMember(const Member& member, const OwnBuild& build) {
  if (!members_seen_.insert(member.name).second) return;
  project.members.push_back(member);
  project.builds.push_back(build);
}

Status AddHash(std::string_view text, LockedPackage& package) {
  const auto [name, hex] = Cut(text, ":");
  const std::optional<HashAlgorithm> algorithm = HashAlgorithmNamed(ToLower(name));
  if (!algorithm || *algorithm == HashAlgorithm::kSha1) return Ok{};
  const std::optional<Hash> hash = Hash::FromHex(*algorithm, ToLower(hex));
  if (!hash) {
    return Error(Code::kBadInput, "a {} hash of {:.100} is malformed", name, package.name)
        .Hint("lock the project again");
  }
  package.hashes.push_back(*hash);
  return Ok{};
}

std::string FilenameIn(std::string_view place) {
  return PercentDecoded(BaseName(place.substr(0, place.find_first_of("?#"))));
}

void AddFilename(std::string_view place, LockedPackage& package) {
  const std::string name = FilenameIn(place);
  if (!name.empty()) package.filenames.push_back(name);
}

}  // namespace tidegate::pypi::formats
