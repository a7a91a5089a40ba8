#include "verifier/verified_file.h"

#include <fcntl.h>

#include <algorithm>
#include <optional>
#include <set>

#include "core/atomic_file.h"
#include "core/parallel.h"
#include "verifier/pin_check.h"

namespace tidegate {
namespace {

/// A requirements file pins all the files of a release at once. Unless another pin narrows them to
/// one, a cached file with one of those hashes may not be the file that is wanted.
std::optional<Hash> OnlyHashAllowedBy(const std::vector<Pin>& pins) {
  const std::vector<Hash>& listed = StrongestOf(pins).integrity.hashes();
  std::set<Hash> allowed(listed.begin(), listed.end());
  for (const Pin& pin : pins) {
    std::erase_if(allowed,
                  [&](const Hash& hash) { return pin.integrity.Contradicts(Integrity(hash)); });
  }
  return allowed.size() == 1 ? std::optional(*allowed.begin()) : std::nullopt;
}

}  // namespace

Result<VerifiedFile> VerifiedFile::Verify(const std::vector<Pin>& pins, Content content) {
  const CoreSlot slot;
  PinCheck check(pins);
  TRY(content.CopyTo([&](std::string_view piece) {
    check.Update(piece);
    return Ok{};
  }));
  Hash hash = TRY(check.Finish());
  return VerifiedFile(std::move(content), std::move(hash));
}

Result<VerifiedFile> VerifiedFile::Fetch(const ArchiveCache& cache, const Path& staging,
                                         const std::vector<Pin>& pins, const Download& download) {
  AtomicFile file = TRY(AtomicFile::Create(staging).As(Code::kSystem));
  std::optional<PinCheck> check(pins);
  TRY(download([&]() -> Result<Sink> {
    if (ftruncate(file.fd(), 0) != 0 || lseek(file.fd(), 0, SEEK_SET) != 0) {
      return Error::FromErrno("empty a file in " + staging.string());
    }
    check.emplace(pins);
    return Sink([&](std::string_view piece) {
      check->Update(piece);
      return file.Write(piece);
    });
  }));
  Hash hash = TRY(check->Finish());

  UniqueFd reader(fcntl(file.fd(), F_DUPFD_CLOEXEC, 0));
  if (!reader) return Error::FromErrno("keep a download open");
  Content content = TRY(Content::OfWholeFile(std::move(reader)));
  TRY(MakeDirectories(cache.PathOf(hash).parent_path()));
  TRY(file.Commit(cache.PathOf(hash), Durability::kCache).As(Code::kSystem));
  return VerifiedFile(std::move(content), std::move(hash));
}

Result<VerifiedFile> VerifiedFile::Obtain(const ArchiveCache& cache, const Path& staging,
                                          const std::vector<Pin>& pins, const Download& download,
                                          Progress& progress) {
  const std::optional<Hash> hash = OnlyHashAllowedBy(pins);
  if (!hash) return Fetch(cache, staging, pins, download);
  Result<UniqueFd> cached = OpenFile(cache.PathOf(*hash));
  if (!cached) return Fetch(cache, staging, pins, download);

  Result<VerifiedFile> kept = Verify(pins, TRY(Content::OfWholeFile(*std::move(cached))));
  if (kept) return kept;
  progress.Note(
      fmt::format("{} does not match its pin; fetching it again", cache.PathOf(*hash).string()));
  Result<VerifiedFile> fresh = Fetch(cache, staging, pins, download);
  if (fresh.FailedWith(Code::kUnavailable)) return std::move(kept).While("the cached copy");
  return fresh;
}

}  // namespace tidegate
