#include "workflow/withdrawals.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "core/npm/traits.h"
#include "core/parallel.h"
#include "core/text.h"
#include "core/timestamp.h"
#include "registry-mirror/npm/registry.h"
#include "workflow/pypi/index_access.h"

namespace tidegate {
namespace {

MetadataCache ListingsOf(const Context& context) {
  return {context.store.metadata_cache(), context.store.staging()};
}

/// Those of `versions` that the registry lacks. Code::kNotFound if it lacks the package.
Result<std::vector<std::string>> MissingVersions(Context& context, const PackageId& package,
                                                 std::vector<std::string> versions) {
  const Upstream registry = TRY(context.UpstreamFor(package));
  if (package.ecosystem() == npm::kEcosystem) {
    const npm::Packument packument =
        TRY(npm::RegistryClient(context.http, ListingsOf(context)).Refresh(registry, package));
    std::erase_if(versions,
                  [&](const auto& version) { return packument.Find(version).has_value(); });
    return versions;
  }
  const auto listing = TRY(pypi::IndexClientOf(context).GetReleases(registry, package, 0));
  std::erase_if(versions, [&](const std::string& text) {
    const std::optional<pypi::Version> version = pypi::Version::Parse(text);
    return !version || std::ranges::count(listing, *version, &pypi::IndexRelease::version) > 0;
  });
  return versions;
}

bool WasListedWithin(Context& context, const PackageId& package, std::int64_t max_age_seconds) {
  const Result<Upstream> registry = context.UpstreamFor(package);
  return registry && CachedDocument(context.http, ListingsOf(context), *registry,
                                    package.ecosystem(), package.name())
                         .Load(max_age_seconds)
                         .has_value();
}

}  // namespace

bool HasCachedListing(Context& context, const PackageId& package) {
  return WasListedWithin(context, package, kAnyAge);
}

std::set<Release> FindWithdrawn(Context& context, const std::set<Release>& releases,
                                Report& report) {
  if (context.http.offline()) return {};
  std::map<PackageId, std::vector<std::string>> versions;
  for (const Release& release : releases) {
    if (WorstOf(context.gate.Judge({.release = release, .is_vouched_for = true})) < Verdict::kError)
      versions[release.package].push_back(release.version);
  }
  const std::vector<std::pair<PackageId, std::vector<std::string>>> asked(versions.begin(),
                                                                          versions.end());
  // Past this the registry is down, and each further request would only wait for its retries.
  constexpr std::size_t kMostFailures = 8;
  std::mutex mutex;
  std::vector<Error> failures;
  std::set<Release> withdrawn;
  StepCounter counter(context.progress, "Asking for removed releases", asked.size());
  ParallelFor(asked.size(), kFetchThreads, [&](std::size_t i) {
    const auto& [package, wanted] = asked[i];
    counter.Tick();
    if (const std::scoped_lock lock(mutex); failures.size() >= kMostFailures) return;
    Result<std::vector<std::string>> missing = MissingVersions(context, package, wanted);
    if (missing.FailedWith(Code::kNotFound)) missing = wanted;
    const std::scoped_lock lock(mutex);
    if (!missing) return failures.push_back(missing.error());
    versions.erase(package);
    for (const std::string& version : *missing) withdrawn.insert({package, version});
  });
  if (failures.empty()) return withdrawn;
  const std::string problem =
      fmt::format("could not ask whether the registry still has {}: {}",
                  Count(versions.size(), "package"), failures.front().message());
  const std::int64_t max_age_seconds = context.policy.metadata_max_age_hours * kSecondsPerHour;
  if (std::ranges::all_of(versions, [&](const auto& unanswered) {
        return WasListedWithin(context, unanswered.first, max_age_seconds);
      })) {
    report.Note("Warning: " + problem);
  } else {
    report.Fail(
        Error(Code::kUnavailable, "{}", problem)
            .Hint("try again once it answers; on a machine with no network, add --offline"));
  }
  return withdrawn;
}

}  // namespace tidegate
