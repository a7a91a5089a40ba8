#include "sandbox/snapshot_file.h"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "core/atomic_file.h"
#include "sandbox/wire.h"

namespace tidegate {
namespace {

constexpr std::size_t kPageBytes = 4096;

Error DamagedSnapshot() {
  return {Code::kIntegrity, "the snapshot is damaged"};
}

Status ReadExactly(int fd, std::uint64_t offset, std::string& buffer) {
  const ssize_t size = TEMP_FAILURE_RETRY(pread(fd, buffer.data(), buffer.size(), offset));
  if (size < 0) return Error::FromErrno("read the snapshot");
  return size == std::ssize(buffer) ? Status(Ok{}) : DamagedSnapshot();
}

Status WriteAt(int fd, std::uint64_t offset, std::string_view bytes) {
  if (lseek(fd, offset, SEEK_SET) < 0) return Error::FromErrno("write the snapshot");
  return WriteAll(fd, bytes);
}

using PageSink = std::function<Status(std::uint64_t offset, std::string_view page)>;

/// Passes on each page that is not all zeros, and returns the checksum of those and their places.
/// So the checksum is the same wherever a filesystem puts its holes.
Result<std::uint32_t> ScanPages(int fd, std::uint64_t size_bytes, const PageSink& sink) {
  static constexpr std::array<char, kPageBytes> kZeros{};
  std::uint32_t checksum = 0;
  std::string buffer;
  std::uint64_t offset = 0;
  while (offset < size_bytes) {
    const off_t data = lseek(fd, offset, SEEK_DATA);
    if (data < 0 && errno == ENXIO) break;
    const off_t hole = data < 0 ? data : lseek(fd, data, SEEK_HOLE);
    if (hole < 0) return Error::FromErrno("read the snapshot");
    offset = data / kPageBytes * kPageBytes;
    const std::uint64_t end =
        std::min((hole + kPageBytes - 1) / kPageBytes * kPageBytes, size_bytes);
    while (offset < end) {
      buffer.resize(std::min(end - offset, 64 * kPageBytes));
      TRY(ReadExactly(fd, offset, buffer));
      for (std::size_t start = 0; start < buffer.size();
           start += kPageBytes, offset += kPageBytes) {
        const std::string_view page = std::string_view(buffer).substr(start, kPageBytes);
        if (page == std::string_view(kZeros.data(), kZeros.size())) continue;
        checksum = libdeflate_crc32(checksum, &offset, sizeof offset);
        checksum = libdeflate_crc32(checksum, page.data(), page.size());
        if (sink) TRY(sink(offset, page));
      }
    }
  }
  return checksum;
}

}  // namespace

Status WriteSnapshot(const Path& path, const Path& staging, int ram_fd, std::string_view state) {
  AtomicFile file = TRY(AtomicFile::Create(staging));
  const std::uint64_t ram_bytes = TRY(FileSize(ram_fd));
  const std::uint32_t checksum = TRY(ScanPages(
      ram_fd, ram_bytes, [&](auto offset, auto page) { return WriteAt(file.fd(), offset, page); }));
  const SnapshotFile::Trailer trailer{ram_bytes, static_cast<std::uint32_t>(state.size()),
                                      libdeflate_crc32(checksum, state.data(), state.size())};
  TRY(WriteAt(file.fd(), ram_bytes, std::string(state) + wire::BytesOf(trailer)));
  return file.Commit(path, Durability::kCache);
}

Result<SnapshotFile> SnapshotFile::Open(const Path& path) {
  UniqueFd file = TRY(OpenFile(path));
  const std::uint64_t size_bytes = TRY(FileSize(file.get()));
  std::string bytes(sizeof(Trailer), '\0');
  if (size_bytes < bytes.size()) return DamagedSnapshot();
  const std::uint64_t body_bytes = size_bytes - bytes.size();
  TRY(ReadExactly(file.get(), body_bytes, bytes));
  std::string_view rest = bytes;
  const Trailer trailer = *wire::Take<Trailer>(rest);
  if (trailer.state_bytes == 0 || trailer.state_bytes > body_bytes ||
      trailer.ram_bytes != body_bytes - trailer.state_bytes) {
    return DamagedSnapshot();
  }
  return SnapshotFile(std::move(file), trailer);
}

Result<std::string> SnapshotFile::Verify() const {
  const std::uint32_t checksum = TRY(ScanPages(fd(), trailer_.ram_bytes, nullptr));
  std::string state(trailer_.state_bytes, '\0');
  TRY(ReadExactly(fd(), trailer_.ram_bytes, state));
  if (libdeflate_crc32(checksum, state.data(), state.size()) != trailer_.checksum) {
    return DamagedSnapshot();
  }
  return state;
}

}  // namespace tidegate
