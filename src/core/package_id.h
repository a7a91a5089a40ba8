#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "core/ecosystem.h"

namespace tidegate {

/// A name that is valid in its ecosystem, in its one normal spelling. It is safe as it stands in a
/// URL's path and as a folder name.
class PackageId {
 public:
  static Result<PackageId> Parse(Ecosystem ecosystem, std::string_view name);

  Ecosystem ecosystem() const { return ecosystem_; }
  const std::string& name() const { return name_; }
  /// "ecosystem:name".
  std::string ToString() const;
  auto operator<=>(const PackageId&) const = default;

 private:
  PackageId(Ecosystem ecosystem, std::string name)
      : ecosystem_(ecosystem), name_(std::move(name)) {}

  Ecosystem ecosystem_;
  std::string name_;
};

/// One version of a package.
struct Release {
  PackageId package;
  std::string version;

  /// "express@4.21.2".
  std::string ToString() const { return package.name() + "@" + version; }
  auto operator<=>(const Release&) const = default;
};

}  // namespace tidegate
