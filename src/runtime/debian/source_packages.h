#pragma once

// Advisories, and so deny entries, name Debian's source packages: xz-utils, not its liblzma5.

#include <map>
#include <vector>

#include "imagebuild/oci_image.h"
#include "pipeline/context.h"
#include "registry-mirror/debian/package_record.h"

namespace tidegate {

/// What some Debian packages were built from.
class SourcePackages {
 public:
  SourcePackages() = default;
  explicit SourcePackages(const std::vector<debian::PackageRecord>& records);
  /// From dpkg's files in a base image's layer, which is read only once.
  static Result<SourcePackages> InBaseLayer(const Store& store, const Digest& layer);
  /// Fails for an image from tidegate 0.1, whose evidence lacks them, unless this home can tell.
  static Result<SourcePackages> OfImage(const Store& store, JsonView evidence, const Image& image);

  /// A release that is its own source is given back.
  const Release& Of(const Release& binary) const;

  /// For the member "debian_sources" of an image's evidence.
  Json ToJson() const;

 private:
  static Result<SourcePackages> FromJson(JsonView json);
  static Result<SourcePackages> InRememberedIndexes(const Store& store, const Image& image);
  /// `field` is the package's Source field.
  void Add(const Release& binary, std::string_view field);

  std::map<PackageId, Release> sources_;
};

}  // namespace tidegate
