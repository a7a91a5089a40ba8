#include <set>

#include "core/text.h"
#include "trustgraph/render/drawings.h"

namespace tidegate::trust {

std::vector<std::string> MarksOf(const Package& package) {
  std::vector<std::string> marks;
  std::set<std::string> rules;
  for (const StatedFinding& finding : package.findings) rules.insert(finding.rule);
  if (!rules.empty())
    marks.push_back(fmt::format("{}: {}", NameOf(package.verdict()), Join(rules, ", ")));
  if (!package.scripts.empty()) marks.emplace_back("install script");
  if (!package.binaries.empty()) marks.push_back(Count(package.binaries.size(), "native file"));
  if (package.is_bundled) marks.emplace_back("bundled");
  if (!package.approvals.empty()) marks.emplace_back("approved");
  return marks;
}

Labeller::Labeller(const Graph& graph) {
  std::set<Ecosystem> ecosystems;
  for (const Package& package : graph.packages) {
    if (!package.is_runtime) ecosystems.insert(package.subject.ecosystem);
  }
  is_mixed_ = ecosystems.size() > 1;
}

std::string Labeller::operator()(const Package& package) const {
  const std::string id = package.Id();
  return is_mixed_ || package.is_runtime ? id : std::string(Cut(id, ":").second);
}

}  // namespace tidegate::trust
