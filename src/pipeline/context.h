#pragma once

#include <memory>
#include <typeindex>

#include "core/progress.h"
#include "pipeline/admission.h"
#include "registry-mirror/discovery.h"
#include "registry-mirror/http_client.h"
#include "registry-mirror/metadata_cache.h"
#include "store/store.h"

namespace tidegate {

/// How many threads to give to work that mostly waits for the network.
inline constexpr std::size_t kFetchThreads = 24;

/// What one command needs: the home, the policy in force, and the way upstream. Copies share all
/// but their admission's scope.
class Context {
  struct Shared;
  std::shared_ptr<Shared> shared_;

 public:
  Context(Store its_store, Policy its_policy, GateKnowledge knowledge, Progress& its_progress);
  Context Within(const Scope& scope) const { return {shared_, progress, admission.Within(scope)}; }
  Context Watched(Admission::Watcher watcher) const {
    return {shared_, progress, admission.Watched(std::move(watcher))};
  }

  /// The one approved registry for a name. No request about a package is made without this.
  Result<Upstream> UpstreamFor(const ClearedName& name) const;
  /// Its address alone, to compare with or to write into a lockfile.
  Result<Url> RegistryUrlOf(const PackageId& package) const;
  /// Each registry that may be asked, the main one first. For what names no package.
  std::vector<Upstream> ApprovedUpstreams(Ecosystem ecosystem) const;
  /// The RegistryFingerprint() of each.
  std::vector<std::string> ApprovedRegistries(Ecosystem ecosystem) const;
  MetadataCache listings() const { return {store.metadata_cache(), store.staging()}; }

  /// For a name that the registry does not have. One that is already approved is not remembered.
  Status RememberAbsence(const PackageId& package) const;
  /// Starts a release's facts with what this home remembers. `listed` tells, for one with no date,
  /// whether it came later than the package's other releases.
  Result<RegistryFacts> RecallFacts(const Release& release, std::optional<Timestamp> published,
                                    const ListedVersions& listed = {}) const;

  const Result<Feeds>& feeds() const { return admission.gate_.feeds(); }
  const Decisions& decisions() const { return admission.gate_.decisions(); }
  Timestamp now() const { return admission.gate_.now(); }

  /// The one T of this context and its copies, for what an ecosystem keeps between its calls.
  template <typename T>
  T& Kept() const {
    return *static_cast<T*>(
        Slot(typeid(T), []() -> std::shared_ptr<void> { return std::make_shared<T>(); }));
  }

  Store& store;
  const Policy& policy;
  Progress& progress;
  HttpClient& http;
  UpstreamDiscovery& discovery;
  FactStore& facts;
  /// Called before the gate first reads a public feed.
  FeedRefresher& refresh_feed;
  const Admission admission;

 private:
  Context(const std::shared_ptr<Shared>& shared, Progress& its_progress, GateKnowledge& knowledge);
  Context(std::shared_ptr<Shared> shared, Progress& its_progress, Admission its_admission);
  void* Slot(std::type_index type, std::shared_ptr<void> (*make)()) const;
  Result<Upstream> UpstreamOf(const RegistryPolicy& registry, Ecosystem ecosystem) const;
  Result<Upstream> UpstreamOf(const PackageId& package) const;
  /// As it was saved, or else as the operator's settings have it now. It may not be approved.
  std::optional<std::string> RegistryOfScope(Ecosystem ecosystem, std::string_view scope) const;
};

/// Tells registries apart without showing a token in their URLs. A login, a query and a final slash
/// do not count.
std::string RegistryFingerprint(std::string_view url);

}  // namespace tidegate
