#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "core/result.h"

namespace tidegate {

struct ListLine {
  /// From 1.
  std::size_t number;
  std::string_view text;
};

/// The entries of a list with one a line. A byte-order mark, line endings, surrounding space, blank
/// lines and "#" comments make no difference. Refuses UTF-16.
Result<std::vector<ListLine>> ReadListLines(std::string_view text);

}  // namespace tidegate
