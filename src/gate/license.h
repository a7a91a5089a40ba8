#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tidegate {

/// Each entry is an SPDX id, which may hold "*", or "ID WITH exception". Letter case is ignored.
/// An id alone covers that licence with any exception, and whether it is "-only", "-or-later" or
/// "+", since that version is on offer either way.
struct LicenseLists {
  /// If empty, all that is not denied.
  std::vector<std::string> allow;
  /// Outranks `allow`.
  std::vector<std::string> deny;
};

enum class LicenseStanding : std::uint8_t { kAcceptable, kUnacceptable, kUnknown };

/// OR needs either side to be acceptable, and AND both. An "or later" licence that is not denied is
/// also acceptable if a later version is allowed. Text that is no expression is kUnknown, and so is
/// a family with no version, such as "GPL" or "BSD", unless an entry such as "BSD-*" covers it.
/// With both lists empty, everything is acceptable.
LicenseStanding JudgeLicense(std::string_view spdx_expression, const LicenseLists& lists);

}  // namespace tidegate
