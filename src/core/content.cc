#include "core/content.h"

#include <sys/mman.h>

#include <algorithm>
#include <cassert>

#include "core/deferred_bytes.h"
#include "core/limits.h"

namespace tidegate {
namespace {

Status ReadFileAt(int fd, std::uint64_t offset, std::span<char> buffer) {
  while (!buffer.empty()) {
    const ssize_t size =
        TEMP_FAILURE_RETRY(pread(fd, buffer.data(), buffer.size(), static_cast<off_t>(offset)));
    if (size < 0) return Error::FromErrno("read a file");
    if (size == 0) return Error(Code::kSystem, "a file shrank while it was being read");
    buffer = buffer.subspan(size);
    offset += size;
  }
  return Ok{};
}

}  // namespace

Content::Content(std::string bytes) : size_(bytes.size()) {
  source_ = std::make_shared<const std::string>(std::move(bytes));
}

Content::Content(std::shared_ptr<const UniqueFd> file, std::uint64_t offset,
                 std::uint64_t size_bytes)
    : source_(std::move(file)), offset_(offset), size_(size_bytes) {}

Content::Content(std::shared_ptr<const DeferredBytes> bytes) : size_(bytes->size()) {
  source_ = std::move(bytes);
}

const DeferredBytes* Content::deferred() const {
  const auto* bytes = std::get_if<2>(&source_);
  return bytes == nullptr ? nullptr : bytes->get();
}

Result<Content> Content::OfWholeFile(UniqueFd file) {
  const std::uint64_t size_bytes = TRY(FileSize(file.get()));
  return Content(std::make_shared<const UniqueFd>(std::move(file)), 0, size_bytes);
}

Content Content::Slice(std::uint64_t offset, std::uint64_t size_bytes) const {
  assert(offset <= size_ && size_bytes <= size_ - offset);
  Content slice = *this;
  slice.offset_ += offset;
  slice.size_ = size_bytes;
  return slice;
}

Status Content::ReadAt(std::uint64_t offset, std::span<char> buffer) const {
  assert(offset <= size_ && buffer.size() <= size_ - offset);
  if (buffer.empty()) return Ok{};
  offset += offset_;
  if (const auto* memory = std::get_if<0>(&source_)) {
    (*memory)->copy(buffer.data(), buffer.size(), offset);
    return Ok{};
  }
  if (const DeferredBytes* bytes = deferred()) return bytes->ReadAt(offset, buffer);
  return ReadFileAt(std::get<1>(source_)->get(), offset, buffer);
}

Result<std::string> Content::ReadAll() const {
  std::string bytes(size_, '\0');
  TRY(ReadAt(0, bytes));
  return bytes;
}

Status Content::CopyTo(const Sink& sink) const {
  std::string buffer;
  for (std::uint64_t offset = 0; offset < size_; offset += buffer.size()) {
    buffer.resize(std::min(size_ - offset, limits::kMiB / 4));
    TRY(ReadAt(offset, buffer));
    TRY(sink(buffer));
  }
  return Ok{};
}

SharedBytes::SharedBytes(std::string bytes) {
  auto owner = std::make_shared<const std::string>(std::move(bytes));
  view_ = *owner;
  owner_ = std::move(owner);
}

Result<SharedBytes> SharedBytes::Map(int fd) {
  const std::size_t size_bytes = TRY(FileSize(fd));
  // Unmapping interrupts every core, which costs more than copying a small file.
  if (size_bytes <= limits::kMiB / 8) {
    std::string text(size_bytes, '\0');
    TRY(ReadFileAt(fd, 0, text));
    return SharedBytes(std::move(text));
  }
  SharedBytes bytes;
  void* address = mmap(nullptr, size_bytes, PROT_READ, MAP_PRIVATE, fd, 0);
  if (address == MAP_FAILED) return Error::FromErrno("map a file");
  bytes.owner_.reset(address, [size_bytes](void* start) { munmap(start, size_bytes); });
  bytes.view_ = {static_cast<const char*>(address), size_bytes};
  return bytes;
}

}  // namespace tidegate
