#pragma once

#include "core/parallel.h"
#include "ecosystems/pypi/work.h"
#include "resolver/pypi/resolve/resolve.h"

namespace tidegate::pypi {

/// Earlier pins, which a resolution keeps if it can, and holds to their hashes.
using Pins = std::map<PackageId, LockedPackage>;

/// The approved indexes as the resolver sees them: through the gate, and fetched ahead of need. A
/// name that the gate denies is never requested, and no archive is fetched before it is allowed.
class GatedSource : public ReleaseSource {
 public:
  /// The references must outlive it. `vouched_for` is what allowed releases are known to need.
  GatedSource(Work& work, const Problem& problem, const Pins& pins, std::set<PackageId> vouched_for)
      : work_(work), problem_(problem), pins_(pins), vouched_for_(std::move(vouched_for)) {}

  void Expect(const Requirement& requirement) override;
  Result<std::vector<Offer>> List(const PackageId& package) override;
  Result<bool> Allows(const PackageId& package, const Version& version) override;
  Result<ReleaseNeeds> NeedsOf(const PackageId& package, const Version& version) override;

  const Result<IndexedRelease>& LookUp(const PackageId& package, const Version& version);
  /// Whether the report already says why this source failed.
  bool has_reported_failure() const { return has_reported_failure_; }

 private:
  Offer OfferOf(const PackageId& package, const IndexRelease& release) const;
  bool IsAcceptable(const IndexedRelease& release) const;
  void Queue(const Requirement& requirement, bool is_vouched_for);
  void LookAhead(const Requirement& requirement, bool is_vouched_for);
  const IndexedRelease* LikelyChoice(const Requirement& requirement);
  Judged<AdmittedRelease> Ask(const IndexedRelease& release, bool is_vouched_for) const;
  bool IsRefused(const Requirement& requirement);
  Error Reported(const Subject& subject, Error error);

  Work& work_;
  const Problem& problem_;
  const Pins& pins_;
  /// These two belong to the resolver's thread.
  std::set<PackageId> vouched_for_;
  bool has_reported_failure_ = false;

  OnceMap<std::pair<PackageId, Version>, Result<IndexedRelease>> releases_;
  OnceMap<Release, bool> refusals_;
  OnceMap<std::string, bool> queued_;
  OnceMap<PackageId, const IndexedRelease*> guesses_;
  /// Last, so that its threads end before the rest does.
  WorkQueue ahead_{kFetchThreads};
};

}  // namespace tidegate::pypi
