#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/content.h"
#include "core/integrity.h"
#include "core/progress.h"
#include "core/result.h"
#include "store/blob_store.h"

namespace tidegate {

/// A hash that an archive must have, and who says so, as in "the lockfile".
struct Pin {
  std::string_view source;
  Integrity integrity;
};

/// Bytes that matched every pin. Archive parsers take only this, so that nothing unverified is
/// parsed. It owns the bytes that were hashed: a path could be swapped afterwards.
class VerifiedArchive {
 public:
  /// `pins` may not be empty. Fails with Code::kIntegrity.
  static Result<VerifiedArchive> Verify(const std::vector<Pin>& pins, std::string bytes);

  std::string_view bytes() const { return bytes_; }
  /// By the strongest algorithm among the pins.
  const Hash& hash() const { return hash_; }

 private:
  VerifiedArchive(std::string bytes, Hash hash)
      : bytes_(std::move(bytes)), hash_(std::move(hash)) {}

  std::string bytes_;
  Hash hash_;
};

/// The pin whose algorithm is strongest; the first of several.
const Pin& StrongestOf(const std::vector<Pin>& pins);

/// A requirements file pins all the files of a release at once. Unless another pin narrows them to
/// one, a cached file with one of those hashes may not be the file that is wanted.
std::optional<Hash> OnlyHashAllowedBy(const std::vector<Pin>& pins);

/// Like VerifiedArchive, for archives too large for memory. It owns the descriptor through which
/// the bytes were hashed, so swapping the path afterwards changes nothing.
class VerifiedFile {
 public:
  /// Starts a download afresh, dropping whatever an earlier sink was given.
  using OpenSink = std::function<Result<Sink>()>;
  using Download = std::function<Status(const OpenSink&)>;

  /// `pins` may not be empty, here and in Obtain(). Fails with Code::kIntegrity.
  static Result<VerifiedFile> Verify(const std::vector<Pin>& pins, Content content);

  /// The cached file that `pins` name, if it still matches them. Otherwise what `download` gives,
  /// which is hashed on its way into `staging` and cached only once it is verified.
  static Result<VerifiedFile> Obtain(const ArchiveCache& cache, const Path& staging,
                                     const std::vector<Pin>& pins, const Download& download,
                                     Progress& progress);

  /// For a file that nothing pins yet: its SHA-256 is what the caller then pins.
  static Result<VerifiedFile> FetchUnpinned(const ArchiveCache& cache, const Path& staging,
                                            const Download& download) {
    return Fetch(cache, staging, {}, download);
  }

  const Content& content() const { return content_; }
  /// By the strongest algorithm among the pins.
  const Hash& hash() const { return hash_; }

 private:
  VerifiedFile(Content content, Hash hash) : content_(std::move(content)), hash_(std::move(hash)) {}
  static Result<VerifiedFile> Fetch(const ArchiveCache& cache, const Path& staging,
                                    const std::vector<Pin>& pins, const Download& download);

  Content content_;
  Hash hash_;
};

/// The cached archive that `pins` name, if it still matches them. Otherwise what `download` gives,
/// which is cached only once it is verified. A damaged cached copy is noted and replaced.
Result<VerifiedArchive> ObtainArchive(const ArchiveCache& cache, const std::vector<Pin>& pins,
                                      const std::function<Result<std::string>()>& download,
                                      Progress& progress);

}  // namespace tidegate
