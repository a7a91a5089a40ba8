#include "resolver/npm/resolve/memory_registry.h"

#include <ranges>

#include "core/npm/semver.h"
#include "core/npm/spec.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "support/catch.h"

namespace tidegate::test {

using npm::Package;

std::string Quoted(std::string_view text) {
  return ReplaceAll(text, "'", "\"");
}

void MemoryRegistry::Publish(const std::string& release, const std::string& members) {
  const auto [name, version] = npm::NamedSpec::Split(release);
  const JsonDocument json = Must(JsonDocument::Parse(Quoted(fmt::format(
      "{{'name':'{}','version':'{}'{}{}}}", name, version, members.empty() ? "" : ",", members))));
  Package package = Package::FromManifest(npm::Manifest::FromJson(json.root()), json, json.root());
  package.integrity = "hash";
  releases_[name][*package.version] = std::make_shared<Package>(package);
}

void MemoryRegistry::WriteManifest(const std::string& folder, const std::string& members) {
  files_ = files_.With(JoinPath(folder, "package.json"), Quoted("{" + members + "}"));
}

Result<npm::Resolution> MemoryRegistry::TryLock(const std::string& members) {
  WriteManifest("", members);
  input.workspace = Must(npm::LoadWorkspace(files_));
  requested.clear();
  npm::Resolution resolution = TRY(npm::Resolve(files_, input, *this));
  if (!resolution.lockfile.empty()) input.lockfile = resolution.lockfile;
  return resolution;
}

std::string MemoryRegistry::Lock(const std::string& members) {
  const JsonDocument lock = Must(JsonDocument::Parse(Must(TryLock(members)).lockfile));
  std::vector<std::string> places;
  for (auto [path, entry] : lock["packages"].Members()) {
    if (!Contains(path, "node_modules/")) continue;
    Consume(path, "node_modules/");
    places.push_back(
        ReplaceAll(path, "/node_modules/", ">") +
        (entry["link"] ? "->" + entry["resolved"].Text() : "@" + entry["version"].Text()));
  }
  return Join(places, " ");
}

std::string MemoryRegistry::Entry(const std::string& path) const {
  const JsonDocument lock = Must(JsonDocument::Parse(*input.lockfile));
  return ReplaceAll(lock["packages"][path].Dump(), "\"", "'");
}

npm::PackagePtr MemoryRegistry::Choose(const npm::Request& request) {
  const npm::Spec spec = Must(npm::Spec::Parse(request.spec));
  const std::string name = npm::PackageBehind(request.name, request.spec);
  requested.insert(name);
  for (const auto& [version, package] : std::views::reverse(releases_[name])) {
    if (spec.IsFromRegistry() && npm::Satisfies(version.ToString(), spec.selector)) return package;
  }
  const Code code = spec.IsFromRegistry() ? Code::kNotFound : Code::kUnavailable;
  return std::make_shared<Package>(Package{.failure = Error(code, "no {}", name)});
}

Result<npm::ArchiveContents> MemoryRegistry::Open(const Package& package) {
  return archives.at(package.ToString());
}

}  // namespace tidegate::test
