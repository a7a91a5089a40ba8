#pragma once

#include <cstddef>
#include <string>

#include "trustgraph/diff.h"

namespace tidegate::trust {

/// For a terminal. It ends with the changed code, of which it shows the start, or `all_code`.
std::string TextOf(const Diff& diff, bool all_code = false);

/// A forge refuses a longer comment.
inline constexpr std::size_t kMostMarkdownBytes = 65'536;

/// For a pull request. What packages say cannot make a link, an image, a mention or any markup.
std::string MarkdownOf(const Diff& diff);

}  // namespace tidegate::trust
