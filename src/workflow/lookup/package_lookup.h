#pragma once

// What this home knows of one package. Nothing here reaches the network.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "imagebuild/oci_image.h"
#include "trustgraph/graph.h"
#include "workflow/context.h"

namespace tidegate {

/// Each takes an image's whole graph to describe.
inline constexpr std::size_t kMostImagesConsulted = 10;

struct PackageQuery {
  /// "npm:NAME", or "npm:NAME@VERSION" with an exact version; likewise "pypi:" and "deb:".
  static Result<PackageQuery> Parse(std::string_view text);
  /// A key about the name covers every version.
  bool Covers(const ReviewKey& key) const;

  PackageId package;
  /// Empty for any.
  std::string version;
};

struct Holder {
  ImageRecord record;
  std::vector<ImagePackage> releases;
};

struct Holders {
  /// Newest first.
  std::vector<Holder> images;
  /// These may hold it too.
  std::vector<Digest> unreadable;
};

Result<Holders> FindHolders(const Store& store, const PackageQuery& query);

/// The archives in the newest images, then the others that `waiting` is about. They have no edges.
Result<std::vector<trust::Package>> DescribeReleases(Context& context, const PackageQuery& query,
                                                     const std::vector<WaitingReview>& waiting);

}  // namespace tidegate
