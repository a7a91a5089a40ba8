#include "support/outside_data.h"

#include <iostream>
#include <stdexcept>

#include "core/process.h"
#include "support/temp_dir.h"

namespace tidegate::test {

void ReportSkip(std::string_view reason) {
  std::cout << "SKIPPED: " << reason << "\n";
}

bool Needs(bool available, std::string_view what) {
  if (available) return true;
  const std::string reason = fmt::format("this test needs {}", what);
  if (GetEnv("CI")) throw std::runtime_error(reason);
  ReportSkip(reason);
  return false;
}

std::optional<Path> OutsideData(const Path& relative) {
  if (const auto folder = GetEnv("TIDEGATE_CONFORMANCE_DIR")) return Path(*folder) / relative;
  ReportSkip("TIDEGATE_CONFORMANCE_DIR is not set");
  return std::nullopt;
}

std::optional<JsonDocument> Vectors(std::string_view name) {
  const auto file = OutsideData(fmt::format("conformance/vectors/{}.json", name));
  if (!file) return std::nullopt;
  JsonDocument vectors = *JsonDocument::Parse(Slurp(*file));
  if (vectors["cases"].Items().empty()) throw std::runtime_error(file->string() + " has no cases");
  return vectors;
}

}  // namespace tidegate::test
