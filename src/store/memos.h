#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/digest.h"
#include "core/result.h"
#include "core/timestamp.h"

namespace tidegate {

class Database;

enum class MemoKind : std::uint8_t {
  kAccelerator,    ///< Whether KVM boots a guest here.
  kDebianPackage,  ///< A .deb that a signed index listed.
  kDebianChoice,   ///< The packages that the signed indexes last gave for a request.
  kFirstHash,      ///< Of a file for which its registry gives none.
  kGuestKernel,
  kRuntimeLayer,
  kScriptResult,
  kPackageLayer,  ///< By the fingerprint of its files.
  kStdlibBytecode,
  kArchiveFacts,  ///< By an archive's hash.
  kBaseRuntime,
  kTarLayer,
  kWholeBuild,
  kContentFacts,  ///< By release.
  kDependant,     ///< What its registry said of a release that vouches for a name.
  kDownload,      ///< What a URL first gave the scripts of one archive, by approval.
  kSoundLayer,    ///< The stamp that a layer's file had when it last matched its digest.
  kLoadFailure,   ///< Why a release could not be loaded outside a build.
  kArchiveIndex,  ///< What an archive holds, and where. By its hash.
};

struct Memo {
  /// Not if it is from the future, since a clock may have been wrong.
  bool IsYoungerThan(std::int64_t hours) const {
    const std::int64_t age_seconds = Now() - saved_at;
    return age_seconds >= 0 && age_seconds < hours * kSecondsPerHour;
  }

  std::string value;
  std::optional<Digest> blob;
  Timestamp saved_at = 0;
};

/// Results that were costly to get, by kind and by a key that covers their inputs.
class Memos {
 public:
  explicit Memos(Database& ledger) : ledger_(ledger) {}

  Result<std::optional<Memo>> Find(MemoKind kind, std::string_view key) const;
  /// The values of those keys that are there.
  Result<std::map<std::string, std::string>> FindEach(MemoKind kind,
                                                      const std::vector<std::string>& keys) const;
  /// The values of all keys that start with one of `prefixes`, whose last bytes must be ASCII.
  Result<std::map<std::string, std::string>> FindAllUnder(
      MemoKind kind, const std::vector<std::string>& prefixes) const;
  Status Save(MemoKind kind, std::string_view key, const Memo& memo) const;
  /// Forgets whatever led to a blob, so that the next build makes it afresh.
  Status ForgetBlob(const Digest& blob) const;
  Result<std::vector<std::string>> ValuesOf(MemoKind kind) const;
  /// In hex.
  Result<std::vector<std::string>> BlobsOf(MemoKind kind) const;

 private:
  Database& ledger_;
};

}  // namespace tidegate
