#pragma once

// A registry's document about a package, boiled down for the cache.
//
// Packuments run to tens of megabytes, and a command needs one or two releases from each. So each
// is parsed once, when it arrives, into an index of versions followed by one short JSON record
// each. Reading it back touches the index and the records asked for, and nothing else:
//
//   tidegate-packument-3 TAB index bytes TAB record bytes TAB etag TAB dist-tags, and then TAB
//     and a name for each maintainer, LF
//   version TAB published, or 0 TAB the offset and size of its record, then of its Publishing LF
//     (one line a version)
//   the records, end to end, then each Publishing

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/content.h"
#include "core/integrity.h"
#include "core/npm/manifest.h"
#include "core/timestamp.h"

namespace tidegate::npm {

/// What the registry says of one release. Whatever it leaves out is unknown.
struct ReleaseFacts {
  Manifest manifest;
  std::optional<Integrity> integrity;
  std::string tarball_url;
  std::optional<Timestamp> published;
  /// The publisher's words; empty if it is not deprecated.
  std::string deprecation;
  std::string license;
  /// The fields that were kept, as the registry wrote them.
  JsonDocument record;
  /// For Publishing::Read(), which few callers need.
  std::string publishing;
};

class Packument {
 public:
  struct Entry {
    std::string_view version;
    std::optional<Timestamp> published;
    std::string_view record;
    std::string_view publishing;
  };

  /// One malformed version does not spoil the others.
  static Result<Packument> FromRegistry(std::string json, std::string_view etag);
  /// Nothing if the bytes are not a whole cache file of this format.
  static std::optional<Packument> FromCache(SharedBytes bytes);

  /// What to cache.
  std::string_view bytes() const { return bytes_.view(); }
  std::string_view etag() const { return etag_; }
  std::map<std::string, std::string> Tags() const;
  /// Those who can publish it now. Empty if the registry does not say.
  std::vector<std::string> Maintainers() const;
  /// In the registry's order. The views live as long as this object.
  std::vector<Entry> Entries(
      const std::function<bool(std::string_view version)>& is_wanted = {}) const;
  std::optional<Entry> Find(std::string_view version) const;
  /// As TrackRecord has it.
  Timestamp MaintainedSince() const;

 private:
  Packument() = default;

  SharedBytes bytes_;
  std::string_view etag_;
  std::string_view tags_;
  std::string_view maintainers_;
  std::string_view index_;
  std::string_view records_;
};

Result<ReleaseFacts> FactsOf(const Packument::Entry& entry);

}  // namespace tidegate::npm
