#pragma once

#include <string>

#include "api/service.h"

namespace tidegate::api {

/// Holds a caller to server.max_waiting_reviews once `report` is recorded, and notes there what
/// that cost. The caller's oldest findings make room: refusing its new ones would lock it out until
/// a person had decided on all the rest. Returns whether any did.
bool HoldToReviewQuota(Service& service, const std::string& caller, Report& report);

}  // namespace tidegate::api
