#include "resolver/npm/version_picker.h"

#include <algorithm>
#include <array>

#include "core/npm/semver.h"
#include "core/text.h"

namespace tidegate::npm {
namespace {

using Accept = std::function<Result<bool>(ReleaseFacts)>;

/// 0 is best: fit for the target's Node and not deprecated. Fit counts for more.
std::size_t RankOf(const ReleaseFacts& facts, const Target& target,
                   const PackageManager& installer) {
  if (installer.name == "yarn" || installer.name == "bun") return 0;
  const bool fits = facts.manifest.FitsEngines(
      {.node_version = target.node_version, .node_installer_version = ""});
  return (fits ? 0 : 2) + (facts.deprecation.empty() ? 0 : 1);
}

class Offer {
 public:
  Offer(const Packument& packument, const Target& target, const Accept& accept,
        const PackageManager& installer)
      : packument_(packument), target_(target), accept_(accept), installer_(installer) {}

  bool TakesLowest() const { return installer_.resolution == "lowest"; }
  bool IsInTime(const Packument::Entry& entry) const {
    return installer_.before == 0 || entry.published.value_or(0) <= installer_.before;
  }
  /// Whether a range's tagged release comes before higher ones.
  bool PrefersTagged(const ReleaseFacts& facts) const {
    if (TakesLowest() || installer_.name == "berry") return false;
    return installer_.name == "pnpm" || RankOf(facts, target_, installer_) == 0;
  }

  Result<bool> Make(ReleaseFacts facts) {
    const std::optional<Version> version = Version::Parse(facts.manifest.version);
    if (!version || (first_ && *version >= *first_ && !TakesLowest())) return false;
    if (!first_) first_ = version;
    return accept_(std::move(facts));
  }

  /// Records are parsed only as far as needed, since the first nearly always wins.
  Result<bool> MakeInRankOrder(const Range& range, bool may_want_prereleases) {
    std::vector<std::pair<Version, Packument::Entry>> matching;
    std::vector<Version> versions;
    const auto is_wanted = [&](std::string_view text) {
      // The longest listings are mostly nightly builds, which need not even be parsed.
      if (!may_want_prereleases && Contains(Cut(text, "+").first, "-")) return false;
      std::optional<Version> version = Version::Parse(text);
      if (!version || !range.Includes(*version)) return false;
      versions.push_back(*std::move(version));
      return true;
    };
    const std::vector<Packument::Entry> listed = packument_.Entries(is_wanted);
    matching.reserve(listed.size());
    for (std::size_t i = 0; i < listed.size(); ++i) {
      if (IsInTime(listed[i])) matching.emplace_back(std::move(versions[i]), listed[i]);
    }
    std::ranges::sort(matching, std::greater(),
                      [](const auto& each) -> auto& { return each.first; });
    if (TakesLowest()) std::ranges::reverse(matching);

    std::array<std::vector<Packument::Entry>, 4> by_rank;
    for (const auto& [version, entry] : matching) {
      Result<ReleaseFacts> facts = FactsOf(entry);
      if (!facts) continue;
      if (const std::size_t rank = RankOf(*facts, target_, installer_); rank > 0) {
        by_rank[rank].push_back(entry);
      } else if (TRY(Make(*std::move(facts)))) {
        return true;
      }
    }
    for (const std::vector<Packument::Entry>& entries : by_rank) {
      for (const Packument::Entry& entry : entries) {
        if (TRY(Make(TRY(FactsOf(entry))))) return true;
      }
    }
    return false;
  }

 private:
  const Packument& packument_;
  const Target& target_;
  const Accept& accept_;
  const PackageManager& installer_;
  std::optional<Version> first_;
};

}  // namespace

Result<bool> OfferVersions(const Packument& packument, const Spec& spec, const Target& target,
                           const Accept& accept, const PackageManager& installer) {
  Offer offer(packument, target, accept, installer);
  if (spec.kind == Spec::Kind::kVersion) {
    const auto entry = packument.Find(Version::Parse(spec.selector)->ToString());
    if (!entry) return false;
    return offer.Make(TRY(FactsOf(*entry)));
  }

  const bool is_tag = spec.kind == Spec::Kind::kTag;
  const auto tagged = packument.Find(packument.Tags()[is_tag ? spec.selector : installer.tag]);
  const std::optional<Version> tagged_version = Version::Parse(tagged ? tagged->version : "");
  if (is_tag && !tagged_version) return false;
  const std::string selector = is_tag ? "<=" + tagged_version->ToString() : spec.selector;
  const std::optional<Range> range = Range::Parse(selector);
  // "*" takes the latest tag even if that is a prerelease.
  if (tagged_version && offer.IsInTime(*tagged) &&
      (spec.TakesAnyVersion() || range->Includes(*tagged_version))) {
    ReleaseFacts facts = TRY(FactsOf(*tagged));
    if ((is_tag || offer.PrefersTagged(facts)) && TRY(offer.Make(std::move(facts)))) return true;
  }
  // Only a range that names a prerelease can include one.
  const bool is_numeric = selector.find_first_not_of("0123456789.^~<>=| ") == std::string::npos;
  return offer.MakeInRankOrder(*range, !is_numeric);
}

}  // namespace tidegate::npm
