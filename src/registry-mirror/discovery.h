#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "core/ecosystem.h"
#include "core/file.h"
#include "core/memory_cache.h"
#include "core/operator_settings.h"
#include "core/progress.h"
#include "registry-mirror/url.h"

namespace tidegate {

/// Finds the upstreams that policy leaves out. No host is built into tidegate: the machine's own
/// package manager is asked once, away from any project, and its answer is shown and saved.
class UpstreamDiscovery {
 public:
  struct Found {
    Url url;
    /// The registries that scopes had then. One that is set later approves nothing, since an agent
    /// may be able to write the settings.
    std::map<std::string, Url, std::less<>> scopes;
  };

  UpstreamDiscovery(Path saved_answers, Progress& progress)
      : file_(std::move(saved_answers)), progress_(progress) {}

  /// With no answer, the error gives the line to add to the policy. Thread-safe.
  Result<Url> Find(Ecosystem ecosystem);
  const Result<Found>& FindWithScopes(Ecosystem ecosystem);
  Result<Url> FindDebianMirror(bool security);
  Result<Url> FindCondaChannel();

  /// As they were at most a second ago, so that a server picks up a renewed token. Null if the
  /// ecosystem has none.
  std::shared_ptr<const OperatorSettings> SettingsOf(Ecosystem ecosystem);

  const Path& file() const { return file_; }

 private:
  /// A key of the policy, and how to find its value without.
  struct Question {
    std::string_view table;
    std::string_view key;
    std::string_view tool;
    std::string (*ask)(AskProgram);
    OperatorSettings (*read_settings)() = nullptr;
  };

  const Result<Found>& Answer(const Question& question);
  Result<Found> LoadOrAsk(const Question& question);

  Path file_;
  Progress& progress_;
  std::mutex mutex_;
  std::map<std::pair<std::string_view, std::string_view>, Result<Found>> answers_;
  MemoryCache<OperatorSettings> settings_{1 << 20};
};

}  // namespace tidegate
