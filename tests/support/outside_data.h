#pragma once

#include <optional>
#include <string_view>

#include "core/file.h"
#include "core/json_reader.h"

namespace tidegate::test {

/// Tells ctest that the test was skipped. Return right after it.
void ReportSkip(std::string_view reason);

/// Whether a test may go on. If `available` is false it is skipped, or in CI it fails.
bool Needs(bool available, std::string_view what);

/// A file or folder of other projects' test data, below $TIDEGATE_CONFORMANCE_DIR. Reports a skip
/// and gives nothing if that is not set.
std::optional<Path> OutsideData(const Path& relative);
/// A file of test vectors from that data.
std::optional<JsonDocument> Vectors(std::string_view name);

}  // namespace tidegate::test
