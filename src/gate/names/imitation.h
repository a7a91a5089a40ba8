#pragma once

// The ways in which one name imitates another, and how they are weighed.

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/package_id.h"
#include "gate/names/edits.h"
#include "gate/names/name_index.h"
#include "gate/names/ranked_names.h"

namespace tidegate {

/// Weighs the ways in which one name could have been made from familiar ones, and keeps the best:
/// the cheapest, and of those the one with the most popular target.
class BestExplanation {
 public:
  explicit BestExplanation(const NameLore& lore) : rank_weight_(lore.rank_weight) {}

  /// `shared_size` is the number of characters that the resemblance rests on. An explanation is
  /// ignored if it could well be chance: the shorter the text and the less popular the target,
  /// the less the changes may cost. `doubt` weighs like a cost, and stands for other signs that
  /// the name is honest or, if negative, that it is not.
  void Offer(const RankedName& target, std::size_t shared_size,
             std::initializer_list<NameChange> changes, int doubt = 0);

  /// Null if nothing convinced.
  const RankedName* target() const { return target_; }
  int cost() const { return cost_; }
  const std::string& reason() const { return reason_; }

 private:
  double rank_weight_;
  const RankedName* target_ = nullptr;
  int cost_ = 0;
  std::string reason_;
};

/// An unfamiliar name, taken apart. The views point into the text that it was made from.
struct Suspect {
  /// `name` is ASCII in lower case.
  Suspect(const NameLore& its_lore, std::string_view name);

  const NameLore& lore;
  std::size_t size;
  std::string skeleton;
  /// The skeleton of the scope, or nothing.
  std::string scope;
  /// Those of the scope too.
  std::vector<std::string_view> words;
};

/// "boto" of "boto3".
std::string_view WithoutFinalNumber(std::string_view skeleton);

// Each of these offers `best` what one family of techniques makes of the name.

/// Separators, and one or two slips in typing.
void ExplainBySpelling(const Suspect& suspect, const NameIndex& index, BestExplanation& best);
/// For `text`, which is the name's skeleton without the affix that `affix_change` accounts for.
void ExplainBySlip(const Suspect& suspect, std::string_view text, NameChange affix_change,
                   const NameIndex& index, BestExplanation& best);
/// Scopes that are dropped, added or imitated.
void ExplainByScope(const Suspect& suspect, const NameIndex& index, BestExplanation& best);
/// Stock words and numbers that are added, dropped or exchanged at either end.
void ExplainByAffixes(const Suspect& suspect, std::span<const std::string_view> language_words,
                      const NameIndex& index, BestExplanation& best);
/// Word order, grammar, synonyms and compounds.
void ExplainByWords(const Suspect& suspect, const NameIndex& index, BestExplanation& best);

}  // namespace tidegate
