#include <array>
#include <span>

#include "gate/names/suspect.h"

namespace tidegate {
namespace {

using Affixes = std::span<const std::string_view>;

// Words that only name the ecosystem say nothing about a package, so the name without them reads
// as the same package.
constexpr auto kNpmAffixes = std::to_array<std::string_view>({"js", "node", "nodejs", "npm"});
constexpr auto kPypiAffixes =
    std::to_array<std::string_view>({"py", "python", "py3", "python3", "py2", "python2", "pip"});
/// Words that pass a package off as an edition or a part of another.
constexpr auto kStockAffixes = std::to_array<std::string_view>({
    "api",     "app",     "beta",  "bin",    "cli",      "client",  "core",   "dev",     "dist",
    "easy",    "extra",   "fix",   "fixed",  "free",     "get",     "helper", "helpers", "http",
    "install", "latest",  "lib",   "libs",   "library",  "lite",    "main",   "mod",     "module",
    "modules", "new",     "next",  "ng",     "official", "package", "patch",  "pkg",     "plus",
    "pro",     "safe",    "sdk",   "secure", "server",   "simple",  "stable", "test",    "the",
    "tool",    "toolkit", "tools", "ts",     "update",   "util",    "utils",
});

constexpr Change kEcosystemAdded = {5, "a word for the language is added"};
constexpr Change kEcosystemDropped = {7, "a word for the language is left out"};
constexpr Change kEcosystemExchanged = {6, "the word for the language is changed"};
constexpr Change kStockAdded = {9, "a stock prefix or suffix is added"};
constexpr Change kStockDropped = {11, "a prefix or suffix is left out"};
constexpr Change kStockExchanged = {10, "a prefix or suffix is exchanged for another"};
constexpr Change kNumberAdded = {5, "a number is added"};
constexpr Change kNumberDropped = {4, "the number is left out"};

/// Visits what is left of `skeleton` without each affix that it has.
template <typename Visit>
void ForEachStem(std::string_view skeleton, Affixes affixes, Visit visit) {
  for (const std::string_view affix : affixes) {
    if (skeleton.size() <= affix.size()) continue;
    if (skeleton.starts_with(affix)) visit(skeleton.substr(affix.size()));
    if (skeleton.ends_with(affix)) visit(skeleton.substr(0, skeleton.size() - affix.size()));
  }
}

class AffixSearch {
 public:
  AffixSearch(const NameIndex& index, BestExplanation& best) : index_(index), best_(best) {}

  void Exactly(std::string_view stem, Change change) { Offer(stem, stem.size(), change); }

  void WithAffix(std::string_view stem, Affixes affixes, Change change) {
    std::string joined;
    for (const std::string_view affix : affixes) {
      Offer(joined.assign(stem).append(affix), stem.size(), change);
      Offer(joined.assign(affix).append(stem), stem.size(), change);
    }
  }

  void WithSlip(std::string_view stem, Change change) {
    for (const NameTarget& target : index_.Near(stem, 1)) {
      if (const auto edits = FindEdits(target.skeleton, stem, 1)) {
        best_.Offer(*target.ranked, target.skeleton.size(), {change, edits->first});
      }
    }
  }

  void Offer(std::string_view skeleton, std::size_t shared_size, Change change) {
    for (const NameTarget& target : index_.WithSkeleton(skeleton)) {
      best_.Offer(*target.ranked, shared_size, {change});
    }
  }

 private:
  const NameIndex& index_;
  BestExplanation& best_;
};

/// "x" of "x2", "x-2024" and "x-v2".
void ExplainByNumber(const Suspect& suspect, AffixSearch& search) {
  const std::string_view skeleton = suspect.skeleton;
  const std::string_view stem = skeleton.substr(0, skeleton.find_last_not_of("0123456789") + 1);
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
  const Affixes ecosystem_affixes =
      suspect.ecosystem == Ecosystem::kNpm ? Affixes(kNpmAffixes) : Affixes(kPypiAffixes);
  AffixSearch search(index, best);

  ForEachStem(suspect.skeleton, ecosystem_affixes, [&](std::string_view stem) {
    search.WithSlip(stem, kEcosystemAdded);
    search.Offer(stem, stem.size() + 2, kEcosystemAdded);
    search.WithAffix(stem, ecosystem_affixes, kEcosystemExchanged);
    search.WithAffix(stem, kStockAffixes, kStockExchanged);
  });
  ForEachStem(suspect.skeleton, kStockAffixes, [&](std::string_view stem) {
    search.Exactly(stem, kStockAdded);
    search.WithAffix(stem, ecosystem_affixes, kStockExchanged);
  });
  search.WithAffix(suspect.skeleton, ecosystem_affixes, kEcosystemDropped);
  search.WithAffix(suspect.skeleton, kStockAffixes, kStockDropped);
  ExplainByNumber(suspect, search);
}

}  // namespace tidegate
