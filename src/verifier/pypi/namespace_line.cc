#include "verifier/pypi/namespace_line.h"

#include <algorithm>
#include <vector>

#include "core/result.h"
#include "core/text.h"

namespace tidegate::pypi {
namespace {

/// Declaring one of these would have imports of its modules take a wheel's files instead.
constexpr std::string_view kStandardPackages =
    "asyncio collections compression concurrent ctypes curses dbm distutils email encodings "
    "ensurepip html http idlelib importlib json lib2to3 logging multiprocessing os pathlib "
    "profiling pydoc_data re sqlite3 string sysconfig test tkinter tomllib turtledemo unittest "
    "urllib venv wsgiref xml xmlrpc zipfile zoneinfo";

std::string LineDeclaring(const std::vector<std::string_view>& names) {
  std::string line = fmt::format(
      "import sys, types, os;has_mfs = sys.version_info > (3, 5);"
      "p = os.path.join(sys._getframe(1).f_locals['sitedir'], *('{1}'{2}));"
      "importlib = has_mfs and __import__('importlib.util');"
      "has_mfs and __import__('importlib.machinery');"
      "m = has_mfs and sys.modules.setdefault('{0}', importlib.util.module_from_spec("
      "importlib.machinery.PathFinder.find_spec('{0}', [os.path.dirname(p)])));"
      "m = m or sys.modules.setdefault('{0}', types.ModuleType('{0}'));"
      "mp = (m or []) and m.__dict__.setdefault('__path__',[]);(p not in mp) and mp.append(p)",
      Join(names, "."), Join(names, "', '"), names.size() == 1 ? "," : "");
  if (names.size() == 1) return line;
  return fmt::format("{};m and setattr(sys.modules['{}'], '{}', m)", line,
                     Join(std::vector(names.begin(), names.end() - 1), "."), names.back());
}

}  // namespace

std::optional<std::string> NamespaceDeclaredBy(std::string_view line) {
  const std::vector<std::string_view> names =
      Split(Cut(Cut(line, "types.ModuleType('").second, "'").first, ".");
  const auto is_plain = [](std::string_view name) {
    return !name.empty() && IsLetter(name.front()) && IsAlphanumericOr(name, "_");
  };
  if (names.empty() || !std::ranges::all_of(names, is_plain) ||
      IsAmong(names.front(), kStandardPackages)) {
    return std::nullopt;
  }
  // Since Python 2 was dropped, setuptools leaves out the test of the version.
  const std::string older = LineDeclaring(names);
  const std::string newer =
      ReplaceAll(ReplaceAll(older, "has_mfs = sys.version_info > (3, 5);", ""), "has_mfs and ", "");
  if (line != older && line != newer) return std::nullopt;
  return Join(names, "/");
}

}  // namespace tidegate::pypi
