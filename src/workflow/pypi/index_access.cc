#include "workflow/pypi/index_access.h"

#include "workflow/sightings.h"
#include "workflow/verification/publications.h"

namespace tidegate::pypi {

IndexClient IndexClientOf(Context& context) {
  return {context.http, {context.store.metadata_cache(), context.store.staging()}};
}

bool NeedsLicenses(const Policy& policy) {
  return !policy.licenses.allow.empty() || !policy.licenses.deny.empty();
}

Result<Candidate> DescribeFile(Context& context, const PackageId& package,
                               const std::vector<IndexRelease>& listing,
                               const IndexRelease& release, const std::string& fingerprint,
                               const IndexFile& file) {
  Candidate candidate{.release = {package, release.version().ToString()}, .integrity = fingerprint};
  // The file's own date: one can be added to an old release at any time.
  RegistryFacts facts = TRY(RecallFacts(context, candidate.release, file.uploaded));
  if (file.yanked) facts.yank = file.yanked->empty() ? "no reason given" : *file.yanked;
  if (NeedsLicenses(context.policy)) {
    const Upstream index = TRY(context.UpstreamFor(package));
    facts.license = TRY(IndexClientOf(context).GetLicense(index, release));
  }
  facts.publication = DescribePublication(listing, release, file);
  candidate.registry = std::move(facts);
  return candidate;
}

}  // namespace tidegate::pypi
