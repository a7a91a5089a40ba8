#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/file.h"
#include "registry-mirror/debian/package_record.h"
#include "verifier/verified_archive.h"

namespace tidegate::debian {

/// An InRelease file that a trusted key signed: the root of trust for every .deb.
class SignedIndex {
 public:
  /// Checks the signature, and that the index is that suite's. Fails with Code::kIntegrity.
  static Result<SignedIndex> Verify(std::string_view in_release, const Path& keyring, Suite suite);

  /// Refuses an index that has expired or is older than one seen before, either of which could
  /// hide security updates. Fails with Code::kUnavailable, as a mirror that lags looks the same.
  Status CheckCurrent(Timestamp now, Timestamp newest_seen) const;

  Timestamp date() const { return listing_.index_date; }
  /// Whether mirrors are meant to serve its files by hash too.
  bool offers_by_hash() const;
  /// The SHA-256 of a file that it lists, such as "main/binary-amd64/Packages.xz".
  Result<Hash> HashOf(std::string_view path) const;
  /// The records in the package list at `path`. Those that are malformed are left out.
  Result<std::vector<PackageRecord>> ReadPackages(std::string_view path,
                                                  const VerifiedArchive& list) const;

 private:
  SignedIndex() = default;

  std::string text_;
  Listing listing_;
  std::optional<Timestamp> valid_until_;
};

}  // namespace tidegate::debian
