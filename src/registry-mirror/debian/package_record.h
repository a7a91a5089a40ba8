#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/digest.h"
#include "core/package_id.h"
#include "core/timestamp.h"

namespace tidegate::debian {

/// One paragraph of a Debian control file. It views the text, which must outlive it.
class Stanza {
 public:
  explicit Stanza(std::string_view text);

  /// A field's value with its continuation lines, trimmed. Empty if there is no such field.
  std::string_view operator[](std::string_view name) const;

 private:
  std::vector<std::pair<std::string_view, std::string_view>> fields_;
};

enum class Suite : std::uint8_t { kMain, kSecurity };

/// "trixie" or "trixie-security".
std::string_view CodenameOf(Suite suite);

/// Which index listed a package.
struct Listing {
  Suite suite = Suite::kMain;
  Timestamp index_date = 0;
};

/// What an index says about one .deb.
struct PackageRecord {
  /// Nothing if the stanza lacks a valid name, version, size, SHA-256 or file name.
  static std::optional<PackageRecord> FromIndex(std::string_view stanza, Listing listing);
  /// The record with its listing, as text with no empty line, and back again.
  std::string Serialize() const;
  static std::optional<PackageRecord> Deserialize(std::string_view text);

  const std::string& name() const { return release.package.name(); }

  Release release;
  Hash sha256;
  std::uint64_t size_bytes = 0;
  /// A clean path below the mirror.
  std::string filename;
  /// Pre-Depends and Depends together: they differ only in the order of installation.
  std::string depends;
  /// Nothing in a record that an earlier tidegate kept.
  std::optional<std::string> recommends;
  std::string provides;
  /// Its Source field: empty, a name, or a name with a version in brackets.
  std::string source;
  Listing listing;
};

bool IsValidVersion(std::string_view version);

}  // namespace tidegate::debian
