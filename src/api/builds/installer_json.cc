#include "api/builds/installer_json.h"

#include <algorithm>
#include <limits>

#include "core/text.h"

namespace tidegate::api {
namespace {

template <typename Visit>
void VisitInstallerFields(PackageManager& installer, const Visit& visit) {
  visit("name", installer.name);
  visit("sees_refused", installer.sees_refused);
  visit("runtime_version", installer.runtime_version);
  visit("project_settings", installer.project_settings);
  visit("resolution", installer.resolution);
  visit("frozen", installer.is_frozen);
  visit("update_all", installer.updates_all);
  visit("update", installer.update);
  visit("remove", installer.remove);
  visit("overrides", installer.overrides);
  visit("tag", installer.tag);
  visit("members", installer.members);
  visit("ignore_peers", installer.ignores_peers);
  visit("other_layout", installer.has_other_layout);
  visit("prereleases", installer.takes_prereleases);
  visit("no_deps", installer.ignores_dependencies);
  visit("prefer_wheels", installer.prefers_wheels);
  visit("only_wheels", installer.only_wheels);
  visit("constraints", installer.constraints);
  visit("installed", installer.installed);
  visit("build_isolation", installer.isolates_builds);
  visit("build_constraints", installer.build_constraints);
}

}  // namespace

Json ToJson(PackageManager installer) {
  Json json = Json::Object({{"before", installer.before}});
  VisitInstallerFields(installer,
                       [&](const char* key, const auto& value) { json.Add(key, value); });
  return json;
}

PackageManager ReadInstaller(SettingsReader reader) {
  PackageManager installer{.sees_refused = true};
  reader.Read("before", installer.before, 0, std::numeric_limits<std::uint32_t>::max());
  VisitInstallerFields(installer, [&](const char* key, auto& value) { reader.Read(key, value); });
  installer.ecosystem = EcosystemOfInstaller(installer.name);
  if (!installer.ecosystem) {
    std::vector<std::string> names;
    for (const Ecosystem ecosystem : AllEcosystems()) {
      for (const auto name : Words(ecosystem.traits().installers)) names.emplace_back(name);
    }
    reader.Reject("name", "must be " + JoinWithOr(names));
  }
  if (std::ranges::count(Words("highest lowest lowest-direct"), installer.resolution) == 0)
    reader.Reject("resolution", "must be highest, lowest or lowest-direct");
  return installer;
}

Json ToJson(const InstallAdvice& advice) {
  Json pins = Json::Array();
  for (const Subject& pin : advice.pins) {
    pins.Push(Json::Object(
        {{"ecosystem", NameOf(pin.ecosystem)}, {"name", pin.name}, {"version", pin.version}}));
  }
  return Json::Object({{"pins", pins}, {"before", advice.before}, {"command", advice.command}});
}

InstallAdvice ReadAdvice(JsonView json) {
  InstallAdvice advice{.before = json["before"].Integer().value_or(0),
                       .command = json["command"].Text()};
  for (const JsonView pin : json["pins"].Items()) {
    const std::optional<Ecosystem> ecosystem = EcosystemNamed(pin["ecosystem"].Text());
    if (ecosystem && PackageId::Parse(*ecosystem, pin["name"].Text()) &&
        IsAlphanumericOr(pin["version"].Text(), ".+-!")) {
      advice.pins.emplace_back(*ecosystem, pin["name"].Text(), pin["version"].Text());
    }
  }
  return advice;
}

}  // namespace tidegate::api
