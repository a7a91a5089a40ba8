#include "verifier/verified_archive.h"

#include <fcntl.h>

#include <algorithm>
#include <cassert>
#include <map>
#include <optional>
#include <set>

#include "core/atomic_file.h"
#include "core/parallel.h"

namespace tidegate {
namespace {

/// Hashes a stream once for each algorithm among the pins, which must outlive it.
class PinCheck {
 public:
  explicit PinCheck(const std::vector<Pin>& pins);

  void Update(std::string_view piece);
  /// The strongest hash, if every pin is met; with no pins, the SHA-256. Fails with
  /// Code::kIntegrity.
  Result<Hash> Finish();

 private:
  const std::vector<Pin>& pins_;
  std::map<HashAlgorithm, Hasher> hashers_;
};

PinCheck::PinCheck(const std::vector<Pin>& pins) : pins_(pins) {
  if (pins.empty()) hashers_.try_emplace(HashAlgorithm::kSha256, HashAlgorithm::kSha256);
  for (const Pin& pin : pins) {
    hashers_.try_emplace(pin.integrity.algorithm(), pin.integrity.algorithm());
  }
}

void PinCheck::Update(std::string_view piece) {
  for (auto& [algorithm, hasher] : hashers_) hasher.Update(piece);
}

Result<Hash> PinCheck::Finish() {
  std::map<HashAlgorithm, Hash> hashes;
  for (auto& [algorithm, hasher] : hashers_) hashes.emplace(algorithm, hasher.Finish());
  for (const Pin& pin : pins_) {
    const Hash& hash = hashes.at(pin.integrity.algorithm());
    if (!pin.integrity.Accepts(hash)) {
      return Error(Code::kIntegrity, "{} pins {}, but the archive hashes to {}", pin.source,
                   pin.integrity.ToString(), Integrity(hash).ToString())
          .Hint("compare the mirror's copy with the publisher's release");
    }
  }
  return hashes.at(pins_.empty() ? HashAlgorithm::kSha256
                                 : StrongestOf(pins_).integrity.algorithm());
}

}  // namespace

const Pin& StrongestOf(const std::vector<Pin>& pins) {
  assert(!pins.empty());
  return *std::ranges::max_element(pins, {},
                                   [](const Pin& pin) { return pin.integrity.algorithm(); });
}

Result<VerifiedArchive> VerifiedArchive::Verify(const std::vector<Pin>& pins, std::string bytes) {
  PinCheck check(pins);
  check.Update(bytes);
  Hash strongest = TRY(check.Finish());
  return VerifiedArchive(std::move(bytes), std::move(strongest));
}

std::optional<Hash> OnlyHashAllowedBy(const std::vector<Pin>& pins) {
  const std::vector<Hash>& listed = StrongestOf(pins).integrity.hashes();
  std::set<Hash> allowed(listed.begin(), listed.end());
  for (const Pin& pin : pins) {
    std::erase_if(allowed,
                  [&](const Hash& hash) { return pin.integrity.Contradicts(Integrity(hash)); });
  }
  return allowed.size() == 1 ? std::optional(*allowed.begin()) : std::nullopt;
}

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

Result<VerifiedArchive> ObtainArchive(const ArchiveCache& cache, const std::vector<Pin>& pins,
                                      const std::function<Result<std::string>()>& download,
                                      Progress& progress) {
  std::optional<Error> mismatch;
  for (const Hash& hash : StrongestOf(pins).integrity.hashes()) {
    std::optional<std::string> cached = cache.Get(hash);
    if (!cached) continue;
    Result<VerifiedArchive> archive = VerifiedArchive::Verify(pins, *std::move(cached));
    if (archive) return archive;
    mismatch = std::move(archive).error().While("the cached copy");
    progress.Note(
        fmt::format("{} does not match its pin; fetching it again", cache.PathOf(hash).string()));
  }

  Result<std::string> bytes = download();
  if (!bytes) return mismatch.value_or(std::move(bytes).error());
  VerifiedArchive archive = TRY(VerifiedArchive::Verify(pins, *std::move(bytes)));
  TRY(cache.Put(archive.hash(), archive.bytes()));
  return archive;
}

}  // namespace tidegate
