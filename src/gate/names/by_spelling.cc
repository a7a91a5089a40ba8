#include <algorithm>

#include "core/npm/traits.h"
#include "core/text.h"
#include "gate/names/suspect.h"

namespace tidegate {
namespace {

constexpr NameChange kSeparators = {0, "only the punctuation differs"};
constexpr NameChange kScopeJoined = {0, "the scope is written as part of the name"};
constexpr NameChange kScopeSplitOff = {0, "part of the name is written as a scope"};

constexpr int kDoubtOfRealWords = 3;
/// Only on npm: honest PyPI names are often acronyms.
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
  if (reading == Reading::kGibberish && edited.size() > 3 && suspect.ecosystem == npm::kEcosystem)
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

}  // namespace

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

}  // namespace tidegate
