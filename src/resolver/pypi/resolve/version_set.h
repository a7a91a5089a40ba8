#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace tidegate::pypi::resolving {

/// What may become of one package: any of its listed versions, by position, or that it is left out.
/// Counting "left out" as a member turns PubGrub's positive and negative terms into plain sets.
/// Sets that meet in an operation must be of the same package.
class VersionSet {
 public:
  static VersionSet None(std::size_t version_count) { return VersionSet(version_count); }
  static VersionSet Only(std::size_t version_count, std::size_t position);
  /// Every version, but not "left out".
  static VersionSet AnyVersion(std::size_t version_count);

  void Insert(std::size_t position) { InsertRun(position, position + 1); }
  void InsertRun(std::size_t begin, std::size_t end);

  std::size_t version_count() const { return version_count_; }
  bool Has(std::size_t position) const;
  bool MayBeLeftOut() const { return Has(version_count_); }
  /// The first version at or after `position`.
  std::optional<std::size_t> First(std::size_t position = 0) const;
  bool IsEmpty() const;
  bool IsSubsetOf(const VersionSet& other) const;
  bool Overlaps(const VersionSet& other) const;

  VersionSet operator~() const;
  VersionSet& operator&=(const VersionSet& other);
  VersionSet& operator|=(const VersionSet& other);
  friend VersionSet operator&(VersionSet left, const VersionSet& right) {
    left &= right;
    return left;
  }

 private:
  static constexpr std::size_t kWordBits = 64;

  explicit VersionSet(std::size_t version_count)
      : version_count_(version_count), words_(version_count / kWordBits + 1) {}

  std::size_t version_count_;
  /// The bit after the last version is "left out". Those after it are zero.
  std::vector<std::uint64_t> words_;
};

}  // namespace tidegate::pypi::resolving
