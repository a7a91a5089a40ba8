#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "core/timestamp.h"

namespace tidegate::pypi {

/// What a project's own settings say of the releases that it may be given.
struct ReleaseLimits {
  /// A time, or else an age. With neither, there is no limit.
  struct Cutoff {
    Timestamp time = 0;
    std::int64_t age_seconds = 0;
  };

  /// The time after which a file is too new; zero if none is. Names are normalised.
  Timestamp LatestFor(const std::string& name, Timestamp now) const {
    const auto own = cutoffs.find(name);
    const Cutoff& chosen = own == cutoffs.end() ? cutoff : own->second;
    return chosen.age_seconds == 0 ? chosen.time : now - chosen.age_seconds;
  }
  bool NeedsWheel(const std::string& name) const {
    return only_wheels.contains(":all:") || only_wheels.contains(name);
  }

  Cutoff cutoff;
  std::map<std::string, Cutoff> cutoffs;
  /// The names that are never built from source, or ":all:".
  std::set<std::string> only_wheels;
  /// As uv's setting; empty is "highest".
  std::string resolution;
  bool takes_prereleases = false;
};

}  // namespace tidegate::pypi
