#include <set>

#include "trustgraph/diff.h"
#include "trustgraph/graph_json.h"

namespace tidegate::trust {
namespace {

Json SubjectIds(const std::vector<Subject>& subjects) {
  Json ids = Json::Array();
  for (const Subject& subject : subjects) ids.Push(subject.ToString());
  return ids;
}

Json PackageChangesJson(const Diff& diff) {
  Json rehashed = Json::Array();
  std::set<Subject> rehashed_names;
  for (const auto& [package, from, to] : diff.rehashed) {
    rehashed.Push(Json::Object({{"package", package.ToString()}, {"from", from}, {"to", to}}));
    rehashed_names.emplace(package.ecosystem, package.name);
  }
  Json changed = Json::Array();
  for (const auto& [package, from, to] : diff.changed) {
    changed.Push(Json::Object({{"ecosystem", NameOf(package.ecosystem)},
                               {"name", package.name},
                               {"from", from},
                               {"to", to},
                               {"hash_changed", rehashed_names.contains(package)}}));
  }
  return Json::Object({{"added", SubjectIds(diff.added)},
                       {"removed", SubjectIds(diff.removed)},
                       {"changed", changed},
                       {"rehashed", rehashed},
                       {"not_examined", SubjectIds(diff.not_examined)}});
}

Json NamesJson(const Holdings& people) {
  Json names = Json::Array();
  for (const auto& [name, packages] : people) names.Push(name);
  return names;
}

Json TraitsJson(const std::vector<Trait>& traits) {
  Json items = Json::Array();
  for (const auto& [package, text, verdict] : traits) {
    Json item = Json::Object({{"package", package.ToString()}, {"text", text}});
    if (verdict != Verdict::kAllow) item.Add("verdict", NameOf(verdict));
    items.Push(std::move(item));
  }
  return items;
}

Json TraitChangesJson(const TraitChanges& changes) {
  return Json::Object({{"gained", TraitsJson(changes.gained)}, {"lost", TraitsJson(changes.lost)}});
}

}  // namespace

Json ToJson(const Diff& diff) {
  return Json::Object({{"version", 1},
                       {"verdict", OutcomeName(diff.verdict)},
                       {"from", ToJson(diff.from)},
                       {"to", ToJson(diff.to)},
                       {"packages", PackageChangesJson(diff)},
                       {"people", Json::Object({{"gained", NamesJson(diff.people_gained)},
                                                {"lost", NamesJson(diff.people_lost)}})},
                       {"scripts", TraitChangesJson(diff.scripts)},
                       {"binaries", TraitChangesJson(diff.binaries)},
                       {"findings", TraitChangesJson(diff.findings)},
                       {"notes", diff.notes}});
}

}  // namespace tidegate::trust
