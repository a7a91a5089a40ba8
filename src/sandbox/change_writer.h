#pragma once

// Writes the stream that ParseChanges() reads. The caller keeps the changes in order.

#include "sandbox/changes.h"

namespace tidegate {

Status WriteChange(const Change& change, const Sink& sink);
Status EndChanges(const Sink& sink);
/// Fails once the stream of the changes to `folder` has grown past its limit.
Status CheckChangesSize(std::uint64_t size_bytes, std::string_view folder);

}  // namespace tidegate
