#include "verifier/pypi/pth_file.h"

#include <algorithm>

#include "core/text.h"
#include "core/unicode.h"

namespace tidegate::pypi {
namespace {

/// Those of Python's str.splitlines(). An import can hide behind any of them, even in a comment.
constexpr std::u32string_view kLineBreaks = U"\n\r\v\f\x1C\x1D\x1E\x85\x2028\x2029";
/// The rest of what str.rstrip() removes.
constexpr std::u32string_view kSpaces =
    U" \t\x1F\xA0\x1680\x2000\x2001\x2002\x2003\x2004\x2005\x2006\x2007\x2008\x2009\x200A\x202F"
    U"\x205F\x3000";

}  // namespace

std::vector<PthLine> ReadPthFile(std::string_view text) {
  const std::u32string decoded = DecodeUtf8(WithoutBom(text));
  std::vector<PthLine> lines;
  for (std::u32string_view rest = decoded; !rest.empty();) {
    const std::u32string_view line = rest.substr(0, rest.find_first_of(kLineBreaks));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    const std::u32string_view stripped = line.substr(0, line.find_last_not_of(kSpaces) + 1);
    if (line.starts_with(U"import ") || line.starts_with(U"import\t")) {
      lines.push_back({true, EncodeUtf8(line)});
    } else if (!stripped.empty() && !line.starts_with('#')) {
      lines.push_back({false, EncodeUtf8(stripped)});
    }
  }
  return lines;
}

}  // namespace tidegate::pypi
