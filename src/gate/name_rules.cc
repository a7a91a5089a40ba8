// The gate's rules about a name, whatever its version.

#include "gate/gate.h"
#include "gate/names/bad_names.h"

namespace tidegate {
namespace {

/// Longer than models have been inventing names for others to register.
constexpr std::int64_t kEstablishedSeconds = 3 * 365 * kSecondsPerDay;

bool HasTrackRecord(const Candidate& candidate, Timestamp now) {
  const Timestamp since = candidate.registry ? candidate.registry->maintained_since : 0;
  return since != 0 && now - since >= kEstablishedSeconds;
}

}  // namespace

const KnownNames& Gate::Names() const {
  std::call_once(known_->names_made, [&] {
    // Without a feed's names, fewer are familiar: a failure here can only make the gate stricter.
    KnownNames::Extra extra{.allowlisted = policy_.allowlist.Names()};
    for (const Ecosystem ecosystem : RegistryEcosystems()) {
      if (!feeds()) continue;
      if (auto names = feeds()->PopularNames(ecosystem))
        extra.popular[ecosystem] = *std::move(names);
    }
    known_->names.emplace(std::move(extra));
  });
  return *known_->names;
}

void Gate::CheckListedNames(const PackageId& package, Findings& findings) const {
  if (IsExempt(package) || package.ecosystem().traits().is_system) return;
  std::vector<ListedName> listings;
  if (std::optional<ListedName> built_in = FindBuiltInBadName(package)) {
    listings.push_back(*std::move(built_in));
  } else if (feeds()) {
    Result<std::vector<ListedName>> fed = feeds()->ListingsOf(package);
    if (!fed) {
      findings.push_back(Draft(Rule::kCouldNotCheck, fed.error().message(), fed.error().hint()));
      return;
    }
    listings = *std::move(fed);
  }
  for (const ListedName& listed : listings) {
    Finding finding =
        Draft(listed.kind == ListedName::Kind::kTypo ? Rule::kKnownTypo : Rule::kHallucinated,
              listed.reason,
              listed.suggestion.empty()
                  ? "do not install it; look for the right name in the project's own documentation"
                  : fmt::format("install {} instead", listed.suggestion));
    finding.suggestion = listed.suggestion;
    findings.push_back(std::move(finding));
  }
}

Finding Gate::DescribeLookalike(Ecosystem ecosystem, const Lookalike& lookalike) const {
  // A name can be much downloaded and still be the wrong one, as sklearn is.
  const std::optional<ListedName> listed = FindBuiltInBadName(lookalike.intended);
  std::string intended =
      listed && !listed->suggestion.empty() ? listed->suggestion : lookalike.intended.name();
  if (lookalike.intended.ecosystem() != ecosystem) {
    intended = fmt::format("{}:{}", NameOf(lookalike.intended.ecosystem()), intended);
  }
  Finding finding =
      Draft(Rule::kLookalike, fmt::format("the name imitates {}: {}", intended, lookalike.reason),
            fmt::format("if you meant {0}, ask for {0}", intended));
  finding.suggestion = intended;
  return finding;
}

bool Gate::IsEstablished(const Candidate& candidate) const {
  const PackageId& package = candidate.release.package;
  if (HasTrackRecord(candidate, now()) || Names().HasEstablishedScope(package)) return true;
  // The allow list makes a name familiar too.
  return policy_.allowlist.Covers({package}) ? IsWellKnown(package)
                                             : Names().IsEstablished(package);
}

void Gate::CheckFamiliarity(const Candidate& candidate, Findings& findings) const {
  const PackageId& package = candidate.release.package;
  if (IsExempt(package) || package.ecosystem().traits().is_system) return;
  if (candidate.registry && candidate.registry->absent_at != 0) {
    findings.push_back(Draft(
        Rule::kAppearedLater,
        fmt::format("the name did not exist when it was asked for at {}, and does now; attackers "
                    "register the names that models invent",
                    FormatTimestamp(candidate.registry->absent_at))));
  }
  if (Names().IsEstablished(package)) return;
  const bool has_track_record = HasTrackRecord(candidate, now());
  // Age leaves a name obscure beside what it imitates, so it does not excuse a misspelling.
  if (const auto lookalike = Names().FindLookalike(package);
      lookalike && !(has_track_record && lookalike->is_faint)) {
    findings.push_back(DescribeLookalike(package.ecosystem(), *lookalike));
  }
  // A model can invent a name in any scope, so that counts only once the registry has the name.
  const bool has_known_owner = candidate.registry && Names().HasEstablishedScope(package);
  if (!candidate.is_vouched_for && !has_track_record && !has_known_owner) {
    findings.push_back(
        Draft(Rule::kUnfamiliar,
              "it is not popular, nobody has approved it, and no allowed release depends on it",
              "use a well-known package if one does the job"));
  }
}

std::vector<Finding> Gate::JudgeInvalidName(Ecosystem ecosystem, const std::string& name) const {
  Findings findings = {
      Draft(Rule::kInvalidName,
            fmt::format("'{:.250}' is not a valid {} package name", name, NameOf(ecosystem)),
            "check its spelling, and that it holds no letter from another alphabet")};
  if (const auto lookalike = Names().FindLookalike(ecosystem, name)) {
    findings.push_back(DescribeLookalike(ecosystem, *lookalike));
    findings.front().suggestion = findings.back().suggestion;
  }
  return findings;
}

}  // namespace tidegate
