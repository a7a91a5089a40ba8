// Imitations that add, drop, exchange or reorder whole words.

#include <algorithm>
#include <array>
#include <span>

#include "core/text.h"
#include "gate/names/imitation.h"

namespace tidegate {
namespace {

struct Affixes {
  std::span<const std::string_view> prefixes;
  std::span<const std::string_view> suffixes;
};

// Words that pass a package off as an edition or a part of another.
constexpr auto kStockPrefixes = std::to_array<std::string_view>({
    "dev",
    "easy",
    "free",
    "get",
    "install",
    "lib",
    "new",
    "official",
    "real",
    "safe",
    "secure",
    "simple",
    "test",
    "the",
});
constexpr auto kStockSuffixes = std::to_array<std::string_view>({
    "api",     "app",     "beta",  "bin",     "cli",      "client",  "core",    "dev",
    "dist",    "extra",   "fix",   "fixed",   "free",     "helper",  "helpers", "http",
    "latest",  "lib",     "libs",  "library", "lite",     "main",    "mod",     "module",
    "modules", "new",     "next",  "ng",      "official", "package", "patch",   "pkg",
    "plus",    "pro",     "safe",  "sdk",     "secure",   "server",  "stable",  "test",
    "tool",    "toolkit", "tools", "ts",      "update",   "util",    "utils",
});
constexpr Affixes kStockAffixes = {kStockPrefixes, kStockSuffixes};

constexpr int kCostOfCustomarySuffix = 3;
constexpr NameChange kEcosystemAdded = {6, "a word for the language is added"};
constexpr NameChange kEcosystemDropped = {8, "a word for the language is left out"};
constexpr NameChange kEcosystemExchanged = {6, "the word for the language is changed"};
constexpr NameChange kEcosystemReplaced = {
    6, "a stock word takes the place of the word for the language"};
constexpr NameChange kStockAdded = {9, "a stock prefix or suffix is added"};
constexpr NameChange kStockDropped = {11, "a prefix or suffix is left out"};
constexpr NameChange kStockExchanged = {12, "a prefix or suffix is exchanged for another"};
constexpr NameChange kNumberAdded = {8, "a number is added"};
constexpr NameChange kNumberDropped = {4, "the number is left out"};

/// Long names attract honest companions as much as short ones do, so more length proves nothing.
constexpr std::size_t kMaxAffixSize = 9;

/// Visits what is left of `skeleton` without each affix that it has.
template <typename Visit>
void ForEachStem(std::string_view skeleton, const Affixes& affixes, Visit visit) {
  for (const std::string_view prefix : affixes.prefixes) {
    if (skeleton.starts_with(prefix)) visit(skeleton.substr(prefix.size()));
  }
  for (const std::string_view suffix : affixes.suffixes) {
    if (skeleton.ends_with(suffix)) visit(skeleton.substr(0, skeleton.size() - suffix.size()));
  }
}

class AffixSearch {
 public:
  AffixSearch(const NameIndex& index, BestExplanation& best) : index_(index), best_(best) {}

  void Exactly(std::string_view stem, NameChange change) { Offer(stem, stem.size(), change); }

  void WithAffix(std::string_view stem, const Affixes& affixes, NameChange change) {
    std::string joined;
    for (const std::string_view prefix : affixes.prefixes) {
      Offer(joined.assign(prefix).append(stem), stem.size(), change);
    }
    for (const std::string_view suffix : affixes.suffixes) {
      Offer(joined.assign(stem).append(suffix), stem.size(), change);
    }
  }

  void Offer(std::string_view skeleton, std::size_t shared_size, NameChange change) {
    for (const NameTarget& target : index_.WithSkeleton(skeleton)) {
      if (!target.scope().empty()) continue;
      best_.Offer(*target.ranked, std::min(shared_size, kMaxAffixSize), {change});
    }
  }

 private:
  const NameIndex& index_;
  BestExplanation& best_;
};

/// "x" of "x2", "x-2024" and "x-v2".
void ExplainByNumber(const Suspect& suspect, AffixSearch& search) {
  const std::string_view skeleton = suspect.skeleton;
  const std::string_view stem = WithoutFinalNumber(skeleton);
  if (stem == skeleton) {
    for (const char digit : {'2', '3', '4'}) {
      search.Offer(suspect.skeleton + digit, skeleton.size(), kNumberDropped);
    }
    return;
  }
  search.Exactly(stem, kNumberAdded);
  if (stem.ends_with('v')) search.Exactly(stem.substr(0, stem.size() - 1), kNumberAdded);
}

constexpr NameChange kReordered = {7, "the words are in another order"};
constexpr NameChange kPlural = {3, "singular and plural are confused"};
constexpr NameChange kInflected = {10, "a word has another ending"};
constexpr NameChange kSynonym = {10, "a word is replaced by one that means the same"};
constexpr NameChange kWordAdded = {13, "a word is added"};

/// A word that more familiar names have than this is a common one, or names a host of plugins.
constexpr int kMaxUsesOfDistinctiveWord = 5;
constexpr int kDoubtOfCommonWords = 3;

/// Every order is tried for this many words at most.
constexpr std::size_t kMaxReorderedWords = 4;
/// Long names have honest relatives as often as short ones, so more length proves nothing.
constexpr std::size_t kMaxWordSize = 9;
constexpr std::size_t kMaxCompoundSize = 8;
constexpr std::size_t kMinStemSize = 3;

constexpr auto kEndings = std::to_array<std::string_view>(
    {"", "s", "es", "e", "y", "ies", "ed", "er", "or", "ing", "ion", "ation", "ication"});

using Synonyms = std::array<std::string_view, 4>;
constexpr auto kSynonyms = std::to_array<Synonyms>({
    {"util", "utils", "utilities", "utility"},
    {"utils", "tools", "helpers", "toolkit"},
    {"config", "conf", "configuration", "cfg"},
    {"client", "sdk", "api"},
    {"lib", "library"},
    {"db", "database"},
    {"js", "javascript"},
    {"ts", "typescript"},
    {"env", "environment"},
    {"auth", "authentication"},
    {"dir", "directory", "folder"},
    {"str", "string"},
    {"plugin", "addon", "extension"},
    {"postgres", "postgresql", "pg"},
    {"mongo", "mongodb"},
    {"kubernetes", "k8s"},
    {"crypto", "cryptography"},
});

bool IsPluralOf(std::string_view plural, std::string_view singular) {
  return (plural == "s" && singular.empty()) || (plural == "ies" && singular == "y");
}

class WordSearch {
 public:
  WordSearch(const Suspect& suspect, const NameIndex& index, BestExplanation& best)
      : suspect_(suspect), index_(index), best_(best) {}

  void Reorder() {
    if (suspect_.words.size() > kMaxReorderedWords) return;
    auto words = suspect_.words;
    std::ranges::sort(words);
    do {
      Offer(Join(words, ""), kReordered);
    } while (std::ranges::next_permutation(words).found);
  }

  void ChangeEachWord() {
    std::size_t offset = 0;
    for (const std::string_view word : suspect_.words) {
      Inflect(offset, word);
      for (const Synonyms& synonyms : kSynonyms) {
        if (std::ranges::find(synonyms, word) == synonyms.end()) continue;
        for (const std::string_view synonym : synonyms) {
          if (!synonym.empty()) Replace(offset, word, synonym, kSynonym);
        }
      }
      offset += word.size();
    }
  }

  /// A popular name with one more word before or after it.
  void SplitCompound() {
    if (suspect_.words.size() < 2) return;
    const std::string_view skeleton = suspect_.skeleton;
    const std::string_view first = suspect_.words.front();
    const std::string_view last = suspect_.words.back();
    for (const std::string_view rest :
         {skeleton.substr(0, skeleton.size() - last.size()), skeleton.substr(first.size())}) {
      // A final number is easily forgotten.
      for (const std::string_view number : {"", "2", "3", "4"}) {
        for (const NameTarget& target : index_.WithSkeleton(std::string(rest).append(number))) {
          best_.Offer(*target.ranked, std::min(rest.size(), kMaxCompoundSize), {kWordAdded},
                      IsDistinctive(target) ? 0 : kDoubtOfCommonWords);
        }
      }
    }
  }

 private:
  bool IsDistinctive(const NameTarget& target) const {
    const int uses = index_.vocabulary().UsesOf(target.skeleton);
    return target.ranked->name == target.skeleton && uses <= kMaxUsesOfDistinctiveWord;
  }

  void Inflect(std::size_t offset, std::string_view word) {
    for (const std::string_view ending : kEndings) {
      if (!word.ends_with(ending) || word.size() < kMinStemSize + ending.size()) continue;
      for (const std::string_view other : kEndings) {
        const bool plural = IsPluralOf(ending, other) || IsPluralOf(other, ending);
        Replace(offset + word.size() - ending.size(), ending, other, plural ? kPlural : kInflected);
      }
    }
  }

  void Replace(std::size_t offset, std::string_view from, std::string_view to, NameChange change) {
    Offer(changed_.assign(suspect_.skeleton).replace(offset, from.size(), to), change);
  }

  void Offer(std::string_view skeleton, NameChange change) {
    for (const NameTarget& target : index_.WithSkeleton(skeleton)) {
      if (target.scope().empty() != suspect_.scope.empty()) continue;
      const std::size_t size = std::min({skeleton.size(), suspect_.skeleton.size(), kMaxWordSize});
      best_.Offer(*target.ranked, size, {change});
    }
  }

  const Suspect& suspect_;
  const NameIndex& index_;
  BestExplanation& best_;
  std::string changed_;
};

}  // namespace

void ExplainByAffixes(const Suspect& suspect, std::span<const std::string_view> language_words,
                      const NameIndex& index, BestExplanation& best) {
  // "@scope/core" is not "scope" with a suffix: it is how a project names its own parts.
  if (!suspect.scope.empty()) return;
  const Affixes ecosystem_affixes = {language_words, language_words};
  const std::string_view customary = suspect.lore.customary_suffix;
  AffixSearch search(index, best);
  // An affix that is a word of its own is less often there by chance.
  const std::size_t bonus_size = suspect.words.size() > 1 ? 1 : 0;

  ForEachStem(suspect.skeleton, ecosystem_affixes, [&](std::string_view stem) {
    // Many projects call themselves "x.js" and publish "x".
    const bool is_customary =
        !customary.empty() && suspect.skeleton == std::string(stem).append(customary);
    const std::string reason = is_customary ? fmt::format(R"("{}" is added)", customary) : "";
    const NameChange added =
        is_customary ? NameChange{kCostOfCustomarySuffix, reason} : kEcosystemAdded;
    search.Offer(stem, stem.size() + (is_customary ? 1 : 0) + bonus_size, added);
    ExplainBySlip(suspect, stem, added, index, best);
    search.WithAffix(stem, ecosystem_affixes, kEcosystemExchanged);
    search.WithAffix(stem, kStockAffixes, kStockExchanged);
  });
  ForEachStem(suspect.skeleton, kStockAffixes, [&](std::string_view stem) {
    search.Offer(stem, stem.size() + bonus_size, kStockAdded);
    search.WithAffix(stem, ecosystem_affixes, kEcosystemReplaced);
  });
  search.WithAffix(suspect.skeleton, ecosystem_affixes, kEcosystemDropped);
  search.WithAffix(suspect.skeleton, kStockAffixes, kStockDropped);
  ExplainByNumber(suspect, search);
}

void ExplainByWords(const Suspect& suspect, const NameIndex& index, BestExplanation& best) {
  WordSearch search(suspect, index, best);
  search.ChangeEachWord();
  search.Reorder();
  if (suspect.scope.empty()) search.SplitCompound();
}

}  // namespace tidegate
