#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gate/feeds/advisory.h"

namespace tidegate {

/// An advisory as a stored feed keeps it: compact JSON, without the id and ecosystem that its row
/// is found by. A change here needs a new kFeedFileVersion.
std::string EncodeAdvisory(const Advisory& advisory);
/// Nothing if `body` is not what EncodeAdvisory() writes.
std::optional<Advisory> DecodeAdvisory(Ecosystem ecosystem, std::string id, std::string_view body);

}  // namespace tidegate
