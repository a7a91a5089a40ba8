#include "trustgraph/draft.h"

#include <algorithm>
#include <string>
#include <unordered_map>

namespace tidegate::trust {
namespace {

/// Whoever can publish an archive can change all that it carries, whatever that says of itself.
void InheritFromCarriers(Graph& graph) {
  std::vector<std::size_t> pending;
  std::vector<bool> is_settled(graph.packages.size());
  for (std::size_t i = 0; i < graph.packages.size(); ++i) {
    is_settled[i] = !graph.packages[i].is_bundled;
    if (is_settled[i]) pending.push_back(i);
  }
  for (std::size_t next = 0; next < pending.size();) {
    const Package& carrier = graph.packages[pending[next++]];
    for (const std::size_t i : carrier.dependencies) {
      if (is_settled[i]) continue;
      is_settled[i] = true;
      graph.packages[i].people = carrier.people;
      graph.packages[i].is_examined = carrier.is_examined;
      pending.push_back(i);
    }
  }
}

constexpr std::int64_t kOutlineVersion = 1;

/// Members that would be empty are left out. A survey is there only if the archive was read.
Json OutlineEntry(const Package& package) {
  Json entry = Json::Object();
  entry.Add("id", package.Id());
  if (package.is_direct) entry.Add("direct", true);
  if (!package.dependencies.empty()) entry.Add("needs", package.dependencies);
  Json patches = Json::Array();
  for (const auto& [file, sha256, sha1] : package.patches)
    patches.Push(Json::Object({{"file", file}, {"sha256", sha256}, {"sha1", sha1}}));
  if (!package.patches.empty()) entry.Add("patches", std::move(patches));
  if (!package.is_examined) return entry;
  entry.Add("about", package.description);
  if (!package.license.empty()) entry.Add("license", package.license);
  if (!package.people.maintainers.empty()) entry.Add("people", package.people.maintainers);
  Json scripts = Json::Array();
  for (const auto& [event, command] : package.scripts) scripts.Push(std::vector{event, command});
  if (!package.scripts.empty()) entry.Add("scripts", std::move(scripts));
  Json binaries = Json::Array();
  for (const auto& [path, kind] : package.binaries) binaries.Push(std::vector{path, kind});
  if (!package.binaries.empty()) entry.Add("binaries", std::move(binaries));
  return entry;
}

template <typename Pair>
std::vector<Pair> ReadTextPairs(JsonView list) {
  std::vector<Pair> pairs;
  for (const JsonView item : list.Items()) {
    if (const std::vector<std::string> texts = item.Strings(); texts.size() == 2)
      pairs.push_back({texts[0], texts[1]});
  }
  return pairs;
}

void ApplyOutlineEntry(JsonView entry, Package& package) {
  package.is_direct = entry["direct"].IsTrue();
  package.is_examined = entry["about"].String().has_value();
  package.description = entry["about"].Text();
  package.license = entry["license"].Text();
  if (std::vector<std::string> declared = entry["people"].Strings(); !declared.empty())
    package.people = {People::Source::kArchive, std::move(declared)};
  package.scripts = ReadTextPairs<Script>(entry["scripts"]);
  package.binaries = ReadTextPairs<Binary>(entry["binaries"]);
  for (const JsonView patch : entry["patches"].Items())
    package.patches.push_back({patch["file"].Text(), patch["sha256"].Text(), patch["sha1"].Text()});
}

}  // namespace

Package& Draft::Add(const Subject& subject) {
  return packages_.try_emplace(subject, subject).first->second;
}

Package* Draft::Find(const Subject& subject) {
  const auto found = packages_.find(subject);
  return found == packages_.end() ? nullptr : &found->second;
}

Graph Draft::Finish(Origin origin) && {
  Graph graph{.origin = std::move(origin)};
  graph.packages.reserve(packages_.size());
  std::unordered_map<const Package*, std::size_t> positions(packages_.size());
  for (auto& [subject, package] : packages_) {
    positions.emplace(&package, graph.packages.size());
    graph.packages.push_back(std::move(package));
  }
  for (const auto& [from, to] : links_) {
    if (from != to) graph.packages[positions.at(from)].dependencies.push_back(positions.at(to));
  }
  for (Package& package : graph.packages) {
    std::vector<std::size_t>& needs = package.dependencies;
    std::ranges::sort(needs);
    needs.erase(std::ranges::unique(needs).begin(), needs.end());
  }
  InheritFromCarriers(graph);
  return graph;
}

Json OutlineOf(const Graph& graph) {
  Json entries = Json::Array();
  for (const Package& package : graph.packages) entries.Push(OutlineEntry(package));
  Json outline = Json::Object({{"version", kOutlineVersion}});
  outline.Add("packages", std::move(entries));
  return outline;
}

bool ApplyOutline(JsonView outline, Draft& draft) {
  if (outline["version"].Integer() != kOutlineVersion) return false;
  std::unordered_map<std::string, Package*> by_id;
  for (auto& [subject, package] : draft.packages()) by_id.emplace(package.Id(), &package);

  const std::vector<JsonView> entries = outline["packages"].Items();
  std::vector<Package*> listed;
  for (const JsonView entry : entries) {
    const auto found = by_id.find(entry["id"].Text());
    listed.push_back(found == by_id.end() ? nullptr : found->second);
  }
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (listed[i] == nullptr) continue;
    ApplyOutlineEntry(entries[i], *listed[i]);
    for (const JsonView need : entries[i]["needs"].Items()) {
      const auto to = static_cast<std::size_t>(need.Integer().value_or(-1));
      if (to < listed.size() && listed[to] != nullptr) draft.Link(*listed[i], *listed[to]);
    }
  }
  return true;
}

}  // namespace tidegate::trust
