#include "gate/names/best_explanation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>
#include <vector>

#include "core/pypi/traits.h"
#include "core/text.h"

namespace tidegate {
namespace {

/// What the cost and the logarithm of the rank may add up to, by the size of the shared text.
/// Short names lie close together, so that nearly every one is an edit away from another.
constexpr std::array kAllowance = {0, 0, 10, 12, 15, 17, 19, 20, 21, 22, 22, 23};
/// The ranks below this are much alike, and no rank is worse than the last of a built-in list.
constexpr double kBestRank = 32;
constexpr double kWorstRank = 15000;
/// Each further change multiplies the honest names that fit.
constexpr int kCostOfCombining = 2;
/// PyPI has no scopes, and shorter names, so its honest names lie closer together.
constexpr double kWeightOfRankOnPypi = 1.12;

bool Convinces(Ecosystem ecosystem, int cost, std::uint32_t rank, std::size_t shared_size) {
  const double obscurity = std::log2(std::clamp<double>(rank, kBestRank, kWorstRank)) *
                           (ecosystem == pypi::kEcosystem ? kWeightOfRankOnPypi : 1);
  return cost + obscurity <= kAllowance[std::min(shared_size, kAllowance.size() - 1)];
}

}  // namespace

void BestExplanation::Offer(const RankedName& target, std::size_t shared_size,
                            std::initializer_list<NameChange> changes, int doubt) {
  int cost = 0;
  for (const NameChange& change : changes) {
    if (change.cost > 0) cost += change.cost + (cost > 0 ? kCostOfCombining : 0);
  }
  if (cost > 0 && !Convinces(ecosystem_, cost + doubt, target.rank, shared_size)) return;
  if (target_ != nullptr && std::tie(cost_, target_->rank) <= std::tie(cost, target.rank)) return;

  std::vector<std::string_view> reasons;
  for (const NameChange& change : changes) {
    if (change.reason.empty()) continue;
    const bool repeats = !reasons.empty() && reasons.back() == change.reason;
    reasons.push_back(repeats ? "that happens twice" : change.reason);
  }
  target_ = &target;
  cost_ = cost;
  reason_ = Join(reasons, ", and ");
}

}  // namespace tidegate
