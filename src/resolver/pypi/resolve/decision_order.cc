#include "resolver/pypi/resolve/decision_order.h"

namespace tidegate::pypi::resolving {
namespace {

constexpr int kConflictsBeforeReordering = 5;

}  // namespace

void DecisionOrder::AddPackage() {
  order_.emplace(Urgency::kOrdinary, standings_.size());
  standings_.emplace_back();
}

void DecisionOrder::NotePin(std::size_t package) {
  Move(package, Urgency::kPinned);
}

std::vector<std::size_t> DecisionOrder::NoteConflict(std::size_t affected,
                                                     const std::set<std::size_t>& culprits) {
  if (culprits.empty()) return {};
  if (++standings_[affected].times_affected == kConflictsBeforeReordering) {
    Move(affected, Urgency::kOftenAffected);
  }
  std::vector<std::size_t> moved;
  for (const std::size_t culprit : culprits) {
    Standing& standing = standings_[culprit];
    if (++standing.times_culprit != kConflictsBeforeReordering) continue;
    if (standing.urgency == Urgency::kOftenAffected) continue;
    Move(culprit, Urgency::kOftenCulprit);
    moved.push_back(culprit);
  }
  return moved;
}

void DecisionOrder::Move(std::size_t package, Urgency urgency) {
  order_.erase({std::exchange(standings_[package].urgency, urgency), package});
  order_.emplace(urgency, package);
}

}  // namespace tidegate::pypi::resolving
