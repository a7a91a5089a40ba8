#pragma once

#include <map>
#include <mutex>

#include "core/ecosystem.h"
#include "core/file.h"
#include "core/progress.h"
#include "registry-mirror/url.h"

namespace tidegate {

/// Finds the upstreams that policy leaves out. No host is built into tidegate: the machine's own
/// package manager is asked once, away from any project, and its answer is shown and saved.
class UpstreamDiscovery {
 public:
  UpstreamDiscovery(Path saved_answers, Progress& progress)
      : file_(std::move(saved_answers)), progress_(progress) {}

  /// With no answer, the error gives the line to add to the policy. Thread-safe.
  Result<Url> Find(Ecosystem ecosystem);
  Result<Url> FindDebianMirror(bool security);
  Result<Url> FindCondaChannel();

 private:
  /// A key of the policy, and how to find its value without.
  struct Question {
    std::string_view table;
    std::string_view key;
    std::string_view tool;
    std::string (*ask)(AskProgram);
  };

  Result<Url> Answer(const Question& question);
  Result<Url> LoadOrAsk(const Question& question);

  Path file_;
  Progress& progress_;
  std::mutex mutex_;
  std::map<std::pair<std::string_view, std::string_view>, Result<Url>> answers_;
};

}  // namespace tidegate
