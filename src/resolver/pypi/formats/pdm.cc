// PDM's tables and lockfile. With the strategy inherit_metadata, each entry of the lockfile says
// which groups and markers bring it in. Without it, only its dependants do.

#include <algorithm>

#include "core/limits.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "registry-mirror/url.h"
#include "resolver/pypi/formats/locks.h"
#include "resolver/pypi/formats/project_text.h"
#include "resolver/pypi/formats/pyproject.h"
#include "resolver/pypi/formats/requirements_file.h"

namespace tidegate::pypi::formats {
namespace {

Status ReadPdmResolution(JsonView resolution, Declared& declared) {
  for (const auto& [name, value] :
       TRY(EntriesIn(resolution["overrides"], "tool.pdm.resolution.overrides"))) {
    const std::string wanted = value.Text();
    const char* link = Contains(wanted, "://") ? " @ " : "";
    if (Version::Parse(wanted)) link = "==";
    declared.overrides.push_back(
        TRY(Dependency::Parse(fmt::format("{}{}{}", name, link, wanted), declared.folder)
                .While(fmt::format("tool.pdm.resolution.overrides.{}", name))));
  }
  for (const std::string& name : NamesIn(resolution["excludes"])) declared.excluded.insert(name);
  for (const auto& [key, value] : resolution.Members()) {
    if (!IsAmong(key, "overrides excludes exclude-newer only-binary allow-prereleases"))
      declared.ignored.push_back(fmt::format("{}: tool.pdm.resolution.{}", declared.file, key));
  }
  return Ok{};
}

Status AddPdmPackage(JsonView package, JsonView listed_files, Reading& reading) {
  const std::string version = package["version"].Text();
  Dependency source{.name = NormalizeName(package["name"].Text())};
  for (const char* key : {"url", "path"}) {
    if (package[key]) source.PointAt(package[key].Text(), "");
  }
  for (const char* system : {"git", "hg", "svn", "bzr"}) {
    if (package[system]) source.PointAtRepository(system, package[system].Text());
  }
  source.pin.Read(package);
  if (source.kind != Dependency::Kind::kRegistry) return AddUnregistered(source, version, reading);

  LockedPackage locked{package["name"].Text(), version};
  for (const JsonView file : (package["files"] ? package["files"] : listed_files).Items()) {
    const std::string url = file["url"].Text();
    AddFilename(url.empty() ? file["file"].Text() : url, locked);
    TRY(AddHash(file["hash"].Text(), locked));
    if (!url.empty()) locked.files.push_back({FilenameIn(url), url, file["hash"].Strings()});
  }
  return reading.AddLocked(std::move(locked));
}

/// The names that the manifest's needs lead to. An entry with extras stands beside the plain one.
Result<Names> ReachedInPdmLock(const std::vector<JsonView>& packages, const Reading& reading) {
  std::multimap<std::string, JsonView> by_name;
  for (const JsonView package : packages)
    by_name.emplace(NormalizeName(package["name"].Text()), package);
  std::vector<Requirement> pending;
  for (const RequirementSet& set : reading.project.needs)
    pending.insert(pending.end(), set.requirements.begin(), set.requirements.end());
  Names names;
  for (Names followed; !pending.empty();) {
    const Requirement need = std::move(pending.back());
    pending.pop_back();
    const std::string& name = need.package.name();
    if (!reading.Wants(need.marker) || !followed.insert(name + "[" + Join(need.extras, ",")).second)
      continue;
    names.insert(name);
    const auto [first, last] = by_name.equal_range(name);
    for (const auto& entry : std::ranges::subrange(first, last)) {
      std::vector<std::string> extras = NamesIn(entry.second["extras"]);
      std::ranges::sort(extras);
      if (!std::ranges::includes(need.extras, extras)) continue;
      for (const std::string& text : entry.second["dependencies"].Strings())
        pending.push_back(TRY(Requirement::ParsePublished(text).While(name)));
    }
  }
  return names;
}

/// Extras and groups share one list of names.
Result<Names> SelectedPdmGroups(JsonView metadata, const Reading& reading) {
  const std::vector<std::string> listed = NamesIn(metadata["groups"]);
  const Names locked(listed.begin(), listed.end());
  const bool has_manifest = !reading.project.manifest.empty();
  if (!has_manifest) TRY(reading.CheckSelection(locked, locked, {}));
  Names groups = reading.GroupsGiven(
      has_manifest || reading.selection.omit_dev ? reading.default_groups : locked);
  groups.insert(reading.selection.extras.begin(), reading.selection.extras.end());
  groups.insert("default");
  return groups;
}

Status DemandOfPdmTargets(JsonView metadata, Reading& reading) {
  std::vector<std::string> ranges;
  bool is_met = !metadata["targets"];
  for (const JsonView target : TRY(TablesIn(metadata["targets"], "targets"))) {
    const std::string range = target["requires_python"].Text();
    const std::string platform = target["platform"].Text();
    ranges.push_back(platform.empty() ? range : fmt::format("{} on {}", range, platform));
    // A union of ranges has no spelling in PEP 440; the manifest's own range still holds.
    const Result<bool> fits = reading.PythonIsIn(range);
    is_met |= (!fits || *fits) && (platform.empty() || Contains(platform, "linux"));
  }
  reading.Demand(reading.project.lockfile, "Python " + Join(ranges, " or "), is_met);
  return Ok{};
}

/// A lockfile may list an extra that gathers others, and lack what those need.
bool PinsAllOfExtra(const Names& pinned, const std::string& extra, const Declared& declared,
                    const Reading& reading) {
  Names seen;
  for (std::vector<std::string> pending = {extra}; !pending.empty();) {
    const auto found = declared.extras.find(pending.back());
    pending.pop_back();
    if (found == declared.extras.end() || !seen.insert(found->first).second) continue;
    for (const Dependency& need : found->second) {
      if (need.name == declared.name) {
        pending.insert(pending.end(), need.extras.begin(), need.extras.end());
      } else if (reading.Wants(need.marker) && !pinned.contains(need.name)) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace

Status ReadPdmTables(JsonView pyproject, Declared& declared) {
  const JsonView pdm = pyproject["tool"]["pdm"];
  if (pdm["distribution"].Bool() == false || pdm["package-type"].Text() == "application")
    declared.is_package = false;
  if (pdm["distribution"].IsTrue()) declared.is_package = true;
  for (const JsonView source : pdm["source"].Items()) {
    declared.indexes.push_back(
        {WithoutSecrets(source["url"].Text()), declared.file + ": tool.pdm.source"});
  }
  for (const auto& [name, list] :
       TRY(EntriesIn(pdm["dev-dependencies"], "tool.pdm.dev-dependencies"))) {
    const std::string key = fmt::format("tool.pdm.dev-dependencies.{}", name);
    Dependencies& group = declared.groups[NormalizeName(name)];
    for (const std::string& text : TRY(StringsIn(list, key)))
      group.push_back(TRY(ParseMaybeEditable(text, declared.folder).While(key)));
  }
  return ReadPdmResolution(pdm["resolution"], declared);
}

Status TakePdmDefaults(const Reading& reading, Declared& declared) {
  declared.default_groups.clear();
  if (reading.selection.omit_dev) return Ok{};
  std::vector<std::string> locked;
  Names pinned;
  if (reading.project.lockfile == "pdm.lock") {
    if (const auto lock = TRY(ReadDocument(reading.files, "pdm.lock", limits::kProjectFileBytes))) {
      locked = NamesIn((*lock)["metadata"]["groups"]);
      for (const JsonView package : (*lock)["package"].Items())
        pinned.insert(NormalizeName(package["name"].Text()));
    }
  }
  for (const auto& [name, unused] : declared.groups) {
    if (locked.empty() || std::ranges::count(locked, name) > 0)
      declared.default_groups.insert(name);
  }
  for (const std::string& name : locked) {
    if (!declared.extras.contains(name)) continue;
    if (PinsAllOfExtra(pinned, name, declared, reading)) {
      declared.default_extras.insert(name);
    } else {
      declared.ignored.push_back(
          fmt::format("pdm.lock: the extra {}, which it pins only in part", name));
    }
  }
  return Ok{};
}

Status ReadPdmLock(JsonView lock, Reading& reading) {
  const JsonView metadata = lock["metadata"];
  TRY(CheckLockVersion(metadata["lock_version"].Text(), 4));
  TRY(DemandOfPdmTargets(metadata, reading));
  const std::vector<JsonView> packages = TRY(TablesIn(lock["package"], "package"));
  const Names groups = TRY(SelectedPdmGroups(metadata, reading));
  const bool lists_groups = !packages.empty() && packages.front()["groups"];
  const Names reached = lists_groups ? Names() : TRY(ReachedInPdmLock(packages, reading));
  const bool takes_all =
      reading.selection.everything || (!lists_groups && reading.project.manifest.empty());

  for (const JsonView package : packages) {
    const std::string name = NormalizeName(package["name"].Text());
    if (name.empty()) return Error(Code::kBadInput, "a package has no name");
    const bool is_in_group = std::ranges::any_of(
        NamesIn(package["groups"]), [&](const std::string& each) { return groups.contains(each); });
    if (!takes_all && !is_in_group && !reached.contains(name)) continue;
    if (!reading.Wants(TRY(ParseOptionalMarker(package["marker"].Text()).While(name)))) continue;
    // Before version 4.3 of the format, the hashes were in a table of their own.
    TRY(AddPdmPackage(package, metadata["files"][name + " " + package["version"].Text()], reading));
  }
  return Ok{};
}

}  // namespace tidegate::pypi::formats
