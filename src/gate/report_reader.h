#pragma once

#include <optional>

#include "core/json_reader.h"
#include "gate/report.h"

namespace tidegate {

/// The reverse of ToJson(). Nothing unless it is a whole report whose verdict follows from its
/// parts. JSON does not say whose fault its error is, so `error_code` does.
std::optional<Report> ReadReport(JsonView json, Code error_code = Code::kUnavailable);

}  // namespace tidegate
