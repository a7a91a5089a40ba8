#pragma once

#include "core/json_writer.h"
#include "gate/report.h"

namespace tidegate {

/// The form that `--json` prints, which docs/reference/formats.md describes.
Json ToJson(const Report& report);

}  // namespace tidegate
