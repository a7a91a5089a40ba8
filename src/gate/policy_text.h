#pragma once

#include <string>

#include "core/json_writer.h"
#include "gate/policy.h"

namespace tidegate {

/// Every setting in force, defaults included, with no credential.
Json ToJson(const Policy& policy);
/// The same as a policy file.
std::string ToToml(const Policy& policy);

}  // namespace tidegate
