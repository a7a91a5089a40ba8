#include "workflow/mirror/npm_offer.h"

#include <algorithm>

#include "core/npm/semver.h"
#include "core/parallel.h"
#include "verifier/npm/package_archive.h"
#include "verifier/surveying.h"
#include "workflow/mirror/upstreams.h"
#include "workflow/mirror/vouchers.h"
#include "workflow/verification/archive_check.h"
#include "workflow/verification/carried.h"

namespace tidegate::mirror {
namespace {

/// Newest first, without those that no client could choose.
Result<std::vector<npm::KnownRelease>> ReleasesIn(Context& context, const PackageId& package,
                                                  const npm::Packument& packument) {
  std::vector<std::pair<npm::Version, npm::Packument::Entry>> entries;
  for (const npm::Packument::Entry& entry : packument.Entries()) {
    if (auto version = npm::Version::Parse(entry.version)) entries.emplace_back(*version, entry);
  }
  std::ranges::stable_sort(entries, [](const auto& a, const auto& b) { return a.first > b.first; });
  // Each may have a signature to check, which is worth a thread in a long listing.
  constexpr std::size_t kReleasesForAThread = 100;
  std::vector<std::optional<Result<npm::KnownRelease>>> described(entries.size());
  ParallelFor(entries.size(), std::min(CoreCount(), 1 + (entries.size() / kReleasesForAThread)),
              [&](std::size_t i) {
                if (Result<npm::ReleaseFacts> facts = npm::FactsOf(entries[i].second)) {
                  described[i] =
                      npm::DescribeRelease(context, package, packument, *std::move(facts));
                }
              });
  std::vector<npm::KnownRelease> releases;
  for (auto& known : described) {
    if (known) releases.push_back(TRY(*std::move(known)));
  }
  if (!releases.empty()) return releases;
  return Error(Code::kNotFound, "the approved registry has no release of {}", package.name());
}

/// The newest that is no newer than `wanted`, and is a prerelease only if that is.
std::optional<std::string> StandInFor(const std::string& wanted,
                                      const std::vector<npm::KnownRelease>& allowed) {
  const std::optional<npm::Version> ceiling = npm::Version::Parse(wanted);
  if (!ceiling) return std::nullopt;
  for (const npm::KnownRelease& each : allowed) {
    const std::string& text = each.candidate.release.version;
    const npm::Version version = *npm::Version::Parse(text);
    if (version <= *ceiling && (version.prerelease.empty() || !ceiling->prerelease.empty())) {
      return text;
    }
  }
  return std::nullopt;
}

std::map<std::string, std::string> CorrectedTags(const npm::Packument& packument,
                                                 const std::vector<npm::KnownRelease>& allowed) {
  std::map<std::string, std::string> tags;
  for (const auto& [tag, wanted] : packument.Tags()) {
    if (const auto version = StandInFor(wanted, allowed)) tags[tag] = *version;
  }
  // Clients rely on there being one.
  const auto newest_final = std::ranges::find_if(allowed, [](const npm::KnownRelease& each) {
    return npm::Version::Parse(each.candidate.release.version)->prerelease.empty();
  });
  tags.emplace(
      "latest",
      (newest_final == allowed.end() ? allowed.front() : *newest_final).candidate.release.version);
  return tags;
}

Result<Payload> PayloadOf(const VerifiedArchive& archive, const Path& staging) {
  Payload payload{.size_bytes = archive.bytes().size()};
  if (payload.size_bytes <= kMostBytesInMemory) {
    payload.bytes = SharedBytes(std::string(archive.bytes()));
  } else {
    payload.file = std::make_shared<const UniqueFd>(TRY(CreateScratchFile(staging)));
    TRY(WriteAll(payload.file->get(), archive.bytes()));
  }
  return payload;
}

Result<CheckedArchive> CheckTarball(Context& context, const npm::KnownRelease& known) {
  const Release& release = known.candidate.release;
  const VerifiedArchive archive = TRY(
      npm::FetchArchive(context, release, known.facts, {{"the registry", *known.facts.integrity}}));
  const CoreSlot slot;
  Spool spool(context.store.staging());
  const npm::PackageArchive content = TRY(npm::PackageArchive::Inspect(archive, release, spool));
  CheckedArchive checked{.payload = TRY(PayloadOf(archive, context.store.staging())),
                         .survey = SurveyOf(content)};
  checked.carried = CarriedAmong(content.packages());
  return checked;
}

}  // namespace

std::optional<NpmOffer> OfferNpmPackage(Inquiry& inquiry, const PackageId& package) {
  Context& context = inquiry.context;
  if (!inquiry.MayLookUp({package})) return std::nullopt;
  const auto packument = ReadPackument(context, package, context.policy.ListingMaxAgeSeconds());
  if (!packument) return inquiry.Fail(package, packument.error());
  auto releases = ReleasesIn(context, package, *packument);
  if (!releases) return inquiry.Fail(package, releases.error());

  NpmOffer offer;
  Dependants dependants;
  const Candidate newest = releases->front().candidate;
  for (npm::KnownRelease& known : *releases) {
    const Release& release = known.candidate.release;
    std::vector<Finding> findings = context.gate.JudgeVersion(known.candidate);
    if (!known.facts.integrity) findings.push_back(context.gate.Explain(Unverifiable()));
    if (Blocks(WorstOf(findings))) {
      offer.withheld.push_back({release.version, GravestOf(findings)});
      continue;
    }
    if (MayVouch(findings)) {
      for (const PackageId& name : npm::PackagesNamedBy(known.facts.manifest)) {
        dependants.try_emplace(name, release);
      }
    }
    offer.allowed.push_back(std::move(known));
  }
  if (offer.allowed.empty()) {
    inquiry.Admits(newest);
    inquiry.Add(newest.release, {offer.withheld.front().finding});
    return std::nullopt;
  }
  // The rules about a name come out the same for each of its releases.
  if (!inquiry.Admits(offer.allowed.front().candidate)) return std::nullopt;
  if (const Status kept = RememberVouches(context, std::move(dependants)); !kept) {
    return inquiry.Fail(package, kept.error());
  }
  offer.tags = CorrectedTags(*packument, offer.allowed);
  return offer;
}

std::optional<npm::KnownRelease> OfferNpmRelease(Inquiry& inquiry, const Release& release) {
  if (!inquiry.MayLookUp(release)) return std::nullopt;
  Result<npm::KnownRelease> known = ReadNpmRelease(
      inquiry.context, release, inquiry.context.policy.metadata_max_age_hours * kSecondsPerHour);
  if (!known) return inquiry.Fail(release, known.error());
  if (!known->facts.integrity) return inquiry.Fail(release, Unverifiable());
  if (!inquiry.Admits(known->candidate) ||
      !inquiry.Vouch(release, npm::PackagesNamedBy(known->facts.manifest))) {
    return std::nullopt;
  }
  return *std::move(known);
}

std::optional<Payload> OfferNpmArchive(Inquiry& inquiry, CheckedArchives& archives,
                                       const Release& release) {
  const std::optional<npm::KnownRelease> known = OfferNpmRelease(inquiry, release);
  if (!known) return std::nullopt;
  const auto checked =
      archives.Get(fmt::format("npm {} {}", release.ToString(), known->candidate.integrity),
                   [&] { return KeptIfSound(CheckTarball(inquiry.context, *known)); });
  if (!*checked) return inquiry.Fail(release, checked->error());
  JudgeCarried(inquiry.context.gate, release, (*checked)->carried, inquiry.report);
  if (!inquiry.Add(release, JudgeNpmArchive(inquiry.context, known->candidate,
                                            known->facts.manifest, (*checked)->survey))) {
    return std::nullopt;
  }
  return (*checked)->payload;
}

}  // namespace tidegate::mirror
