#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "core/json_writer.h"
#include "core/progress.h"

namespace tidegate::api {

/// Keeps what a running build says, for whoever asks after it.
class JobProgress : public Progress {
 public:
  void Note(std::string_view message) override {
    const std::scoped_lock lock(mutex_);
    if (notes_.size() < kMostNotes) notes_.emplace_back(message);
  }
  void Advance(std::string_view step, std::size_t done, std::size_t total) override {
    const std::scoped_lock lock(mutex_);
    step_ = step;
    done_ = done;
    total_ = total;
  }
  /// A JSON object: the members that a Build document has while it runs.
  std::string Members() {
    const std::scoped_lock lock(mutex_);
    return Json::Object(
               {{"progress", Json::Object({{"step", step_}, {"done", done_}, {"total", total_}})},
                {"notes", notes_}})
        .Compact();
  }

 private:
  static constexpr std::size_t kMostNotes = 50;
  std::mutex mutex_;
  std::vector<std::string> notes_;
  std::string step_ = "Starting";
  std::size_t done_ = 0;
  std::size_t total_ = 0;
};

}  // namespace tidegate::api
