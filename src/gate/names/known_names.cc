#include "gate/names/known_names.h"

#include <algorithm>
#include <mutex>

#include "core/debian/traits.h"
#include "core/npm/traits.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/unicode.h"
#include "gate/names/built_in_lists.h"
#include "gate/names/homoglyphs.h"
#include "gate/names/suspect.h"

namespace tidegate {
namespace {

/// The longest valid name, with every character four bytes wide.
constexpr std::size_t kMaxSuspectBytes = 856;

/// Less popular names are often taken in both ecosystems, by unrelated and honest projects.
constexpr std::uint32_t kMaxRankAcrossEcosystems = 300;

constexpr std::string_view kCapitals = "only the letter case differs";
constexpr std::string_view kDisguised = "it has characters from outside ASCII";
constexpr std::string_view kFromNpm = "that package is on npm, not on PyPI";
constexpr std::string_view kFromPypi = "that package is on PyPI, not on npm";

BestExplanation ExplainWithin(const Suspect& suspect, const NameIndex& index) {
  BestExplanation best(suspect.ecosystem);
  ExplainBySpelling(suspect, index, best);
  ExplainByWords(suspect, index, best);
  ExplainByAffixes(suspect, index, best);
  if (suspect.ecosystem == npm::kEcosystem) ExplainByScope(suspect, index, best);
  return best;
}

std::optional<Lookalike> ToLookalike(Ecosystem ecosystem, std::string_view intended,
                                     std::string reason) {
  auto package = PackageId::Parse(ecosystem, intended);
  if (!package) return std::nullopt;
  return Lookalike{std::move(*package), std::move(reason)};
}

}  // namespace

/// One ecosystem's names. Its tables are made on first use, which for most commands is never.
class KnownNames::Catalogue {
 public:
  Catalogue(Ecosystem ecosystem, std::string_view built_in, std::vector<std::string> feed,
            const std::vector<PackageId>& allowlisted)
      : ecosystem_(ecosystem), built_in_(built_in), feed_(std::move(feed)) {
    for (const PackageId& package : allowlisted) {
      if (package.ecosystem() == ecosystem) allowlisted_.push_back(package.name());
    }
  }

  const RankedNames& names() const {
    std::call_once(names_made_, [this] {
      NormalizeFeed();
      names_.emplace(built_in_, feed_, allowlisted_);
    });
    return *names_;
  }

  const NameIndex& index() const {
    std::call_once(index_made_, [this] { index_.emplace(names().all()); });
    return *index_;
  }

 private:
  /// Feeds are long and nearly all normal already, so most names are only glanced at.
  void NormalizeFeed() const {
    if (ecosystem_ != pypi::kEcosystem) return;
    const auto is_normal = [](char c) { return (c >= 'a' && c <= 'z') || IsDigit(c) || c == '-'; };
    for (std::string& name : feed_) {
      if (!std::ranges::all_of(name, is_normal) || Contains(name, "--")) {
        name = pypi::NormalizeName(name);
      }
    }
  }

  Ecosystem ecosystem_;
  std::string_view built_in_;
  mutable std::vector<std::string> feed_;
  std::vector<std::string> allowlisted_;
  mutable std::once_flag names_made_;
  mutable std::optional<RankedNames> names_;
  mutable std::once_flag index_made_;
  mutable std::optional<NameIndex> index_;
};

KnownNames::KnownNames(Extra extra)
    : npm_(std::make_shared<Catalogue>(npm::kEcosystem, PopularNpmList(),
                                       std::move(extra.popular_npm), extra.allowlisted)),
      pypi_(std::make_shared<Catalogue>(pypi::kEcosystem, PopularPypiList(),
                                        std::move(extra.popular_pypi), extra.allowlisted)) {}

const KnownNames::Catalogue& KnownNames::CatalogueOf(Ecosystem ecosystem) const {
  return ecosystem == npm::kEcosystem ? *npm_ : *pypi_;
}

void KnownNames::Prepare() const {
  npm_->index().vocabulary();
  pypi_->names();
}

bool KnownNames::IsFamiliar(const PackageId& package) const {
  return package.ecosystem() != debian::kEcosystem &&
         CatalogueOf(package.ecosystem()).names().Find(package.name()) != nullptr;
}

std::optional<Lookalike> KnownNames::FindLookalike(Ecosystem ecosystem,
                                                   std::string_view name) const {
  if (ecosystem == debian::kEcosystem || name.size() > kMaxSuspectBytes) return std::nullopt;
  const Catalogue& own = CatalogueOf(ecosystem);
  if (const auto package = PackageId::Parse(ecosystem, name)) {
    if (IsFamiliar(*package)) return std::nullopt;
    // Only the scope's owner can publish there.
    if (name.starts_with('@') && own.index().HasScope(name.substr(0, name.find('/') + 1))) {
      return std::nullopt;
    }
  }

  const std::string plain = AsItReads(name);
  const Suspect suspect(ecosystem, plain);
  if (suspect.skeleton.empty()) return std::nullopt;
  const bool disguised = !IsAscii(name);
  const auto with_disguise = [&](std::string_view reason) {
    return disguised ? fmt::format("{}, and {}", kDisguised, reason) : std::string(reason);
  };
  if (own.names().Find(plain)) {
    return ToLookalike(ecosystem, plain, std::string(disguised ? kDisguised : kCapitals));
  }
  if (const BestExplanation best = ExplainWithin(suspect, own.index()); best.target()) {
    return ToLookalike(ecosystem, best.target()->name, with_disguise(best.reason()));
  }

  const bool is_npm = ecosystem == npm::kEcosystem;
  const Ecosystem other = is_npm ? pypi::kEcosystem : npm::kEcosystem;
  const RankedName* twin = CatalogueOf(other).names().Find(pypi::NormalizeName(plain));
  if (!twin || twin->rank >= kMaxRankAcrossEcosystems) return std::nullopt;
  return ToLookalike(other, twin->name, with_disguise(is_npm ? kFromPypi : kFromNpm));
}

}  // namespace tidegate
