#pragma once

#include <chrono>

#include "api/service.h"
#include "core/ticker.h"

namespace tidegate::api {

/// Keeps a long-running process's home within its budget, in the gaps between builds.
class BudgetWatch {
 public:
  explicit BudgetWatch(Service& service) : service_(service) {}

 private:
  void Tick();

  Service& service_;
  std::chrono::steady_clock::time_point rests_until_;
  Ticker ticker_{std::chrono::milliseconds(500), [this] { Tick(); }};
};

}  // namespace tidegate::api
