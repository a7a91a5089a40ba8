#include "ecosystems/pypi/catalog.h"

#include <algorithm>
#include <ranges>

#include "ecosystems/pypi/first_use.h"
#include "runtime/toolchain.h"

namespace tidegate::pypi {
namespace {

bool ShareReleaseLine(const Version& a, const Version& b) {
  static const Version zero = *Version::Parse("0");
  return a.SharesPrefix(b, a.SharesPrefix(zero, 1) ? 2 : 1);
}

Timestamp UploadTimeOf(const IndexRelease& release) {
  const auto first = release.FindFile([](const FileRecord& /*file*/) { return true; });
  return first ? ParseTimestamp(first->uploaded).value_or(0) : 0;
}

bool IsPlatformWheel(std::string_view filename) {
  return filename.ends_with(".whl") && !filename.ends_with("-any.whl");
}

/// Any of the lockfile's hashes may be the file's: requirements files do not say which is whose.
std::optional<Integrity> AnyOf(const std::vector<Hash>& hashes) {
  std::string list;
  for (const Hash& hash : hashes) list += Integrity(hash).ToString() + " ";
  return Integrity::Parse(list);
}

/// Whether a lockfile has a hash that may be the file's. One that was made from an index has none
/// where that has none.
bool MayPin(const LockedPackage& lock, const IndexRelease& release) {
  return std::ranges::any_of(lock.hashes, [&](const Hash& hash) {
    return std::ranges::none_of(release.files(), [&](const IndexFile& other) {
      return other.sha256 && other.sha256->Accepts(hash);
    });
  });
}

/// None if neither the index nor the lockfile has a hash for it.
Result<std::vector<Pin>> PinsFor(const IndexRelease& release, const IndexFile& file,
                                 const LockedPackage* lock) {
  std::vector<Pin> pins;
  if (lock && (file.sha256 || MayPin(*lock, release))) {
    const std::optional<Integrity> locked = AnyOf(lock->hashes);
    if (!locked) {
      return Error(Code::kIntegrity, "the lockfile gives it no usable hash")
          .Hint("lock the project again, with hashes");
    }
    const bool is_narrowed = file.sha256 && locked->Accepts(file.sha256->hashes().front());
    pins.push_back({"the lockfile", is_narrowed ? *file.sha256 : *locked});
  }
  if (file.sha256) pins.push_back({"the index", *file.sha256});
  return pins;
}

/// An index names no people and signs nothing.
std::shared_ptr<const Publication> DescribePublication(const std::vector<IndexRelease>& listing,
                                                       const IndexRelease& release,
                                                       const IndexFile& file) {
  Lineage lineage(file.uploaded.value_or(0));
  for (std::size_t index = &release - listing.data() + 1; index < listing.size(); ++index) {
    const Version& version = listing[index].version();
    if (!version.IsPrerelease() && !lineage.Offer(index, UploadTimeOf(listing[index]),
                                                  ShareReleaseLine(version, release.version()))) {
      break;
    }
  }
  Publication publication{.has_provenance = file.has_provenance};
  // Projects often attest only their wheels, or only their source, so like is compared with like.
  const bool is_wheel = file.filename.ends_with(".whl");
  const auto is_attested_alike = [&](const FileRecord& other) {
    return !other.provenance.empty() && other.filename.ends_with(".whl") == is_wheel;
  };
  // A pure wheel is compared with a pure one, whatever else was published beside that.
  const auto is_native_alike = [&](const FileRecord& other) {
    return IsPlatformWheel(file.filename) && IsPlatformWheel(other.filename);
  };
  for (const std::size_t index : lineage.chosen()) {
    const IndexRelease& earlier = listing[index];
    publication.earlier.push_back(
        {.version = earlier.version().ToString(),
         .is_compatible = ShareReleaseLine(earlier.version(), release.version()),
         .has_provenance = earlier.FindFile(is_attested_alike).has_value(),
         .is_for_platform = earlier.FindFile(is_native_alike).has_value()});
  }
  return std::make_shared<const Publication>(std::move(publication));
}

}  // namespace

IndexClient IndexClientOf(Context& context) {
  return {context.http, context.listings()};
}

bool NeedsLicenses(const Policy& policy) {
  return !policy.licenses.allow.empty() || !policy.licenses.deny.empty();
}

Result<Candidate> DescribeFile(Context& context, const ClearedName& name,
                               const std::vector<IndexRelease>& listing,
                               const IndexRelease& release, const std::string& fingerprint,
                               const IndexFile& file) {
  Candidate candidate{.release = {name.package(), release.version().ToString()},
                      .integrity = fingerprint,
                      .archive = file.sha256 ? file.sha256->ToString() : "",
                      .file = file.filename};
  // The file's own date: one can be added to an old release at any time.
  RegistryFacts facts = TRY(context.RecallFacts(candidate.release, file.uploaded, [&] {
    std::vector<std::string> versions;
    versions.reserve(listing.size());
    for (const IndexRelease& each : listing) versions.push_back(each.version().ToString());
    return versions;
  }));
  facts.lacks_hash = facts.is_pinned_on_first_use = !file.sha256;
  if (!file.sha256) {
    if (const std::optional<Pin> pin = TRY(RecallFirstUse(context, name.package(), file)))
      candidate.archive = pin->integrity.ToString();
  }
  TrackRecord record;
  for (const IndexRelease& each : std::views::reverse(listing)) {
    const auto first = each.FindFile([](const FileRecord& /*any*/) { return true; });
    if (first && !record.Offer(ParseTimestamp(first->uploaded))) break;
  }
  facts.maintained_since = record.maintained_since();
  if (file.yanked) facts.yank = file.yanked->empty() ? "no reason given" : *file.yanked;
  if (NeedsLicenses(context.policy)) {
    const Upstream index = TRY(context.UpstreamFor(name));
    facts.license = TRY(IndexClientOf(context).GetLicense(index, release));
  }
  facts.publication = DescribePublication(listing, release, file);
  candidate.registry = std::move(facts);
  return candidate;
}

Result<Releases> ReadListing(Context& context, const ClearedName& name,
                             std::int64_t max_age_seconds, const Suffices<Releases>& suffices) {
  const Upstream index = TRY(context.UpstreamFor(name));
  return ReadOrRecall(
      context, name.package(), max_age_seconds, suffices, [&](std::int64_t age_seconds) {
        return IndexClientOf(context).GetReleases(index, name.package(), age_seconds);
      });
}

Catalog::Catalog(Context& context, const Target& target, const Toolchain* toolchain)
    : context_(context), toolchain_(toolchain), client_(IndexClientOf(context)), files_(target) {}

Result<ClearedName> Catalog::Cleared(const PackageId& package) const {
  return names_.Get(package, [&]() -> Result<ClearedName> {
    if (const Judged<ClearedName> name = context_.admission.ClearListed({package})) return *name;
    return Error(Code::kUnavailable, "the gate refuses {}", package.name());
  });
}

IndexedRelease SoleRelease::Indexed() const {
  const IndexRelease& listed = listing->front();
  return {candidate,
          &listed,
          &listed.files().front(),
          {{"its source", Integrity::Parse(candidate.archive).value()}}};
}

void Catalog::Substitute(SoleRelease release) {
  const PackageId package = release.candidate.release.package;
  substitutes_.emplace(package, std::move(release));
}

const SoleRelease* Catalog::SubstituteFor(const PackageId& package) const {
  const auto found = substitutes_.find(package);
  return found == substitutes_.end() ? nullptr : &found->second;
}

void Catalog::Refresh(std::set<PackageId> packages, bool all) {
  refreshed_ = std::move(packages);
  refreshes_all_ = all;
}

void Catalog::RefreshAllBut(std::set<PackageId> packages) {
  spared_ = std::move(packages);
  refreshes_all_ = true;
}

const Result<std::vector<IndexRelease>>& Catalog::List(const PackageId& package,
                                                       std::int64_t max_age_seconds) {
  if (const SoleRelease* sole = SubstituteFor(package)) return sole->listing;
  if ((refreshes_all_ && !spared_.contains(package)) || refreshed_.contains(package))
    max_age_seconds = 0;
  return listings_.Get({package, max_age_seconds}, [&]() -> Result<std::vector<IndexRelease>> {
    auto releases = client_.GetReleases(TRY(context_.UpstreamFor(TRY(Cleared(package)))), package,
                                        max_age_seconds);
    if (releases.FailedWith(Code::kNotFound)) TRY(context_.RememberAbsence(package));
    return releases;
  });
}

const Result<std::vector<IndexRelease>>& Catalog::List(const PackageId& package) {
  return List(package, context_.policy.ListingMaxAgeSeconds());
}

Result<IndexedRelease> Catalog::LookUpIn(const Result<std::vector<IndexRelease>>& listing,
                                         const PackageId& package, const Version& version,
                                         const LockedPackage* lock) {
  if (!listing) return listing.error();
  const auto release =
      std::ranges::lower_bound(*listing, version, std::greater(), &IndexRelease::version);
  if (release == listing->end() || release->version() != version) {
    return Error(Code::kNotFound, "the approved index has no version {} of {}", version.ToString(),
                 package.name());
  }
  const IndexFile* file = TRY(files_.Pinned(*release, lock ? *lock : LockedPackage()));
  std::vector<Pin> pins = TRY(PinsFor(*release, *file, lock));
  Candidate candidate = TRY(DescribeFile(context_, TRY(Cleared(package)), *listing, *release,
                                         release->Fingerprint(), *file));
  candidate.registry->is_pinned_on_first_use = pins.empty();
  if (pins.empty()) pins = TRY(PinsOfFirstUse(candidate, *file));
  if (!pins.empty()) candidate.archive = pins.back().integrity.ToString();
  return IndexedRelease{std::move(candidate), &*release, file, std::move(pins)};
}

Result<std::vector<Pin>> Catalog::PinsOfFirstUse(const Candidate& candidate,
                                                 const IndexFile& file) {
  if (toolchain_ != nullptr) {
    if (const std::optional<Integrity> locked = TRY(toolchain_->LockedHashOf(file.filename)))
      return std::vector<Pin>{{"tidegate.lock", *locked}};
  }
  const Judged<AdmittedRelease> admitted = context_.admission.Admit(candidate);
  if (!admitted) return std::vector<Pin>();
  return std::vector{TRY(PinOnFirstUse(context_, *admitted, file))};
}

Status Catalog::PinOnceAdmitted(const AdmittedRelease& admitted, IndexedRelease& release) {
  release.pins = {TRY(PinOnFirstUse(context_, admitted, *release.file))};
  release.candidate.archive = release.pins.back().integrity.ToString();
  return Ok{};
}

Result<IndexedRelease> Catalog::LookUp(const PackageId& package, const Version& version,
                                       const LockedPackage* lock) {
  if (const SoleRelease* sole = SubstituteFor(package)) {
    TRY(files_.Pinned(sole->listing->front(), {}));
    return sole->Indexed();
  }
  if (!lock) return LookUpIn(List(package), package, version, nullptr);
  const auto& cached = List(package, context_.policy.metadata_max_age_hours * kSecondsPerHour);
  Result<IndexedRelease> found = LookUpIn(cached, package, version, lock);
  if (found || !cached) return found;
  // The lockfile may be newer than the cached listing.
  return LookUpIn(List(package, 0), package, version, lock);
}

Result<CoreMetadata> Catalog::MetadataOf(const IndexedRelease& release) const {
  return client_.GetMetadata(TRY(context_.UpstreamFor(TRY(Cleared(release.release().package)))),
                             *release.file);
}

}  // namespace tidegate::pypi
