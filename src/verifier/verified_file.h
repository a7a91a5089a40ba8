#pragma once

#include <functional>
#include <vector>

#include "core/content.h"
#include "core/progress.h"
#include "store/blob_store.h"
#include "verifier/verified_archive.h"

namespace tidegate {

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

}  // namespace tidegate
