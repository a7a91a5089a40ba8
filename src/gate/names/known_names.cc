#include "gate/names/known_names.h"

#include <algorithm>
#include <mutex>

#include "core/text.h"
#include "core/unicode.h"
#include "gate/names/homoglyphs.h"
#include "gate/names/imitation.h"
#include "gate/names/ranked_names.h"

namespace tidegate {
namespace {

/// The longest valid name, with every character four bytes wide.
constexpr std::size_t kMaxSuspectBytes = 856;

/// Less popular names are often taken in several ecosystems, by unrelated and honest projects.
constexpr std::uint32_t kMaxRankAcrossEcosystems = 300;

constexpr std::string_view kCapitals = "only the letter case differs";
constexpr std::string_view kDisguised = "it has characters from outside ASCII";

/// From this cost on, the changes are whole words.
constexpr int kFaintCost = 9;

/// The first of the sorted `lines` that is not before `wanted`. Searches the text itself, so that a
/// long list costs a short command nothing.
std::string_view FirstLineFrom(std::string_view lines, std::string_view wanted) {
  std::string_view found;
  while (!lines.empty()) {
    const std::size_t start = lines.substr(0, lines.size() / 2).rfind('\n') + 1;
    const auto [line, after] = Cut(lines.substr(start), "\n");
    if (line >= wanted) found = line;
    lines = line < wanted ? after : lines.substr(0, start);
  }
  return found;
}

bool IsListedAsEstablished(const PackageId& package) {
  const std::string_view lines = TextOf(package.ecosystem().traits().lore.established);
  return FirstLineFrom(lines, package.name()) == package.name();
}

std::optional<Lookalike> ToLookalike(Ecosystem ecosystem, std::string_view intended,
                                     std::string reason, bool is_faint = false) {
  auto package = PackageId::Parse(ecosystem, intended);
  if (!package) return std::nullopt;
  return Lookalike{std::move(*package), std::move(reason), is_faint};
}

}  // namespace

/// One ecosystem's names. Its tables are made on first use, which for most commands is never.
class KnownNames::Catalogue {
 public:
  Catalogue(Ecosystem ecosystem, std::vector<std::string> feed,
            const std::vector<PackageId>& allowlisted)
      : ecosystem_(ecosystem),
        language_words_(Words(ecosystem.traits().lore.language_words)),
        feed_(std::move(feed)) {
    for (const PackageId& package : allowlisted) {
      if (package.ecosystem() == ecosystem) allowlisted_.push_back(package.name());
    }
  }

  const RankedNames& names() const {
    std::call_once(names_made_, [this] {
      NormalizeFeed();
      names_.emplace(TextOf(ecosystem_.traits().lore.popular), feed_, allowlisted_);
    });
    return *names_;
  }

  const NameIndex& index() const {
    std::call_once(index_made_, [this] { index_.emplace(names().all()); });
    return *index_;
  }

  BestExplanation Explain(const Suspect& suspect) const {
    BestExplanation best(suspect.lore);
    ExplainBySpelling(suspect, index(), best);
    ExplainByWords(suspect, index(), best);
    ExplainByAffixes(suspect, language_words_, index(), best);
    if (suspect.lore.has_scopes) ExplainByScope(suspect, index(), best);
    return best;
  }

 private:
  /// Feeds are long and nearly all normal already, so most names are only glanced at.
  void NormalizeFeed() const {
    if (ecosystem_.traits().normalize_name == nullptr) return;
    const auto is_normal = [](char c) { return (c >= 'a' && c <= 'z') || IsDigit(c) || c == '-'; };
    for (std::string& name : feed_) {
      if (!std::ranges::all_of(name, is_normal) || Contains(name, "--")) {
        name = ecosystem_.NormalizeName(name);
      }
    }
  }

  Ecosystem ecosystem_;
  std::vector<std::string_view> language_words_;
  mutable std::vector<std::string> feed_;
  std::vector<std::string> allowlisted_;
  mutable std::once_flag names_made_;
  mutable std::optional<RankedNames> names_;
  mutable std::once_flag index_made_;
  mutable std::optional<NameIndex> index_;
};

KnownNames::KnownNames(Extra extra) {
  for (const Ecosystem ecosystem : RegistryEcosystems()) {
    catalogues_[ecosystem] = std::make_shared<Catalogue>(
        ecosystem, std::move(extra.popular[ecosystem]), extra.allowlisted);
  }
}

void KnownNames::Prepare() const {
  for (const auto& [ecosystem, catalogue] : catalogues_) {
    catalogue->names();
    if (ecosystem.traits().lore.has_large_trees) catalogue->index().vocabulary();
  }
}

bool KnownNames::IsFamiliar(const PackageId& package) const {
  const auto own = catalogues_.find(package.ecosystem());
  return own != catalogues_.end() && own->second->names().Find(package.name()) != nullptr;
}

bool IsWellKnown(const PackageId& package) {
  const std::string_view popular = TextOf(package.ecosystem().traits().lore.popular);
  const std::string line = "\n" + package.name() + "\n";
  return IsListedAsEstablished(package) || popular.starts_with(line.substr(1)) ||
         Contains(popular, line);
}

bool KnownNames::IsEstablished(const PackageId& package) const {
  return IsFamiliar(package) || IsListedAsEstablished(package);
}

bool KnownNames::HasEstablishedScope(const PackageId& package) const {
  const NameLore& lore = package.ecosystem().traits().lore;
  if (!lore.has_scopes || !package.name().starts_with('@')) return false;
  const std::string scope = package.name().substr(0, package.name().find('/') + 1);
  return FirstLineFrom(TextOf(lore.established), scope).starts_with(scope) ||
         IsInFamiliarScope(package);
}

bool KnownNames::IsInFamiliarScope(const PackageId& package) const {
  const std::string_view name = package.name();
  return name.starts_with('@') &&
         catalogues_.at(package.ecosystem())->index().HasScope(name.substr(0, name.find('/') + 1));
}

std::optional<Lookalike> KnownNames::FindLookalike(Ecosystem ecosystem,
                                                   std::string_view name) const {
  if (!catalogues_.contains(ecosystem) || name.size() > kMaxSuspectBytes) return std::nullopt;
  const Result<PackageId> package = PackageId::Parse(ecosystem, name);
  if (package && (IsEstablished(*package) || IsInFamiliarScope(*package))) return std::nullopt;
  return FindImitated(ecosystem, name);
}

std::optional<Lookalike> KnownNames::FindLookalike(const PackageId& stranger) const {
  if (!catalogues_.contains(stranger.ecosystem()) || IsInFamiliarScope(stranger))
    return std::nullopt;
  return FindImitated(stranger.ecosystem(), stranger.name());
}

std::optional<Lookalike> KnownNames::FindImitated(Ecosystem ecosystem,
                                                  std::string_view name) const {
  const Catalogue& own = *catalogues_.at(ecosystem);
  const std::string plain = AsItReads(name);
  const Suspect suspect(ecosystem.traits().lore, plain);
  if (suspect.skeleton.empty()) return std::nullopt;
  const bool disguised = !IsAscii(name);
  const auto with_disguise = [&](std::string_view reason) {
    return disguised ? fmt::format("{}, and {}", kDisguised, reason) : std::string(reason);
  };
  if (own.names().Find(plain)) {
    return ToLookalike(ecosystem, plain, std::string(disguised ? kDisguised : kCapitals));
  }
  if (const BestExplanation best = own.Explain(suspect); best.target()) {
    return ToLookalike(ecosystem, best.target()->name, with_disguise(best.reason()),
                       best.cost() >= kFaintCost);
  }

  const std::string hyphenated = Join(Words(plain, "-_."), "-");
  for (const auto& [other, catalogue] : catalogues_) {
    const RankedName* twin = other == ecosystem ? nullptr : catalogue->names().Find(hyphenated);
    if (twin == nullptr || twin->rank >= kMaxRankAcrossEcosystems) continue;
    return ToLookalike(other, twin->name,
                       with_disguise(fmt::format("that package is on {}, not on {}",
                                                 other.traits().title, ecosystem.traits().title)));
  }
  return std::nullopt;
}

}  // namespace tidegate
