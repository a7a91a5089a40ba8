#pragma once

#include <string_view>
#include <vector>

#include "core/json_reader.h"
#include "resolver/pypi/formats/reading.h"

namespace tidegate::pypi::formats {

/// Poetry's "^1.2", "~1.2", "1.2.*" or ">=1 <2" in PEP 440's terms, one for each side of a "||".
Result<std::vector<SpecifierSet>> ParsePoetryConstraint(std::string_view text);
/// The marker that a constraint on Python's version amounts to. An empty one always holds.
Result<Marker> PoetryPythonMarker(std::string_view text);
/// A dependency's "markers", "python" and "platform" keys as one marker.
Result<Marker> PoetryMarkerOf(JsonView dependency);
/// The constraint of a dependency that is either a string or a table.
std::string PoetryConstraintOf(JsonView dependency);

}  // namespace tidegate::pypi::formats
