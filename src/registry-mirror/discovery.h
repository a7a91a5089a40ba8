#pragma once

#include <cstdint>
#include <map>
#include <mutex>

#include "core/file.h"
#include "core/progress.h"
#include "registry-mirror/url.h"

namespace tidegate {

enum class UpstreamKind : std::uint8_t { kNpm, kPypi, kDebian, kDebianSecurity };

/// Finds the upstreams that policy leaves out. No host is built into tidegate: the machine's own
/// npm, pip or apt is asked once, away from any project, and its answer is shown and saved.
class UpstreamDiscovery {
 public:
  UpstreamDiscovery(Path saved_answers, Progress& progress)
      : file_(std::move(saved_answers)), progress_(progress) {}

  /// With no answer, the error gives the line to add to the policy. Thread-safe.
  Result<Url> Find(UpstreamKind kind);

 private:
  Result<Url> LoadOrAsk(UpstreamKind kind);

  Path file_;
  Progress& progress_;
  std::mutex mutex_;
  std::map<UpstreamKind, Result<Url>> answers_;
};

}  // namespace tidegate
