#include "workflow/package_lookup.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/text.h"
#include "ecosystems/plugin.h"
#include "runtime/debian/source_packages.h"
#include "workflow/graph.h"
#include "workflow/stored_image.h"

namespace tidegate {
namespace {

/// Versions, each with an archive's hash.
using Archives = std::set<std::pair<std::string, std::string>>;

Result<std::vector<trust::Package>> DescribeHeld(Context& context, const PackageQuery& query,
                                                 Archives& described) {
  std::vector<trust::Package> releases;
  std::size_t consulted = 0;
  const Holders holders = TRY(FindHolders(context.store, query.pattern));
  for (const Holder& holder : holders.images) {
    std::set<Subject> fresh;
    for (const auto& [release, integrity] : holder.releases) {
      // Another spelling, or another package from that Debian source, is not this one.
      if (release.package != query.package) continue;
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

Result<SourcePackages> SourcesIn(const Store& store, const ImageRecord& record,
                                 const Image& image) {
  const JsonDocument evidence = TRY(JsonDocument::Parse(record.evidence));
  return SourcePackages::OfImage(store, evidence.root(), image);
}

}  // namespace

Result<PackageQuery> PackageQuery::Parse(std::string_view text) {
  ReleasePattern pattern = TRY(ReleasePattern::Parse(text));
  if (const std::optional<PackageId> package = pattern.OnlyPackage())
    return PackageQuery{*package, std::move(pattern)};
  return Error(Code::kBadInput, "'{:.250}' does not name one package", text)
      .Hint(fmt::format("name it as in {}, or deb:openssl", ExampleSpecs()));
}

bool PackageQuery::Covers(const ReviewKey& key) const {
  const Result<PackageId> named = PackageId::Parse(package.ecosystem(), key.name);
  return key.ecosystem == NameOf(package.ecosystem()) && named &&
         (key.version.empty() ? pattern.Names(*named) : pattern.Covers({*named, key.version}));
}

std::vector<std::string> Holder::Specs() const {
  std::set<std::string> specs;
  for (const ImagePackage& each : releases) specs.insert(Subject(each.release).ToString());
  return {specs.begin(), specs.end()};
}

Result<Holders> FindHolders(const Store& store, const ReleasePattern& pattern) {
  Holders holders;
  for (ImageRecord& record : TRY(store.images().List())) {
    Result<Image> image = LoadImage(store, record.digest);
    if (!image) {
      holders.unreadable.push_back(record.digest);
      continue;
    }
    const Result<SourcePackages> sources = pattern.ecosystem().traits().is_system
                                               ? SourcesIn(store, record, *image)
                                               : SourcePackages();
    std::vector<ImagePackage>& releases = image->contents.packages;
    std::erase_if(releases, [&](const ImagePackage& each) {
      return !pattern.Covers(each.release) &&
             (!sources || !pattern.Covers(sources->Of(each.release)));
    });
    if (!releases.empty()) {
      holders.images.push_back({std::move(record), std::move(releases)});
    } else if (!sources) {
      holders.unreadable.push_back(record.digest);
    }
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
        query.package.ecosystem().traits().approval_covers_all_files &&
        std::ranges::count(described, key.version, &Archives::value_type::first) > 0;
    if (key.version.empty() || key.name != query.package.name() || is_held ||
        !described.emplace(key.version, key.integrity).second)
      continue;
    trust::Package package(Release{query.package, key.version});
    package.integrity = key.integrity;
    for (const auto& [integrity, facts] : TRY(context.facts.OfArchives({key.integrity})))
      AddArchiveFacts(facts, package);
    releases.push_back(std::move(package));
  }
  return releases;
}

}  // namespace tidegate
