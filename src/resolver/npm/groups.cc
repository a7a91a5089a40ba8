#include "resolver/npm/groups.h"

namespace tidegate::npm {

void ComputeGroups(LockTree& tree) {
  const auto is_dev = [](const Dependency& edge) { return edge.kind == Dependency::Kind::kDev; };
  const auto is_either = [&](const Dependency& edge) { return is_dev(edge) || edge.IsOptional(); };
  const auto without_dev = tree.Predecessors({}, is_dev);
  const auto without_optional = tree.Predecessors({}, &Dependency::IsOptional);
  const auto without_either = tree.Predecessors({}, is_either);
  const auto without_peer = tree.Predecessors({}, &Dependency::IsPeer);
  for (const auto& [path, from] : tree.Predecessors()) {
    LockEntry& entry = tree.entries.find(path)->second;
    entry.dev = !without_dev.contains(path);
    entry.optional = !without_optional.contains(path);
    entry.dev_optional = !entry.dev && !entry.optional && !without_either.contains(path);
    entry.peer = !without_peer.contains(path);
  }
}

}  // namespace tidegate::npm
