#include "workflow/pypi/index_access.h"

#include <algorithm>

#include "registry-mirror/pypi/index.h"
#include "workflow/choice.h"
#include "workflow/sightings.h"

namespace tidegate::pypi {
namespace {

std::vector<IndexRelease> Matching(std::vector<IndexRelease> releases,
                                   const SpecifierSet& specifier) {
  std::erase_if(releases, [&](const IndexRelease& release) {
    return !specifier.Includes(release.version) || (release.Yanked() && !specifier.ExactVersion());
  });
  const auto is_prerelease = [](const IndexRelease& each) { return each.version.IsPrerelease(); };
  if (!specifier.NamesPrerelease() && !std::ranges::all_of(releases, is_prerelease)) {
    std::erase_if(releases, is_prerelease);
  }
  return releases;
}

}  // namespace

Result<ChosenRelease> ChooseRelease(Context& context, const PackageId& package,
                                    const SpecifierSet& specifier) {
  const Upstream index = TRY(context.UpstreamFor(package));
  const IndexClient client(context.http, {context.store.metadata_cache(), context.store.staging()});
  Result<std::vector<IndexRelease>> releases = client.GetReleases(index, package, 0);
  if (releases.FailedWith(Code::kNotFound)) TRY(RememberAbsence(context, package));

  // A licence costs one more request a release.
  const LicenseLists& licenses = context.policy.licenses;
  const bool needs_license = !licenses.allow.empty() || !licenses.deny.empty();
  PolicyChoice choice(context.gate);
  for (const IndexRelease& release : Matching(TRY(std::move(releases)), specifier)) {
    Candidate candidate{.release = {package, release.version.ToString()},
                        .integrity = release.Fingerprint()};
    candidate.registry = TRY(RecallFacts(context, candidate.release, release.Published()));
    if (const std::optional<std::string> reason = release.Yanked()) {
      candidate.registry->yank = reason->empty() ? "no reason given" : *reason;
    }
    if (needs_license) candidate.registry->license = TRY(client.GetLicense(index, release));
    if (choice.Offer(std::move(candidate))) break;
  }
  if (choice.empty()) {
    return Error(Code::kNotFound, "the approved index has no matching release of {}",
                 package.name());
  }
  return ChosenRelease{choice.chosen(), choice.Explain()};
}

}  // namespace tidegate::pypi
