#pragma once

#include <optional>
#include <string_view>

#include "core/file.h"
#include "core/json_reader.h"

namespace tidegate::test {

/// Whether a test may go on. If `available` is false it is skipped, or in CI it fails.
bool Needs(bool available, std::string_view what);

/// A file or folder of other projects' test data, below $TIDEGATE_CONFORMANCE_DIR, which the test
/// Needs(). Throws if that folder lacks it.
std::optional<Path> OutsideData(const Path& relative);
/// A file of test vectors from that data.
std::optional<JsonDocument> Vectors(std::string_view name);

}  // namespace tidegate::test
