#include "trustgraph/graph.h"

#include <algorithm>
#include <array>

namespace tidegate::trust {

std::set<std::string> People::Names() const {
  std::set<std::string> names(maintainers.begin(), maintainers.end());
  if (!publisher.empty()) names.insert(publisher);
  return names;
}

Verdict Package::verdict() const {
  Verdict worst = Verdict::kAllow;
  for (const StatedFinding& finding : findings) worst = std::max(worst, finding.verdict);
  return worst;
}

Verdict Graph::verdict() const {
  Verdict worst = Verdict::kAllow;
  for (const Package& package : packages) worst = std::max(worst, package.verdict());
  return worst;
}

bool Graph::HasRuntime() const {
  return std::ranges::any_of(packages, &Package::is_runtime);
}

std::string_view SourceName(People::Source source) {
  constexpr std::array kNames = {"unknown", "registry", "archive"};
  return kNames[static_cast<std::size_t>(source)];
}

}  // namespace tidegate::trust
