#include "verifier/zip_unpack.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <unistd.h>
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
  if (HasNoStream(entry)) {
    TRY(entry.packed.ReadAt(0, unpacked));
    return CheckCrc(entry, libdeflate_crc32(0, unpacked.data(), unpacked.size()));
  }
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

/// Small entries are inflated side by side up to this size, and written at once.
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

/// Entries that follow one another, which one core unpacks together.
struct Batch {
  /// Never zero, which cannot be mapped.
  std::uint64_t BufferBytes() const { return size_bytes + largest_packed_bytes + 1; }

  std::size_t first = 0;
  std::size_t count = 0;
  /// Among all the unpacked bytes.
  std::uint64_t offset = 0;
  std::uint64_t size_bytes = 0;
  std::uint64_t largest_packed_bytes = 0;
};

/// Largest first, so that no core is left with a large one at the end.
std::vector<Batch> PlanBatches(const std::vector<ZipEntry>& entries) {
  std::vector<Batch> batches;
  std::uint64_t offset = 0;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const ZipEntry& entry = entries[index];
    if (batches.empty() || batches.back().size_bytes + entry.size_bytes > kBatchBytes)
      batches.push_back({.first = index, .offset = offset});
    Batch& batch = batches.back();
    ++batch.count;
    batch.size_bytes += entry.size_bytes;
    batch.largest_packed_bytes = std::max(batch.largest_packed_bytes, entry.packed.size());
    offset += entry.size_bytes;
  }
  std::ranges::stable_sort(batches, std::greater(), &Batch::size_bytes);
  return batches;
}

/// Writes on from `offset`, whatever other threads do with the file.
Sink SinkAt(int fd, std::uint64_t offset) {
  return [=](std::string_view piece) mutable -> Status {
    while (!piece.empty()) {
      const ssize_t size =
          TEMP_FAILURE_RETRY(pwrite(fd, piece.data(), piece.size(), static_cast<off_t>(offset)));
      if (size < 0) return Error::FromErrno("unpack an archive into the home");
      piece.remove_prefix(size);
      offset += size;
    }
    return Ok{};
  };
}

class Unpacker {
 public:
  explicit Unpacker(const std::vector<ZipEntry>& entries)
      : entries_(entries), results_(entries.size()) {}

  /// Thread-safe for different batches.
  Status Unpack(const Batch& batch, const Sink& sink) {
    if (batch.BufferBytes() <= kBudgetBytes) {
      // In this order, so that no core idles while its holder waits for memory.
      const BudgetShare share(batch.BufferBytes());
      const CoreSlot slot;
      return InflateTogether(batch, sink);
    }
    const CoreSlot slot;
    for (std::size_t index = batch.first; index < batch.first + batch.count; ++index)
      TRY(Stream(index, sink));
    return Ok{};
  }

  UnpackedZip Finish(Content bytes) && {
    UnpackedZip unpacked{std::move(bytes)};
    unpacked.entries.reserve(results_.size());
    for (std::uint64_t offset = 0; std::optional<HashedContent>& result : results_) {
      const std::uint64_t size_bytes = entries_[unpacked.entries.size()].size_bytes;
      result->content = unpacked.bytes.Slice(offset, size_bytes);
      unpacked.entries.push_back(*std::move(result));
      offset += size_bytes;
    }
    return unpacked;
  }

 private:
  Status InflateTogether(const Batch& batch, const Sink& sink) {
    const Pages pages = TRY(MapPages(batch.BufferBytes()));
    char* const packed = pages.get() + batch.size_bytes;
    ZipInflater inflater;
    char* next = pages.get();
    for (std::size_t index = batch.first; index < batch.first + batch.count; ++index) {
      const ZipEntry& entry = entries_[index];
      TRY(inflater.Inflate(entry, {packed, entry.packed.size()}, {next, entry.size_bytes}));
      const std::string_view bytes(next, entry.size_bytes);
      results_[index] = {{}, Hash::Of(HashAlgorithm::kSha256, bytes), SniffFile(bytes)};
      next += entry.size_bytes;
    }
    return sink({pages.get(), batch.size_bytes});
  }

  Status Stream(std::size_t index, const Sink& sink) {
    Hasher hasher;
    std::string head;
    TRY(StreamZipEntry(entries_[index], [&](std::string_view piece) {
      hasher.Update(piece);
      head += piece.substr(0, kSniffedBytes - head.size());
      return sink(piece);
    }));
    results_[index] = {{}, hasher.Finish(), SniffFile(head)};
    return Ok{};
  }

  const std::vector<ZipEntry>& entries_;
  std::vector<std::optional<HashedContent>> results_;
};

}  // namespace

Result<UnpackedZip> UnpackZip(const std::vector<ZipEntry>& entries, const Keeper& keep) {
  const std::vector<Batch> batches = PlanBatches(entries);
  std::uint64_t size_bytes = 0;
  for (const Batch& batch : batches) size_bytes += batch.size_bytes;
  Unpacker unpacker(entries);
  Content bytes = TRY(keep(size_bytes, [&](int fd, std::uint64_t start) -> Status {
    std::vector<Status> outcomes(batches.size(), Ok{});
    ParallelFor(batches.size(), CoreCount(), [&](std::size_t i) {
      outcomes[i] = unpacker.Unpack(batches[i], SinkAt(fd, start + batches[i].offset));
    });
    for (const Status& outcome : outcomes) TRY(outcome);
    return Ok{};
  }));
  return std::move(unpacker).Finish(std::move(bytes));
}

Result<UnpackedZip> UnpackZip(const std::vector<ZipEntry>& entries, Spool& spool) {
  return UnpackZip(entries, std::bind_front(&Spool::Fill, &spool));
}

}  // namespace tidegate
