#pragma once

#include <string>
#include <vector>

#include "api/service.h"
#include "core/json_writer.h"

namespace tidegate::api {

struct JobOutcome {
  static JobOutcome Failed(Error error);

  /// "built", "refused", "review" or "failed".
  std::string state;
  /// A JSON object: the members that a Build document gains when it ends.
  std::string members;
  /// What it waits on.
  std::vector<ReviewKey> reviews;
};

/// Carries out a stored Order.
JobOutcome Fulfil(Service& service, std::string_view stored_order, Progress& progress);

}  // namespace tidegate::api
