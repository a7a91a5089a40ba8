#include "trustgraph/outline.h"

#include <string>
#include <unordered_map>

namespace tidegate::trust {
namespace {

constexpr std::int64_t kOutlineVersion = 1;

/// Members that would be empty are left out. A survey is there only if the archive was read.
Json OutlineEntry(const Package& package) {
  Json entry = Json::Object();
  entry.Add("id", package.Id());
  if (package.is_direct) entry.Add("direct", true);
  if (!package.dependencies.empty()) entry.Add("needs", package.dependencies);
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
}

}  // namespace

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
