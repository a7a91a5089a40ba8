#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/timestamp.h"

namespace tidegate {

/// A release with which a later one is compared, as its registry lists it.
struct EarlierRelease {
  static constexpr std::size_t kAnyScripts = 3;

  std::string version;
  /// Whether the two share a major version, or below 1.0 a minor one, so that ranges lead from this
  /// one to the later one unasked.
  bool is_compatible = false;
  /// kAnyScripts if the registry says only that there are some.
  std::size_t script_count = 0;
  bool has_provenance = false;
  /// Whether it is published for certain platforms, as native code is.
  bool is_for_platform = false;
};

/// Chooses the releases with which one is compared: the highest lower one that was published no
/// later, and, if that was under a week old by then, the last that was not. Without the second,
/// publishing a change twice would hide it.
class Lineage {
 public:
  static constexpr std::int64_t kBurstSeconds = 7 * kSecondsPerDay;
  static constexpr std::size_t kMostOffers = 500;

  /// Zero, here and below, is an unknown date.
  explicit Lineage(Timestamp published) : published_(published) {}

  /// Takes the lower releases, highest first and without prereleases. Returns whether to go on.
  bool Offer(std::size_t id, Timestamp published, bool is_compatible);
  /// The ids of none, one or two, nearest first.
  const std::vector<std::size_t>& chosen() const { return chosen_; }

 private:
  Timestamp published_;
  std::vector<std::size_t> chosen_;
  bool last_is_compatible_ = false;
  std::size_t offers_ = 0;
};

/// Tells a package that has been looked after from a name that was only taken.
class TrackRecord {
 public:
  /// Takes its releases' dates, oldest first. Returns whether to go on.
  bool Offer(std::optional<Timestamp> published);
  /// The date of its first release that came three months or more after the very first; else zero.
  Timestamp maintained_since() const { return maintained_since_; }

 private:
  std::optional<Timestamp> first_;
  Timestamp maintained_since_ = 0;
};

}  // namespace tidegate
