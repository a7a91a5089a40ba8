#pragma once

#include <string_view>

#include "core/text.h"

namespace tidegate {

// The text of the name lists under allowlists/.
std::string_view PopularNpmList();
std::string_view PopularPypiList();
std::string_view KnownTypoList();
std::string_view HallucinatedList();
std::string_view PythonImportList();
std::string_view PythonStdlibList();

/// Calls `visit` with each trimmed line of a built-in list that is neither blank nor a comment.
template <typename Visit>
void ForEachRow(std::string_view list, Visit visit) {
  for (list = WithoutBom(list); !list.empty();) {
    const std::size_t end = list.find('\n');
    std::string_view row = list.substr(0, end);
    list.remove_prefix(end == std::string_view::npos ? list.size() : end + 1);
    // Trim() would be most of the time that it takes to read a long, clean list.
    if (!row.empty() && (row.front() <= ' ' || row.back() <= ' ')) row = Trim(row);
    if (!row.empty() && !row.starts_with('#')) visit(row);
  }
}

}  // namespace tidegate
