#include <algorithm>

#include "core/limits.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "registry-mirror/url.h"
#include "resolver/pypi/formats/locks.h"
#include "resolver/pypi/formats/project_text.h"

namespace tidegate::pypi::formats {
namespace {

/// All of an entry but its version, which Pipfile and Pipfile.lock otherwise spell alike.
Result<Dependency> ReadPipenvEntry(std::string_view name, JsonView entry,
                                   const MarkerEnvironment& environment) {
  Dependency dependency{.name = NormalizeName(name),
                        .extras = NamesIn(entry["extras"]),
                        .marker = TRY(ParseOptionalMarker(entry["markers"].Text()))};
  std::ranges::sort(dependency.extras);
  for (const auto& [key, value] : entry.Members()) {
    if (key == "git" || key == "hg" || key == "svn" || key == "bzr") {
      dependency.PointAtRepository(key, value.Text());
    } else if (key == "path" || key == "file") {
      dependency.PointAt(value.Text(), "");
    } else if (environment.values.contains(key)) {
      const Marker more = TRY(Marker::Parse(fmt::format("{} {}", key, value.Text())));
      dependency.marker = TRY(BothOf(dependency.marker, more));
    }
  }
  dependency.pin.Read(entry);
  return dependency;
}

Result<Dependency> ReadPipfileEntry(std::string_view name, JsonView entry,
                                    const MarkerEnvironment& environment) {
  Dependency dependency = TRY(ReadPipenvEntry(name, entry, environment));
  const std::string range = (entry.IsObject() ? entry["version"] : entry).Text();
  const std::optional<SpecifierSet> specifier = SpecifierSet::Parse(range == "*" ? "" : range);
  if (!specifier || (!entry.IsObject() && !entry.String())) {
    return Error(Code::kBadInput, "its version is not a specifier")
        .Hint(R"(write it as "*", "==1.2.3" or ">=1,<2")");
  }
  dependency.specifier = *specifier;
  return dependency;
}

std::pair<std::string, bool> PipenvPythonDemand(JsonView table, const Reading& reading) {
  const std::string version =
      table[table["python_full_version"] ? "python_full_version" : "python_version"].Text();
  const Result<bool> fits = reading.PythonIsIn(version);
  return {"Python " + version, fits ? *fits : reading.PythonIsLike(version)};
}

/// Pipenv installs from the lockfile's sources. These are the ones that the Pipfile does not name.
Result<Names> SourcesOnlyIn(JsonView lock, const Reading& reading) {
  Names urls;
  for (const JsonView source : lock["_meta"]["sources"].Items()) urls.insert(source["url"].Text());
  constexpr std::size_t kMostSources = 16;
  if (urls.size() > kMostSources) {
    return Error(Code::kBadInput, "it has more than {} sources", kMostSources)
        .Hint("run `pipenv lock`");
  }
  if (reading.project.manifest.empty()) return urls;
  if (const auto pipfile =
          TRY(ReadDocument(reading.files, reading.project.manifest, limits::kProjectFileBytes))) {
    for (const JsonView source : (*pipfile)["source"].Items()) urls.erase(source["url"].Text());
  }
  return urls;
}

Status AddPipenvSection(JsonView section, const Names& sources, Names& installed,
                        Reading& reading) {
  for (const auto& [name, entry] : TRY(EntriesIn(section, "a section"))) {
    const Dependency dependency =
        TRY(ReadPipenvEntry(name, entry, reading.environment).While(name));
    if (!reading.Wants(dependency.marker)) continue;
    if (!installed.insert(dependency.name).second && reading.IsOneEnvironment()) continue;
    const std::string pin = entry["version"].Text();
    const std::string version = pin.substr(std::min(pin.find_first_not_of('='), pin.size()));
    if (dependency.kind != Dependency::Kind::kRegistry) {
      TRY(AddUnregistered(dependency, version, reading));
      continue;
    }
    LockedPackage locked{std::string(name), version};
    const std::vector<std::string> hashes = entry["hashes"].Strings();
    for (const std::string& hash : hashes) TRY(AddHash(hash, locked));
    for (const std::string& url : sources) locked.files.push_back({"", url, hashes});
    if (const std::string index = entry["index"].Text(); Contains(index, "://")) {
      locked.files.push_back({"", index, hashes});
    }
    TRY(reading.AddLocked(std::move(locked)));
  }
  return Ok{};
}

}  // namespace

Result<Declared> ReadPipfile(JsonView pipfile, const Reading& reading) {
  Declared declared{.file = "Pipfile", .is_package = false};
  for (const auto& [key, table] : pipfile.Members()) {
    if (key == "source") {
      for (const JsonView source : TRY(TablesIn(table, key))) {
        // Pipenv writes a source of this name into every Pipfile. It stands for the default index.
        if (source["name"].Text() == "pypi") {
          declared.ignored.emplace_back("Pipfile: the URL of source pypi");
        } else {
          declared.indexes.push_back({WithoutSecrets(source["url"].Text()), "Pipfile: source"});
        }
      }
    } else if (key == "requires") {
      declared.python_demands.push_back(PipenvPythonDemand(table, reading));
    } else if (key == "pipenv" || key == "scripts") {
      declared.ignored.push_back(fmt::format("Pipfile: {}", key));
    } else {
      const std::string group = key == "dev-packages" ? "dev" : NormalizeName(key);
      Dependencies& list = key == "packages" ? declared.base : declared.groups[group];
      for (const auto& [name, entry] : TRY(EntriesIn(table, key))) {
        list.push_back(TRY(ReadPipfileEntry(name, entry, reading.environment).While(name)));
      }
    }
  }
  return declared;
}

Status ReadPipfileLock(JsonView lock, Reading& reading) {
  TRY(CheckLockVersion(std::to_string(lock["_meta"]["pipfile-spec"].Integer().value_or(-1)), 6));
  const auto [demand, is_met] = PipenvPythonDemand(lock["_meta"]["requires"], reading);
  reading.Demand(reading.project.lockfile, demand, is_met);

  // The default section goes first, because its version wins over another section's.
  Names installed;
  const Names sources = TRY(SourcesOnlyIn(lock, reading));
  TRY(AddPipenvSection(lock["default"], sources, installed, reading));
  const Names wanted = reading.GroupsGiven({"dev"});
  Names groups;
  for (const auto& [key, section] : lock.Members()) {
    if (key == "_meta" || key == "default") continue;
    const std::string group = key == "develop" ? "dev" : NormalizeName(key);
    groups.insert(group);
    if (reading.selection.everything || wanted.contains(group)) {
      TRY(AddPipenvSection(section, sources, installed, reading));
    }
  }
  if (!reading.project.manifest.empty()) return Ok{};
  return reading.CheckSelection({}, groups, {});
}

}  // namespace tidegate::pypi::formats
