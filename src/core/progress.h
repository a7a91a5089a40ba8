#pragma once

#include <atomic>
#include <cstddef>
#include <string>
#include <string_view>

namespace tidegate {

/// Tells a waiting user what is going on. This base says nothing. Called from many threads.
class Progress {
 public:
  virtual ~Progress() = default;
  /// Something worth keeping on the screen.
  virtual void Note(std::string_view /*message*/) {}
  /// How far a step has come. It is over when `done` reaches `total`.
  virtual void Advance(std::string_view /*step*/, std::size_t /*done*/, std::size_t /*total*/) {}
};

/// Counts the finished items of one step.
class StepCounter {
 public:
  StepCounter(Progress& progress, std::string step, std::size_t total)
      : progress_(progress), step_(std::move(step)), total_(total) {}
  void Tick() { progress_.Advance(step_, ++done_, total_); }

 private:
  Progress& progress_;
  std::string step_;
  std::size_t total_;
  std::atomic<std::size_t> done_ = 0;
};

}  // namespace tidegate
