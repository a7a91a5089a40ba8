#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/result.h"

namespace tidegate::pypi {

/// The "# /// script" comment of a Python script (PEP 723).
struct InlineMetadata {
  /// Fails with Code::kBadInput if the script has two. Only the comment needs to be UTF-8.
  static Result<InlineMetadata> Find(std::string_view script);

  /// Nothing if it has none. Each line has the number that it has in the script.
  std::optional<std::string> toml;
  /// Whether one was begun and not closed, which the specification says to pass over.
  bool has_unclosed = false;
};

}  // namespace tidegate::pypi
