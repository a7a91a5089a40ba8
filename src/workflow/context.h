#pragma once

#include <memory>
#include <optional>

#include "core/once_map.h"
#include "core/progress.h"
#include "gate/gate.h"
#include "registry-mirror/discovery.h"
#include "registry-mirror/http_client.h"
#include "store/store.h"

namespace tidegate {

namespace npm {
class Packument;
struct KnownRelease;
}  // namespace npm

/// How many threads to give to work that mostly waits for the network.
inline constexpr std::size_t kFetchThreads = 24;

/// What one command needs: the home, the policy in force, and the way upstream.
class Context {
 public:
  Context(Store its_store, Policy its_policy, GateKnowledge knowledge, Progress& its_progress);

  /// The one approved registry for an npm or PyPI name.
  Result<Upstream> UpstreamFor(const PackageId& package);

  Store store;
  Policy policy;
  Progress& progress;
  Gate gate;
  HttpClient http;
  UpstreamDiscovery discovery;
  /// Called before the gate first reads a public feed. Whoever supplies the feeds sets it.
  FeedRefresher refresh_feed;

  /// What choosing versions has read so far. Many ranges share a package, and what was chosen is
  /// then checked, so without these each would be read several times in one command.
  SharedMap<PackageId, npm::Packument> npm_listings;
  SharedMap<Release, npm::KnownRelease> npm_choices;
  SharedMap<PackageId, Timestamp> absences;
};

}  // namespace tidegate
