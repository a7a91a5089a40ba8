#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <set>

#include "core/ticker.h"

namespace tidegate::api {

/// How far an open connection has come. Its own thread writes this, and others read it.
struct Pace {
  using Clock = std::chrono::steady_clock;
  enum class Phase : std::uint8_t { kReceiving, kSending, kHandling };

  void Enter(Phase next);
  /// Earns more time, so that a large body may take long but a trickle may not.
  void CountReceived(std::size_t size_bytes);

  int socket = -1;
  std::atomic<Clock::time_point> since = Clock::now();
  std::atomic<Phase> phase = Phase::kReceiving;
};

/// Keeps slow clients from holding the threads that others need. A timeout on silence alone would
/// not, because one byte now and then defeats it.
class Connections {
 public:
  Connections(std::size_t most, std::chrono::seconds patience) : most_(most), patience_(patience) {}

  /// If there are too many, hangs up on the one that has kept the server waiting longest.
  void Add(Pace& pace);
  /// Before its socket is closed.
  void Remove(Pace& pace);
  /// Waits until no request is being answered, or until `deadline`.
  void Drain(Pace::Clock::time_point deadline);

 private:
  void HangUpOnOverdue();

  std::size_t most_;
  std::chrono::seconds patience_;
  std::mutex mutex_;
  std::set<Pace*> open_;
  Ticker watchdog_{std::chrono::milliseconds(250), [this] { HangUpOnOverdue(); }};
};

}  // namespace tidegate::api
