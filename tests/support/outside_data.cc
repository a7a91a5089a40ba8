#include "support/outside_data.h"

#include <iostream>
#include <stdexcept>

#include "core/process.h"
#include "support/temp_dir.h"

namespace tidegate::test {

bool Needs(bool available, std::string_view what) {
  if (available) return true;
  const std::string reason = fmt::format("this test needs {}", what);
  if (GetEnv("CI")) throw std::runtime_error(reason);
  // tests/CMakeLists.txt has ctest look for this.
  std::cout << "SKIPPED: " << reason << "\n";
  return false;
}

std::optional<Path> OutsideData(const Path& relative) {
  const std::optional<std::string> folder = GetEnv("TIDEGATE_CONFORMANCE_DIR");
  if (!Needs(folder.has_value(), "TIDEGATE_CONFORMANCE_DIR")) return std::nullopt;
  Path path = Path(*folder) / relative;
  if (!Exists(path)) throw std::runtime_error(path.string() + " is missing");
  return path;
}

std::optional<JsonDocument> Vectors(std::string_view name) {
  const auto file = OutsideData(fmt::format("conformance/vectors/{}.json", name));
  if (!file) return std::nullopt;
  JsonDocument vectors = *JsonDocument::Parse(Slurp(*file));
  if (vectors["cases"].Items().empty()) throw std::runtime_error(file->string() + " has no cases");
  return vectors;
}

}  // namespace tidegate::test
