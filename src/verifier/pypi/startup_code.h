#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "verifier/pypi/wheel_file.h"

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

/// Something that runs whenever the interpreter starts, imported or not.
struct StartupCode {
  /// From site-packages, with "../" if it lies outside.
  std::string path;
  /// The import lines of a .pth, or all of a module. For what is binary or too long to show, a
  /// description that holds its SHA-256, so that an approval of this text covers those bytes alone.
  std::string code;
  auto operator<=>(const StartupCode&) const = default;
};

/// What CPython's site module would run if `files` were installed, whatever its minor version.
/// Sorted. Fails with Code::kUnsafeArchive if there is too much of it to review.
Result<std::vector<StartupCode>> FindStartupCode(const std::vector<WheelFile>& files);

}  // namespace tidegate::pypi
