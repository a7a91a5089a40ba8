#include "resolver/pypi/formats/locks.h"

#include "core/pypi/traits.h"
#include "core/pypi/wheel_tags.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "registry-mirror/url.h"
#include "resolver/pypi/formats/project_text.h"
#include "resolver/pypi/formats/pyproject.h"

namespace tidegate::pypi::formats {

Status AddUnregistered(const Dependency& source, const std::string& version, Reading& reading) {
  if (source.kind != Dependency::Kind::kFolder) {
    reading.AddForeign(source, version);
    return Ok{};
  }
  const PackageFolder folder = TRY(ReadPackageFolder(reading, source.location));
  const std::string& file = folder.file;
  const JsonView pyproject = folder.pyproject();
  // Old versions of Pipenv make up a name for a folder.
  const std::string name(pyproject["project"]["name"].String().value_or(source.name));
  const PackageId package = TRY(PackageId::Parse(kEcosystem, name));
  Member member =
      TRY(DescribeMember(reading.files, source.location, package.name(), pyproject).While(file));
  if (const auto locked = Version::Parse(version); locked && member.version == "0") {
    member.version = locked->ToString();
  }
  reading.AddMember(member,
                    TRY(DescribeBuild(reading, folder, source.location, member).While(file)));
  return Ok{};
}

Status CheckLockVersion(const std::string& version, std::uint64_t major) {
  const std::optional<std::uint64_t> found = ParseUnsigned(Cut(version, ".").first);
  if (!found) {
    return Error(Code::kBadInput, "it does not say which version of its format it is")
        .Hint("lock the project again");
  }
  if (*found <= major) return Ok{};
  return Error(Code::kBadInput, "version {:.20} of its format is newer than {}, the last one known",
               version, major)
      .Hint("update tidegate, or export the lockfile as requirements with hashes");
}

namespace {

std::string UrlOrPath(JsonView table) {
  return table[table["url"] ? "url" : "path"].Text();
}

Result<LockedPackage> PylockRelease(JsonView package) {
  LockedPackage locked{package["name"].Text(), package["version"].Text()};
  std::vector<JsonView> files = TRY(TablesIn(package["wheels"], "wheels"));
  if (package["sdist"]) files.push_back(package["sdist"]);
  for (const JsonView file : files) {
    AddFilename(file["name"] ? file["name"].Text() : UrlOrPath(file), locked);
    std::vector<std::string> hashes;
    for (const auto& [algorithm, hex] : file["hashes"].Members()) {
      TRY(AddHash(hashes.emplace_back(fmt::format("{}:{}", algorithm, hex.Text())), locked));
    }
    // Given both, the tools take the path.
    for (const JsonView place : {file["url"], file["path"]}) {
      if (!place) continue;
      locked.files.push_back(
          {file["name"] ? file["name"].Text() : FilenameIn(place.Text()), place.Text(), hashes});
    }
  }
  // The version is optional, and the files' names hold it too.
  const Result<PackageId> id = PackageId::Parse(kEcosystem, locked.name);
  if (locked.version.empty() && id && !locked.filenames.empty()) {
    const auto version = VersionInFilename(*id, locked.filenames.front());
    if (version) locked.version = version->ToString();
  }
  return locked;
}

Status AddPylockPackage(JsonView package, Reading& reading) {
  Dependency source{.name = NormalizeName(package["name"].Text())};
  if (const JsonView vcs = package["vcs"]) {
    source.PointAtRepository(vcs["type"].Text(), UrlOrPath(vcs));
    source.pin.Read(vcs);
  } else if (const JsonView directory = package["directory"]) {
    source.PointAt(JoinPath(directory["path"].Text(), directory["subdirectory"].Text()),
                   ParentOf(reading.project.lockfile));
  } else if (const JsonView archive = package["archive"]) {
    source.kind = Dependency::Kind::kForeign;
    source.origin = archive["url"] ? ForeignOrigin::Url() : ForeignOrigin{"a local archive"};
    source.location = WithoutSecrets(UrlOrPath(archive));
    source.pin = SourcePin::Of(archive["path"] ? "" : archive["url"].Text(), false);
    source.pin.Read(archive);
  } else {
    return reading.AddLocked(TRY(PylockRelease(package)));
  }
  return AddUnregistered(source, package["version"].Text(), reading);
}

Names NameSet(JsonView list) {
  const std::vector<std::string> names = NamesIn(list);
  return {names.begin(), names.end()};
}

}  // namespace

Status ReadPylock(JsonView lock, Reading& reading) {
  TRY(CheckLockVersion(lock["lock-version"].Text(), 1));
  TRY(reading.DemandOfLock(lock, "environments"));
  Names defaults = NameSet(lock["default-groups"]);
  if (reading.project.manifest.empty()) {
    Names groups = NameSet(lock["dependency-groups"]);
    groups.insert(defaults.begin(), defaults.end());
    TRY(reading.CheckSelection(NameSet(lock["extras"]), groups, {}));
  } else {
    defaults.insert(reading.default_groups.begin(), reading.default_groups.end());
  }
  MarkerEnvironment environment = reading.environment;
  environment.extras = {reading.selection.extras.begin(), reading.selection.extras.end()};
  environment.dependency_groups = reading.GroupsGiven(defaults);

  Names installed;
  for (const JsonView package : TRY(TablesIn(lock["packages"], "packages"))) {
    const std::string name = NormalizeName(package["name"].Text());
    if (name.empty()) return Error(Code::kBadInput, "a package has no name");
    if (TRY(ParseOptionalMarker(package["marker"].Text()).While(name)).Holds(environment)) {
      if (!installed.insert(name).second && reading.IsOneEnvironment()) {
        return Error(Code::kBadInput, "two entries for {} would be installed", name)
            .Hint("select fewer extras or groups, or lock the project again");
      }
      // Published ranges may be malformed, and pip ignores those too.
      const std::string range = package["requires-python"].Text();
      const Result<bool> fits = reading.PythonIsIn(range);
      reading.Demand(reading.project.lockfile, fmt::format("Python {} for {}", range, name),
                     !fits || *fits);
    } else if (!reading.selection.everything) {
      continue;
    }
    TRY(AddPylockPackage(package, reading));
  }
  return Ok{};
}

}  // namespace tidegate::pypi::formats
