#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "core/file.h"

namespace tidegate {

class DeferredBytes;

/// A run of bytes in memory, in an open file or in an archive, which it keeps alive. Cheap to copy
/// and slice, so that a tree of files can point into archives without holding them in memory.
class Content {
 public:
  Content() = default;
  explicit Content(std::string bytes);
  Content(std::shared_ptr<const UniqueFd> file, std::uint64_t offset, std::uint64_t size_bytes);
  explicit Content(std::shared_ptr<const DeferredBytes> bytes);
  static Result<Content> OfWholeFile(UniqueFd file);

  std::uint64_t size() const { return size_; }
  /// Null unless it is a part of such bytes, which begins at offset().
  const DeferredBytes* deferred() const;
  std::uint64_t offset() const { return offset_; }
  /// The range must lie within this content, here and in ReadAt().
  Content Slice(std::uint64_t offset, std::uint64_t size_bytes) const;
  Status ReadAt(std::uint64_t offset, std::span<char> buffer) const;
  Result<std::string> ReadAll() const;
  Status CopyTo(const Sink& sink) const;

 private:
  std::variant<std::shared_ptr<const std::string>, std::shared_ptr<const UniqueFd>,
               std::shared_ptr<const DeferredBytes>>
      source_;
  std::uint64_t offset_ = 0;
  std::uint64_t size_ = 0;
};

/// Immutable bytes that are cheap to copy. Views of them stay valid while any copy lives.
class SharedBytes {
 public:
  SharedBytes() = default;
  explicit SharedBytes(std::string bytes);
  /// Maps a file, so that only the pages in use are read. For files of ours, which are replaced
  /// but never rewritten in place.
  static Result<SharedBytes> Map(int fd);

  std::string_view view() const { return view_; }

 private:
  std::shared_ptr<const void> owner_;
  std::string_view view_;
};

}  // namespace tidegate
