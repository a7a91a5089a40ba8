#include <algorithm>
#include <array>
#include <span>

#include "core/npm/traits.h"
#include "gate/names/suspect.h"

namespace tidegate {
namespace {

struct Affixes {
  std::span<const std::string_view> prefixes;
  std::span<const std::string_view> suffixes;
};

// Words that only name the ecosystem say nothing about a package, so the name without them reads
// as the same package.
constexpr auto kNpmWords = std::to_array<std::string_view>({"js", "node", "nodejs", "npm"});
constexpr auto kPypiWords =
    std::to_array<std::string_view>({"py", "python", "py3", "python3", "py2", "python2", "pip"});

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

constexpr NameChange kJsAdded = {3, "\"js\" is added"};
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

}  // namespace

void ExplainByAffixes(const Suspect& suspect, const NameIndex& index, BestExplanation& best) {
  // "@scope/core" is not "scope" with a suffix: it is how a project names its own parts.
  if (!suspect.scope.empty()) return;
  const Affixes ecosystem_affixes = suspect.ecosystem == npm::kEcosystem
                                        ? Affixes{kNpmWords, kNpmWords}
                                        : Affixes{kPypiWords, kPypiWords};
  AffixSearch search(index, best);
  // An affix that is a word of its own is less often there by chance.
  const std::size_t bonus_size = suspect.words.size() > 1 ? 1 : 0;

  ForEachStem(suspect.skeleton, ecosystem_affixes, [&](std::string_view stem) {
    // Many projects call themselves "x.js" and publish "x".
    const bool js =
        suspect.ecosystem == npm::kEcosystem && suspect.skeleton == std::string(stem) + "js";
    const NameChange added = js ? kJsAdded : kEcosystemAdded;
    search.Offer(stem, stem.size() + (js ? 1 : 0) + bonus_size, added);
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

}  // namespace tidegate
