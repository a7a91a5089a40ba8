#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/file.h"

namespace tidegate {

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
