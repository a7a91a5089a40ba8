#include "resolver/debian/relation.h"

#include <algorithm>

#include "core/debian/version.h"
#include "core/text.h"

namespace tidegate::debian {
namespace {

Relation ParseRelation(std::string_view term) {
  const auto [name, bracketed] = Cut(term, "(");
  const std::string_view constraint = Trim(Cut(bracketed, ")").first);
  const std::size_t version_at = std::min(constraint.find_first_not_of("<=>"), constraint.size());
  return {.name = Cut(Trim(name), ":").first,
          .comparison = constraint.substr(0, version_at),
          .version = Trim(constraint.substr(version_at))};
}

}  // namespace

bool Relation::Accepts(std::string_view candidate) const {
  if (comparison.empty()) return true;
  if (candidate.empty()) return false;
  const std::strong_ordering order = CompareVersions(candidate, version);
  if (order == 0) return comparison != "<<" && comparison != ">>";
  return comparison.starts_with(order < 0 ? '<' : '>');
}

std::vector<Alternatives> ParseRelations(std::string_view field) {
  std::vector<Alternatives> relations;
  for (const std::string_view group : Words(field, ",")) {
    Alternatives alternatives;
    for (const std::string_view term : Words(Trim(group), "|")) {
      alternatives.push_back(ParseRelation(term));
    }
    if (!alternatives.empty()) relations.push_back(std::move(alternatives));
  }
  return relations;
}

}  // namespace tidegate::debian
