#include "pipeline/context.h"

#include "core/once_map.h"
#include "core/secrets.h"

namespace tidegate {

struct Context::Shared {
  Shared(Store its_store, Policy its_policy, Progress& its_progress)
      : store(std::move(its_store)),
        policy(std::move(its_policy)),
        http(policy.network),
        discovery(store.home() / "upstreams.toml", its_progress) {}

  Admission AdmissionWith(GateKnowledge knowledge) {
    if (knowledge.feeds) {
      knowledge.feeds->RefreshWith(
          [this](const FeedSource& source) { return refresh_feed(source); });
    }
    return {policy, std::move(knowledge), facts};
  }

  Store store;
  const Policy policy;
  HttpClient http;
  UpstreamDiscovery discovery;
  FactStore facts{store};
  FeedRefresher refresh_feed;
  OnceMap<std::type_index, std::shared_ptr<void>> kept;
};

Context::Context(Store its_store, Policy its_policy, GateKnowledge knowledge,
                 Progress& its_progress)
    : Context(std::make_shared<Shared>(std::move(its_store), std::move(its_policy), its_progress),
              its_progress, knowledge) {}

Context::Context(const std::shared_ptr<Shared>& shared, Progress& its_progress,
                 GateKnowledge& knowledge)
    : Context(shared, its_progress, shared->AdmissionWith(std::move(knowledge))) {}

Context::Context(std::shared_ptr<Shared> shared, Progress& its_progress, Admission its_admission)
    : shared_(std::move(shared)),
      store(shared_->store),
      policy(shared_->policy),
      progress(its_progress),
      http(shared_->http),
      discovery(shared_->discovery),
      facts(shared_->facts),
      refresh_feed(shared_->refresh_feed),
      admission(std::move(its_admission)) {}

void* Context::Slot(std::type_index type, std::shared_ptr<void> (*make)()) const {
  return shared_->kept.Get(type, make).get();
}

Result<Url> Context::RegistryUrlOf(const PackageId& package) const {
  const RegistryPolicy& registry = policy.For(package.ecosystem()).RegistryFor(package);
  return registry.url ? *registry.url : discovery.Find(package.ecosystem());
}

Result<Upstream> Context::UpstreamFor(const ClearedName& name) const {
  const RegistryPolicy& registry =
      policy.For(name.package().ecosystem()).RegistryFor(name.package());
  Url url = TRY(RegistryUrlOf(name.package()));
  return Upstream{std::move(url), registry.token_env, registry.allow_http, registry.file_origins};
}

std::vector<std::string> Context::ApprovedRegistries(Ecosystem ecosystem) const {
  std::vector<std::string> fingerprints;
  const auto add = [&](const RegistryPolicy& registry) {
    const Result<Url> url = registry.url ? *registry.url : discovery.Find(ecosystem);
    if (url) fingerprints.push_back(RegistryFingerprint(url->secret_text()));
  };
  add(policy.For(ecosystem).main);
  for (const EcosystemPolicy::Binding& binding : policy.For(ecosystem).bindings)
    add(binding.registry);
  return fingerprints;
}

Status Context::RememberAbsence(const PackageId& package) const {
  if (admission.IsApprovedName(package)) return Ok{};
  return store.sightings().NoteAbsent(package, now());
}

Result<RegistryFacts> Context::RecallFacts(const Release& release,
                                           std::optional<Timestamp> published) const {
  RegistryFacts recalled{.date_is_first_seen = !published};
  recalled.published = published ? *published : TRY(store.sightings().FirstSeen(release, now()));
  recalled.absent_at = TRY(facts.AbsentAt(release.package));
  return recalled;
}

std::string RegistryFingerprint(std::string_view url) {
  const Result<Url> parsed = Url::Parse(WithoutSecrets(url));
  return Digest::Of(parsed ? parsed->Below("").secret_text() : std::string(url)).ToString();
}

}  // namespace tidegate
