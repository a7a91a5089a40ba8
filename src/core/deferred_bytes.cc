#include "core/deferred_bytes.h"

#include <iterator>
#include <memory>
#include <utility>

namespace tidegate {

Content DeferredBytes::Named(std::string id, Content bytes) {
  auto named = std::make_shared<DeferredBytes>(std::move(id), bytes.size(), std::nullopt, nullptr);
  named->bytes_ = std::move(bytes);
  return Content(std::move(named));
}

DeferredBytes::DeferredBytes(std::string id, std::uint64_t size_bytes,
                             std::optional<Release> release, Unpack unpack, Excerpts excerpts)
    : id_(std::move(id)),
      size_bytes_(size_bytes),
      release_(std::move(release)),
      unpack_(std::move(unpack)),
      excerpts_(std::move(excerpts)) {}

const Result<Content>& DeferredBytes::Get() const {
  if (!unpack_) return bytes_;
  std::call_once(unpacked_, [&] {
    bytes_ = unpack_();
    if (!bytes_) return;
    const DeferredBytes* got = bytes_->deferred();
    if (got == nullptr || got->id_ != id_ || bytes_->size() != size_bytes_) {
      bytes_ = Error(Code::kIntegrity, "its archive does not unpack to what it did before")
                   .Hint("`tidegate image gc --all` has every archive read again");
    }
  });
  return bytes_;
}

Status DeferredBytes::ReadAt(std::uint64_t offset, std::span<char> buffer) const {
  if (const auto after = excerpts_.upper_bound(offset); after != excerpts_.begin()) {
    const auto& [start, excerpt] = *std::prev(after);
    if (offset + buffer.size() <= start + excerpt.size()) {
      excerpt.copy(buffer.data(), buffer.size(), offset - start);
      return Ok{};
    }
  }
  const Result<Content>& bytes = Get();
  if (!bytes) return Error(bytes.error()).While(release_.value().ToString());
  return bytes->ReadAt(offset, buffer);
}

}  // namespace tidegate
