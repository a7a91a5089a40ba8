#include "core/npm/manifest.h"

#include <algorithm>

#include "core/npm/semver.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate::npm {
namespace {

using Kind = Dependency::Kind;

std::map<std::string, Dependency> ReadDependencies(JsonView json, ManifestOwner owner) {
  std::map<std::string, Dependency> dependencies;
  const auto read = [&](std::string_view section, Kind kind) {
    for (const auto& [name, spec] : json[section].Members()) {
      if (spec.String()) dependencies[std::string(name)] = {spec.Text(), kind};
    }
  };
  // In rising precedence.
  read("peerDependencies", Kind::kPeer);
  for (const auto& [name, meta] : json["peerDependenciesMeta"].Members()) {
    const auto peer = dependencies.find(std::string(name));
    if (peer != dependencies.end() && meta["optional"].IsTrue()) {
      peer->second.kind = Kind::kOptionalPeer;
    }
  }
  read("dependencies", Kind::kRegular);
  read("optionalDependencies", Kind::kOptional);
  if (owner == ManifestOwner::kProject) read("devDependencies", Kind::kDev);
  return dependencies;
}

std::vector<std::string> ReadBundled(JsonView json) {
  JsonView bundled = json["bundleDependencies"];
  if (!bundled) bundled = json["bundledDependencies"];
  if (bundled.IsArray()) return bundled.Strings();
  std::vector<std::string> names;
  for (const auto& member : (bundled.IsTrue() ? json["dependencies"] : bundled).Members()) {
    names.emplace_back(member.first);
  }
  return names;
}

std::map<std::string, std::string> ReadBins(JsonView bin, std::string_view package_name) {
  std::map<std::string, std::string> bins;
  const auto add = [&](std::string_view key, std::string_view target) {
    const std::vector<std::string_view> parts = Words(key, "/\\:");
    const auto name = CleanPath(parts.empty() ? "" : parts.back());
    std::string path = ConfineToPackage(target);
    if (name && !name->empty() && !path.empty()) bins[*name] = std::move(path);
  };
  for (const std::string& target : bin.Strings()) {
    add(bin.IsArray() ? target : package_name, target);
  }
  for (const auto& [key, target] : bin.Members()) add(key, target.Text());
  return bins;
}

bool ListAdmits(const std::vector<std::string>& list, std::string_view value) {
  if (list.size() == 1 && list.front() == "any") return true;
  bool only_exclusions = true;
  bool listed = false;
  for (std::string_view entry : list) {
    const bool excludes = Consume(entry, "!");
    if (excludes && entry == value) return false;
    only_exclusions = only_exclusions && excludes;
    listed = listed || entry == value;
  }
  return listed || only_exclusions;
}

bool EngineAdmits(const std::string& range, const std::string& version) {
  return range.empty() || version.empty() ||
         Satisfies(version, range, {.syntax = Syntax::kStrict, .include_prerelease = true});
}

}  // namespace

Manifest Manifest::FromJson(JsonView json, ManifestOwner owner) {
  const JsonView engines = json["engines"];
  return {
      .name = std::string(Trim(json["name"].Text())),
      .version = json["version"].Text(),
      .dependencies = ReadDependencies(json, owner),
      .bundled = ReadBundled(json),
      .bins = ReadBins(json["bin"], json["name"].Text()),
      .os = json["os"].Strings(),
      .cpu = json["cpu"].Strings(),
      .libc = json["libc"].Strings(),
      .node_range = engines["node"].Text(),
      .npm_range = engines["npm"].Text(),
  };
}

bool Manifest::FitsPlatform(const Target& target) const {
  return ListAdmits(os, target.os) && ListAdmits(cpu, target.cpu) && ListAdmits(libc, target.libc);
}

bool Manifest::FitsEngines(const Target& target) const {
  return EngineAdmits(node_range, target.node_version) &&
         EngineAdmits(npm_range, target.node_installer_version);
}

std::string ConfineToPackage(std::string_view path) {
  std::vector<std::string_view> names;
  for (const std::string_view name : Words(path, "/\\")) {
    if (name == ".." && !names.empty()) names.pop_back();
    if (name != ".." && name != ".") names.push_back(name);
  }
  const auto clean = CleanPath(Join(names, "/"));
  return clean ? *clean : "";
}

}  // namespace tidegate::npm
