#pragma once

// What this home knows of one package. Nothing here reaches the network.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "gate/pattern_list.h"
#include "imagebuild/oci_image.h"
#include "pipeline/context.h"
#include "trustgraph/graph.h"

namespace tidegate {

/// Each takes an image's whole graph to describe.
inline constexpr std::size_t kMostImagesConsulted = 10;

struct PackageQuery {
  /// One package, with any versions that a deny entry may give, such as "deb:openssl<3".
  static Result<PackageQuery> Parse(std::string_view text);
  /// A key about the name covers every version.
  bool Covers(const ReviewKey& key) const;

  PackageId package;
  ReleasePattern pattern;
};

struct Holder {
  /// Such as "deb:liblzma5@5.8.1-1", each once.
  std::vector<std::string> Specs() const;

  ImageRecord record;
  std::vector<ImagePackage> releases;
};

struct Holders {
  /// Newest first.
  std::vector<Holder> images;
  /// These may hold it too.
  std::vector<Digest> unreadable;
};

/// Finds just what the pattern would deny.
Result<Holders> FindHolders(const Store& store, const ReleasePattern& pattern);

/// The archives in the newest images, then the others that `waiting` is about. They have no edges.
Result<std::vector<trust::Package>> DescribeReleases(Context& context, const PackageQuery& query,
                                                     const std::vector<WaitingReview>& waiting);

}  // namespace tidegate
