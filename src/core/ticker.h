#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace tidegate {

/// Calls a function on a thread of its own, with a pause before each call, until it is destroyed.
/// Declare it after the members that the function uses.
class Ticker {
 public:
  Ticker(std::chrono::milliseconds pause, std::function<void()> tick)
      : thread_([pause, tick = std::move(tick)](const std::stop_token& stop) {
          std::mutex mutex;
          std::condition_variable_any stopped;
          std::unique_lock lock(mutex);
          while (!stopped.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); }))
            tick();
        }) {}

 private:
  std::jthread thread_;
};

}  // namespace tidegate
