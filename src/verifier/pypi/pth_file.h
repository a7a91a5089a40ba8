#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tidegate::pypi {

/// The lines of a .pth file, as addpackage() in CPython 3.13's site.py takes them.
struct PthLine {
  /// Whether the line is executed. Otherwise it is added to sys.path.
  bool is_import = false;
  std::string text;
};

/// Without comments and blank lines. `text` must be UTF-8: how site.py decodes anything else
/// depends on the locale.
std::vector<PthLine> ReadPthFile(std::string_view text);

}  // namespace tidegate::pypi
