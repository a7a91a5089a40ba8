#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"

namespace tidegate::pypi {

/// A marker as it was written. Only Marker looks inside.
struct MarkerTree {
  enum class Kind : std::uint8_t { kComparison, kAnd, kOr };
  struct Operand {
    /// A variable's present-day name, or a string without its quotes.
    std::string text;
    bool is_variable = false;

    /// Whether it is "extra", "extras" or "dependency_groups", whose members are normalised names.
    bool IsSetOfNames() const;
  };

  static Result<MarkerTree> Parse(std::string_view text);

  Kind kind = Kind::kComparison;
  /// Two or more, unless it is a comparison.
  std::vector<MarkerTree> parts;
  Operand left;
  /// Such as ">=" or "not in".
  std::string_view op;
  Operand right;
};

}  // namespace tidegate::pypi
