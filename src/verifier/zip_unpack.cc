#include "verifier/zip_unpack.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <zlib.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <optional>

#include "core/limits.h"
#include "core/parallel.h"

namespace tidegate {
namespace {

Error DamagedEntry(const ZipEntry& entry) {
  return {Code::kUnsafeArchive,
          "the compressed data of '{:.200}' is damaged, or not of its declared size", entry.path};
}

Status CheckCrc(const ZipEntry& entry, std::uint32_t crc) {
  if (crc == entry.crc) return Ok{};
  return Error(Code::kUnsafeArchive, "'{:.200}' does not match its CRC", entry.path);
}

/// Some writers mark an empty entry as deflated, and give it no stream at all.
bool HasNoStream(const ZipEntry& entry) {
  return !entry.is_deflated || (entry.packed.size() == 0 && entry.size_bytes == 0);
}

Status InflateInPieces(const ZipEntry& entry, const Sink& sink) {
  z_stream stream{};
  inflateInit2(&stream, -MAX_WBITS);
  const std::unique_ptr<z_stream, int (*)(z_stream*)> cleanup(&stream, inflateEnd);
  std::string buffer(std::min(entry.size_bytes + 1, limits::kMiB), '\0');
  int status = Z_OK;
  TRY(entry.packed.CopyTo([&](std::string_view piece) -> Status {
    stream.next_in = reinterpret_cast<const Bytef*>(piece.data());
    stream.avail_in = static_cast<uInt>(piece.size());
    while (status != Z_STREAM_END && (stream.avail_in > 0 || stream.avail_out == 0)) {
      stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
      stream.avail_out = static_cast<uInt>(buffer.size());
      status = inflate(&stream, Z_NO_FLUSH);
      const bool is_sound = status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR;
      if (!is_sound || stream.total_out > entry.size_bytes) return DamagedEntry(entry);
      TRY(sink({buffer.data(), buffer.size() - stream.avail_out}));
    }
    if (stream.avail_in > 0) return DamagedEntry(entry);
    return Ok{};
  }));
  if (status != Z_STREAM_END || stream.total_out != entry.size_bytes) return DamagedEntry(entry);
  return Ok{};
}

}  // namespace

ZipInflater::ZipInflater()
    : decompressor_(libdeflate_alloc_decompressor(), libdeflate_free_decompressor) {}

Status ZipInflater::Inflate(const ZipEntry& entry, std::span<char> packed,
                            std::span<char> unpacked) {
  if (HasNoStream(entry)) return CheckCrc(entry, 0);
  TRY(entry.packed.ReadAt(0, packed));
  std::size_t used_bytes = 0;
  const libdeflate_result result =
      libdeflate_deflate_decompress_ex(decompressor_.get(), packed.data(), packed.size(),
                                       unpacked.data(), unpacked.size(), &used_bytes, nullptr);
  if (result != LIBDEFLATE_SUCCESS || used_bytes != packed.size()) return DamagedEntry(entry);
  return CheckCrc(entry, libdeflate_crc32(0, unpacked.data(), unpacked.size()));
}

Status StreamZipEntry(const ZipEntry& entry, const Sink& sink) {
  std::uint32_t crc = 0;
  const Sink checked = [&](std::string_view piece) {
    crc = libdeflate_crc32(crc, piece.data(), piece.size());
    return sink(piece);
  };
  TRY(HasNoStream(entry) ? entry.packed.CopyTo(checked) : InflateInPieces(entry, checked));
  return CheckCrc(entry, crc);
}

namespace {

/// Small entries are inflated side by side up to this size, and spooled in one write.
constexpr std::uint64_t kBatchBytes = 2 * limits::kMiB;
/// For all batches in the process. A larger entry is streamed.
constexpr std::uint64_t kBudgetBytes = 256 * limits::kMiB;

/// Waits until this much of the budget is free, and holds it.
class BudgetShare {
 public:
  explicit BudgetShare(std::uint64_t size_bytes) : size_bytes_(size_bytes) {
    std::unique_lock lock(budget().mutex);
    budget().freed.wait(lock, [&] { return budget().free_bytes >= size_bytes; });
    budget().free_bytes -= size_bytes;
  }
  BudgetShare(const BudgetShare&) = delete;
  BudgetShare& operator=(const BudgetShare&) = delete;
  ~BudgetShare() {
    const std::scoped_lock lock(budget().mutex);
    budget().free_bytes += size_bytes_;
    budget().freed.notify_all();
  }

 private:
  struct Budget {
    std::mutex mutex;
    std::condition_variable freed;
    std::uint64_t free_bytes = kBudgetBytes;
  };
  static Budget& budget() {
    static Budget shared;
    return shared;
  }

  std::uint64_t size_bytes_;
};

struct Unmap {
  void operator()(char* pages) const { munmap(pages, size_bytes); }
  std::size_t size_bytes;
};
using Pages = std::unique_ptr<char, Unmap>;

/// Not from malloc, which would keep each thread's largest buffer long after its use.
Result<Pages> MapPages(std::size_t size_bytes) {
  void* pages =
      mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return Error::FromErrno("allocate memory to unpack an archive");
  madvise(pages, size_bytes, MADV_HUGEPAGE);
  return Pages(static_cast<char*>(pages), Unmap{size_bytes});
}

/// Entries that one core unpacks together: all stored, or all deflated.
struct Batch {
  /// Never zero, which cannot be mapped.
  std::uint64_t BufferBytes() const { return size_bytes + largest_packed_bytes + 1; }

  std::vector<std::size_t> members;
  std::uint64_t size_bytes = 0;
  std::uint64_t largest_packed_bytes = 0;
};

/// Largest first, so that no core is left with a large one at the end.
std::vector<Batch> PlanBatches(const std::vector<ZipEntry>& entries) {
  std::vector<Batch> batches;
  for (const bool deflated : {true, false}) {
    Batch batch;
    for (std::size_t index = 0; index < entries.size(); ++index) {
      const ZipEntry& entry = entries[index];
      if (entry.is_deflated != deflated) continue;
      if (!batch.members.empty() && batch.size_bytes + entry.size_bytes > kBatchBytes) {
        batches.push_back(std::exchange(batch, {}));
      }
      batch.members.push_back(index);
      batch.size_bytes += entry.size_bytes;
      batch.largest_packed_bytes = std::max(batch.largest_packed_bytes, entry.packed.size());
    }
    if (!batch.members.empty()) batches.push_back(std::move(batch));
  }
  std::ranges::stable_sort(batches, std::greater(), &Batch::size_bytes);
  return batches;
}

class Unpacker {
 public:
  Unpacker(const std::vector<ZipEntry>& entries, Spool& spool)
      : entries_(entries), spool_(spool), results_(entries.size()) {}

  /// Thread-safe for different batches.
  Status Unpack(const Batch& batch) {
    if (entries_[batch.members.front()].is_deflated && batch.BufferBytes() <= kBudgetBytes) {
      // In this order, so that no core idles while its holder waits for memory.
      const BudgetShare share(batch.BufferBytes());
      const CoreSlot slot;
      return InflateTogether(batch);
    }
    const CoreSlot slot;
    for (const std::size_t index : batch.members) results_[index] = TRY(Stream(entries_[index]));
    return Ok{};
  }

  std::vector<HashedContent> Finish() && {
    std::vector<HashedContent> all;
    all.reserve(results_.size());
    for (std::optional<HashedContent>& result : results_) all.push_back(*std::move(result));
    return all;
  }

 private:
  Status InflateTogether(const Batch& batch) {
    const Pages pages = TRY(MapPages(batch.BufferBytes()));
    char* const packed = pages.get() + batch.size_bytes;
    ZipInflater inflater;
    for (char* next = pages.get(); const std::size_t index : batch.members) {
      const ZipEntry& entry = entries_[index];
      TRY(inflater.Inflate(entry, {packed, entry.packed.size()}, {next, entry.size_bytes}));
      const std::string_view bytes(next, entry.size_bytes);
      results_[index] = {{}, Hash::Of(HashAlgorithm::kSha256, bytes), SniffFile(bytes)};
      next += entry.size_bytes;
    }
    const Content spooled =
        TRY(spool_.Add([&](const Sink& sink) { return sink({pages.get(), batch.size_bytes}); }));
    for (std::uint64_t offset = 0; const std::size_t index : batch.members) {
      results_[index]->content = spooled.Slice(offset, entries_[index].size_bytes);
      offset += entries_[index].size_bytes;
    }
    return Ok{};
  }

  Result<HashedContent> Stream(const ZipEntry& entry) {
    Hasher hasher;
    std::string head;
    const auto hash_into = [&](const Sink& sink) {
      return StreamZipEntry(entry, [&](std::string_view piece) {
        hasher.Update(piece);
        head += piece.substr(0, kSniffedBytes - head.size());
        return sink(piece);
      });
    };
    Content content = entry.packed;
    if (entry.is_deflated) {
      content = TRY(spool_.Add(hash_into));
    } else {
      TRY(hash_into([](std::string_view /*piece*/) { return Ok{}; }));
    }
    return HashedContent{std::move(content), hasher.Finish(), SniffFile(head)};
  }

  const std::vector<ZipEntry>& entries_;
  Spool& spool_;
  std::vector<std::optional<HashedContent>> results_;
};

}  // namespace

Result<std::vector<HashedContent>> UnpackZip(const std::vector<ZipEntry>& entries, Spool& spool) {
  const std::vector<Batch> batches = PlanBatches(entries);
  Unpacker unpacker(entries, spool);
  std::vector<Status> outcomes(batches.size(), Ok{});
  ParallelFor(batches.size(), CoreCount(),
              [&](std::size_t index) { outcomes[index] = unpacker.Unpack(batches[index]); });
  for (const Status& outcome : outcomes) TRY(outcome);
  return std::move(unpacker).Finish();
}

}  // namespace tidegate
