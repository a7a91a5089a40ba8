#include "workflow/lookup/package_lookup.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/text.h"
#include "workflow/stored_image.h"
#include "workflow/surveys.h"
#include "workflow/trust/annotations.h"
#include "workflow/trust/trust.h"

namespace tidegate {
namespace {

/// Versions, each with an archive's hash.
using Archives = std::set<std::pair<std::string, std::string>>;

Result<std::vector<trust::Package>> DescribeHeld(Context& context, const PackageQuery& query,
                                                 Archives& described) {
  std::vector<trust::Package> releases;
  std::size_t consulted = 0;
  const Holders holders = TRY(FindHolders(context.store, query));
  for (const Holder& holder : holders.images) {
    std::set<Subject> fresh;
    for (const auto& [release, integrity] : holder.releases) {
      if (described.emplace(release.version, integrity).second) fresh.insert(release);
    }
    if (fresh.empty()) continue;
    trust::Graph graph = TRY(GraphOfImage(context, holder.record.digest.ToString()));
    for (trust::Package& package : graph.packages) {
      package.dependencies.clear();
      if (fresh.contains(package.subject)) releases.push_back(std::move(package));
    }
    if (++consulted == kMostImagesConsulted) break;
  }
  return releases;
}

}  // namespace

Result<PackageQuery> PackageQuery::Parse(std::string_view text) {
  constexpr const char* kForm = "name it as in npm:express, pypi:numpy@2.1.0 or deb:openssl";
  const auto [prefix, rest] = Cut(text, ":");
  const std::optional<Ecosystem> ecosystem = EcosystemNamed(prefix);
  if (!ecosystem) return Error(Code::kBadInput, "'{:.250}' names no ecosystem", text).Hint(kForm);
  const std::string_view name = rest.substr(0, rest.find('@', 1));
  const PackageId package = TRY(PackageId::Parse(*ecosystem, name).As(Code::kBadInput).Hint(kForm));
  return PackageQuery{package, std::string(Cut(rest.substr(name.size()), "@").second)};
}

bool PackageQuery::Covers(const ReviewKey& key) const {
  return key.ecosystem == NameOf(package.ecosystem()) && key.name == package.name() &&
         (version.empty() || key.version.empty() || key.version == version);
}

Result<Holders> FindHolders(const Store& store, const PackageQuery& query) {
  Holders holders;
  for (ImageRecord& record : TRY(store.images().List())) {
    Result<Image> image = LoadImage(store, record.digest);
    if (!image) {
      holders.unreadable.push_back(record.digest);
      continue;
    }
    std::vector<ImagePackage>& releases = image->contents.packages;
    std::erase_if(releases, [&](const ImagePackage& each) {
      return each.release.package != query.package ||
             (!query.version.empty() && each.release.version != query.version);
    });
    if (!releases.empty()) holders.images.push_back({std::move(record), std::move(releases)});
  }
  return holders;
}

Result<std::vector<trust::Package>> DescribeReleases(Context& context, const PackageQuery& query,
                                                     const std::vector<WaitingReview>& waiting) {
  Archives described;
  std::vector<trust::Package> releases = TRY(DescribeHeld(context, query, described));
  for (const WaitingReview& review : waiting) {
    const ReviewKey& key = review.key;
    // A review has a hash of all of a Python release's files, and an image that of one.
    const bool is_held =
        query.package.ecosystem() == Ecosystem::kPypi &&
        std::ranges::count(described, key.version, &Archives::value_type::first) > 0;
    if (key.version.empty() || is_held || !described.emplace(key.version, key.integrity).second)
      continue;
    trust::Package package(Release{query.package, key.version});
    package.integrity = key.integrity;
    for (const auto& [integrity, survey] : TRY(FindSurveys(context.store, {key.integrity})))
      trust::AddSurvey(survey, package);
    releases.push_back(std::move(package));
  }
  return releases;
}

}  // namespace tidegate
