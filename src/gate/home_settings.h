#pragma once

#include <cstdint>

#include "core/result.h"
#include "core/settings_reader.h"

namespace tidegate {

struct Policy;

/// The policy's [home] table.
struct HomeSettings {
  static Result<HomeSettings> Of(const Policy& policy);
  void Read(SettingsReader table);

  /// Zero for no limit.
  std::int64_t max_size_mib = 0;
  /// How long an image stays after anybody asked for it.
  std::int64_t keep_minutes = 0;
  /// Whether even what may never be had again can go.
  bool evict_irreplaceable = false;
};

}  // namespace tidegate
