#pragma once

#include <cstddef>
#include <string>

#include "trustgraph/diff.h"

namespace tidegate::trust {

/// For a terminal.
std::string TextOf(const Diff& diff);

/// A forge refuses a longer comment.
inline constexpr std::size_t kMostMarkdownBytes = 65'536;

/// For a pull request. What packages say cannot make a link, an image, a mention or any markup.
std::string MarkdownOf(const Diff& diff);

}  // namespace tidegate::trust
