#include <algorithm>

#include "gate/names/suspect.h"

namespace tidegate {
namespace {

constexpr Change kSeparators = {0, "only the punctuation differs"};
constexpr Change kScopeJoined = {0, "the scope is written as part of the name"};
constexpr Change kScopeSplitOff = {0, "part of the name is written as a scope"};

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

}  // namespace

void ExplainBySpelling(const Suspect& suspect, const NameIndex& index, BestExplanation& best) {
  for (const NameTarget& target : index.WithSkeleton(suspect.skeleton)) {
    Change change = kSeparators;
    if (suspect.scope.empty() && !target.scope().empty()) change = kScopeJoined;
    if (!suspect.scope.empty() && target.scope().empty()) change = kScopeSplitOff;
    best.Offer(*target.ranked, target.skeleton.size(), {change});
  }
  for (const NameTarget& target : index.Near(suspect.skeleton, 2)) {
    const auto edits = FindEdits(target.skeleton, suspect.skeleton, 2);
    if (!edits || edits->first.cost == 0) continue;
    std::size_t shared_size = target.skeleton.size();
    // Two edits make one short word into another, and families such as "eslint-plugin-*" have
    // many members, so the words that are left alone count for little.
    if (edits->second.cost > 0) {
      shared_size = std::min(shared_size, SizeOfChangedWords(suspect, target.skeleton) + 2);
    }
    best.Offer(*target.ranked, shared_size, {edits->first, edits->second});
  }
}

}  // namespace tidegate
