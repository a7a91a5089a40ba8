#pragma once

// What a project forbids through the settings of its own package manager.

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/package_id.h"
#include "core/timestamp.h"

namespace tidegate {

/// How old a project wants releases to be. It counts where it asks for more than the policy does.
struct ReleaseAge {
  /// For messages, such as "min-release-age in FILE".
  std::string setting;
  std::int64_t seconds = 0;
  /// If not zero, a release from after this time is never old enough.
  Timestamp latest = 0;
  std::function<bool(const Release&)> covers;
};

struct ProjectLimits {
  std::vector<ReleaseAge> release_ages;
  /// Gives what forbids a release's install scripts, in words; empty if nothing does. May be null.
  std::function<std::string(const Release&)> script_ban;
  /// Where the project keeps a scope. That approves nothing, but says where its names do not
  /// belong.
  std::map<std::string, std::string, std::less<>> scope_registries;
};

}  // namespace tidegate
