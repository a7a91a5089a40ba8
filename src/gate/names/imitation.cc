#include "gate/names/imitation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>
#include <vector>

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

bool Convinces(double rank_weight, int cost, std::uint32_t rank, std::size_t shared_size) {
  const double obscurity = std::log2(std::clamp<double>(rank, kBestRank, kWorstRank)) * rank_weight;
  return cost + obscurity <= kAllowance[std::min(shared_size, kAllowance.size() - 1)];
}

constexpr NameChange kSeparators = {0, "only the punctuation differs"};
constexpr NameChange kScopeJoined = {0, "the scope is written as part of the name"};
constexpr NameChange kScopeSplitOff = {0, "part of the name is written as a scope"};

constexpr int kDoubtOfRealWords = 3;
constexpr int kDoubtOfGibberish = -2;
/// People rarely miss the first letter, and projects often derive a name by changing it.
constexpr int kDoubtOfNewInitial = 1;
constexpr int kDoubtOfOtherPunctuation = 2;

/// The size of the words of `suspect` in which it differs from `intended`.
std::size_t SizeOfChangedWords(const Suspect& suspect, std::string_view intended) {
  std::span<const std::string_view> words = suspect.words;
  while (!words.empty() && intended.starts_with(words.front())) {
    intended.remove_prefix(words.front().size());
    words = words.subspan(1);
  }
  while (!words.empty() && intended.ends_with(words.back())) {
    intended.remove_suffix(words.back().size());
    words = words.first(words.size() - 1);
  }
  return intended.size();
}

enum class Reading : std::uint8_t { kRealWords, kPlausible, kGibberish };

/// How the words read that `suspect` does not share with its target.
Reading ReadingOf(const Suspect& suspect, const NameTarget& target, const Vocabulary& vocabulary) {
  const auto target_words = Words(target.ranked->name, kNameSeparators);
  Reading reading = Reading::kRealWords;
  for (const std::string_view word : suspect.words) {
    if (std::ranges::find(target_words, word) != target_words.end()) continue;
    if (vocabulary.UsesOf(word) > 0) continue;
    if (vocabulary.IsGibberish(word)) return Reading::kGibberish;
    reading = Reading::kPlausible;
  }
  return reading;
}

/// Signs, beyond the cost of the edits, of whether they are a slip or make another, honest name.
int DoubtAbout(const Suspect& suspect, std::string_view edited, const NameTarget& target,
               Reading reading) {
  int doubt = 0;
  if (reading == Reading::kRealWords) doubt += kDoubtOfRealWords;
  if (reading == Reading::kGibberish && edited.size() > 3 && !suspect.lore.has_many_acronyms)
    doubt += kDoubtOfGibberish;
  if (edited[0] != target.skeleton[0]) doubt += kDoubtOfNewInitial;
  // A letter in a separator's place joins two words, and is one slip.
  const bool same_size = suspect.size == target.ranked->name.size();
  const bool same_words =
      Words(target.ranked->name, kNameSeparators).size() == suspect.words.size();
  if (!same_words && !same_size && edited == suspect.skeleton) {
    doubt += kDoubtOfOtherPunctuation;
  }
  return doubt;
}

constexpr std::string_view kDropped = "the scope is left out";
constexpr NameChange kDroppedFromPhrase = {6, kDropped};
/// "@storybook/react" and the like are named after other things.
constexpr NameChange kDroppedFromWord = {11, kDropped};
constexpr NameChange kNumbered = {2, "a number is added"};
constexpr NameChange kScopeExtended = {10, "the scope is a longer or shorter form of the real one"};
constexpr NameChange kScopeMisspelled = {0, "the scope is another owner's"};
/// Honest forks do this too.
constexpr NameChange kScopeAdded = {16, "it is the same name under a scope"};

/// A long name is reused by honest forks as often as a short one, so more length proves nothing.
constexpr std::size_t kMaxScopeWordSize = 9;
/// A small scope often holds a fork, and then the name without it is the original.
constexpr int kMinUsesOfLargeScope = 10;
constexpr int kDoubtOfSmallScope = 5;

void ExplainUnscoped(const Suspect& suspect, const NameIndex& index, BestExplanation& best) {
  const auto offer = [&](std::string_view part, NameChange other_change) {
    for (const NameTarget& target : index.WithUnscopedPart(part)) {
      // "@types/x" describes the real package "x".
      if (target.scope() == "types") continue;
      const std::string_view owner = Words(target.ranked->name, kNameSeparators).front();
      const bool is_large = index.vocabulary().UsesOf(owner) >= kMinUsesOfLargeScope;
      const NameChange dropped = suspect.words.size() > 1 ? kDroppedFromPhrase : kDroppedFromWord;
      best.Offer(*target.ranked, std::min(part.size(), kMaxScopeWordSize), {dropped, other_change},
                 is_large ? 0 : kDoubtOfSmallScope);
    }
  };
  const std::string_view skeleton = suspect.skeleton;
  offer(skeleton, {});
  const std::string_view stem = WithoutFinalNumber(skeleton);
  if (stem != skeleton) offer(stem, kNumbered);
}

bool Extends(std::string_view longer, std::string_view shorter) {
  return shorter.size() >= 3 && (longer.starts_with(shorter) || longer.ends_with(shorter));
}

void ExplainScoped(const Suspect& suspect, const NameIndex& index, BestExplanation& best) {
  const std::string_view part = std::string_view(suspect.skeleton).substr(suspect.scope.size());
  for (const NameTarget& target : index.WithUnscopedPart(part)) {
    if (Extends(suspect.scope, target.scope()) || Extends(target.scope(), suspect.scope)) {
      best.Offer(*target.ranked, target.skeleton.size(), {kScopeExtended});
    } else if (const auto edits = FindEdits(target.scope(), suspect.scope, 2)) {
      best.Offer(*target.ranked, target.scope().size() + 2,
                 {kScopeMisspelled, edits->first, edits->second});
    }
  }
  for (const NameTarget& target : index.WithSkeleton(part)) {
    if (target.scope().empty())
      best.Offer(*target.ranked, std::min(part.size(), kMaxScopeWordSize), {kScopeAdded});
  }
}

}  // namespace

void BestExplanation::Offer(const RankedName& target, std::size_t shared_size,
                            std::initializer_list<NameChange> changes, int doubt) {
  int cost = 0;
  for (const NameChange& change : changes) {
    if (change.cost > 0) cost += change.cost + (cost > 0 ? kCostOfCombining : 0);
  }
  if (cost > 0 && !Convinces(rank_weight_, cost + doubt, target.rank, shared_size)) return;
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

Suspect::Suspect(const NameLore& its_lore, std::string_view name)
    : lore(its_lore),
      size(name.size()),
      skeleton(SkeletonOf(name)),
      words(Words(name, kNameSeparators)) {
  if (name.starts_with('@') && Contains(name, "/")) scope = SkeletonOf(Cut(name, "/").first);
}

std::string_view WithoutFinalNumber(std::string_view skeleton) {
  return skeleton.substr(0, skeleton.find_last_not_of("0123456789") + 1);
}

void ExplainBySpelling(const Suspect& suspect, const NameIndex& index, BestExplanation& best) {
  for (const NameTarget& target : index.WithSkeleton(suspect.skeleton)) {
    NameChange change = kSeparators;
    if (suspect.scope.empty() && !target.scope().empty()) change = kScopeJoined;
    if (!suspect.scope.empty() && target.scope().empty()) change = kScopeSplitOff;
    best.Offer(*target.ranked, target.skeleton.size(), {change});
  }
  for (const NameTarget& target : index.Near(suspect.skeleton, 2)) {
    // Slips in a scope, and numbered successors, are weighed by their own rules.
    if (!suspect.scope.empty() && suspect.scope != target.scope()) continue;
    if (WithoutFinalNumber(suspect.skeleton) == target.skeleton) continue;
    const auto edits = FindEdits(target.skeleton, suspect.skeleton, 2);
    if (!edits || edits->first.cost == 0) continue;
    const Reading reading = ReadingOf(suspect, target, index.vocabulary());
    const bool two_edits = edits->second.cost > 0;
    std::size_t shared_size = two_edits ? std::min(target.skeleton.size(), suspect.skeleton.size())
                                        : std::min(target.ranked->name.size(), suspect.size + 1);
    // Families such as "eslint-plugin-*" have many members. Where one word may just be another,
    // the words that are left alone count for little.
    if (two_edits || reading == Reading::kRealWords) {
      shared_size = std::min(shared_size, SizeOfChangedWords(suspect, target.skeleton) + 2);
    }
    best.Offer(*target.ranked, shared_size, {edits->first, edits->second},
               DoubtAbout(suspect, suspect.skeleton, target, reading));
  }
}

void ExplainBySlip(const Suspect& suspect, std::string_view text, NameChange affix_change,
                   const NameIndex& index, BestExplanation& best) {
  for (const NameTarget& target : index.Near(text, 1)) {
    const auto edits = FindEdits(target.skeleton, text, 1);
    if (!edits || edits->first.cost == 0 || !target.scope().empty()) continue;
    best.Offer(*target.ranked, target.skeleton.size() + 1, {affix_change, edits->first},
               DoubtAbout(suspect, text, target, ReadingOf(suspect, target, index.vocabulary())));
  }
}

void ExplainByScope(const Suspect& suspect, const NameIndex& index, BestExplanation& best) {
  (suspect.scope.empty() ? ExplainUnscoped : ExplainScoped)(suspect, index, best);
}

}  // namespace tidegate
