#pragma once

// Writes the stream that ParseChanges() reads. The caller keeps the changes in order.

#include "sandbox/changes.h"

namespace tidegate {

Status WriteChange(const Change& change, const Sink& sink);
Status EndChanges(const Sink& sink);

}  // namespace tidegate
