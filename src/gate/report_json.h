#pragma once

#include <optional>

#include "core/json_reader.h"
#include "core/json_writer.h"
#include "gate/report.h"

namespace tidegate {

/// The form that `--json` prints, which docs/reference/formats.md describes.
Json ToJson(const Report& report);

/// The reverse of ToJson(). Nothing unless it is a whole report whose verdict follows from its
/// parts. JSON does not say whose fault its error is, so `error_code` does.
std::optional<Report> ReadReport(JsonView json, Code error_code = Code::kUnavailable);

}  // namespace tidegate
