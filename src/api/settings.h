#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/file.h"
#include "pipeline/context.h"
#include "registry-mirror/url.h"
#include "workflow/home/home.h"

namespace tidegate::api {

inline constexpr std::int64_t kMostBuildWorkers = 64;

/// The policy's [server] table, which docs/reference/policy.md describes.
struct ServerSettings {
  /// From a whole policy, whose paths are relative to `folder`. An unknown key is an error.
  static Result<ServerSettings> Parse(std::string_view policy, const Path& folder = {});

  std::uint64_t MaxBodyBytes() const { return static_cast<std::uint64_t>(max_body_mib) << 20; }

  std::string tls_certificate;
  std::string tls_key;
  /// Declares a proxy in front, which ends TLS and is reached at this origin.
  std::optional<Url> proxy_url;
  /// In lower case.
  std::vector<std::string> hosts;
  std::vector<std::string> origins;

  std::int64_t max_connections = 1000;
  std::int64_t client_timeout_seconds = 30;
  std::int64_t max_body_mib = 32;
  /// For each caller. 0 is no limit.
  std::int64_t requests_per_second = 1000;
  std::int64_t max_queued_builds = 8;
  std::int64_t max_waiting_reviews = 5000;
  /// 0 leaves the builds to other processes.
  std::int64_t build_workers = 2;
  std::int64_t lease_seconds = 30;

  /// 0 is never.
  std::int64_t feed_refresh_seconds = 3600;
  std::optional<Url> webhook;
  std::string webhook_token_env;
};

struct LoadedPolicy {
  Policy policy;
  std::shared_ptr<const ServerSettings> settings;
  /// What it was made from, so that another process can make it again.
  Path file;
  std::vector<std::string> texts;
};

/// Changes whenever the file, or the folder's list of names, does.
std::string StampOf(const Path& path);

/// A policy that is read again when it changes. Not thread-safe.
class PolicyFile {
 public:
  PolicyFile(Path home, ContextOptions options);

  /// Fails if the policy, or a list that it names, has gone, been emptied or been cut short.
  Result<LoadedPolicy> Load();
  /// Whether it, or a list that it names, differs from the last Load() and is as it was at the last
  /// call. A file that is still being written could parse as a weaker policy.
  bool HasSettledOnChange();

 private:
  std::string Stamp() const;

  Path home_;
  ContextOptions options_;
  std::vector<Path> watched_;
  std::string loaded_stamp_;
  std::string seen_stamp_;
};

}  // namespace tidegate::api
