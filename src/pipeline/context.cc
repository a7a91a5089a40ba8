#include "pipeline/context.h"

#include <algorithm>

#include "core/once_map.h"
#include "core/secrets.h"
#include "core/text.h"

namespace tidegate {
namespace {

bool IsAt(const Upstream& upstream, std::string_view url) {
  const Result<Url> parsed = Url::Parse(WithoutLoginOrQuery(url));
  return parsed &&
         upstream.url.WithoutQuery().Below("").secret_text() == parsed->Below("").secret_text();
}

/// The name may be private, and the main registry may have a stranger's package under it.
Error UnapprovedScope(std::string_view whose, const PackageId& package, std::string_view url,
                      std::string_view other_remedy) {
  const std::string_view scope = Cut(package.name(), "/").first;
  const EcosystemTraits& traits = package.ecosystem().traits();
  const Result<Url> parsed = Url::Parse(WithoutLoginOrQuery(url));
  return Error(Code::kUnavailable, "{} settings send {} to {:.200}, which is not approved for it",
               whose, scope, parsed ? parsed->Redacted() : "a registry of its own")
      .Hint(fmt::format(
          R"(the operator can add to the policy: [[{}.bind]] names = ["{}"], with the {} to ask{})",
          traits.name, scope, traits.registry_key, other_remedy));
}

}  // namespace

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

Result<Upstream> Context::UpstreamOf(const RegistryPolicy& registry, Ecosystem ecosystem) const {
  Url url = registry.url ? *registry.url : TRY(discovery.Find(ecosystem));
  return Upstream{.url = std::move(url),
                  .token_env = registry.token_env,
                  .allow_http = registry.allow_http,
                  .file_origins = registry.file_origins,
                  .settings = discovery.SettingsOf(ecosystem)};
}

std::vector<Upstream> Context::ApprovedUpstreams(Ecosystem ecosystem) const {
  const EcosystemPolicy& table = policy.For(ecosystem);
  std::vector<Upstream> upstreams;
  const auto add = [&](const RegistryPolicy& registry) {
    if (Result<Upstream> upstream = UpstreamOf(registry, ecosystem))
      upstreams.push_back(*std::move(upstream));
  };
  add(table.main);
  for (const EcosystemPolicy::Binding& binding : table.bindings) add(binding.registry);
  if (table.main.url) return upstreams;
  if (const auto& found = discovery.FindWithScopes(ecosystem)) {
    for (const auto& [scope, url] : found->scopes)
      add({.url = url, .allow_http = table.main.allow_http});
  }
  return upstreams;
}

std::optional<std::string> Context::RegistryOfScope(Ecosystem ecosystem,
                                                    std::string_view scope) const {
  if (!policy.For(ecosystem).main.url) {
    const auto& found = discovery.FindWithScopes(ecosystem);
    if (found && found->scopes.contains(scope))
      return found->scopes.find(scope)->second.secret_text();
  }
  const std::shared_ptr<const OperatorSettings> settings = discovery.SettingsOf(ecosystem);
  if (!settings || !settings->scope_registries.contains(scope)) return std::nullopt;
  return settings->scope_registries.find(scope)->second;
}

Result<Upstream> Context::UpstreamOf(const PackageId& package) const {
  const Ecosystem ecosystem = package.ecosystem();
  const EcosystemPolicy& table = policy.For(ecosystem);
  const RegistryPolicy& registry = table.RegistryFor(package);
  const std::string_view scope = Cut(package.name(), "/").first;
  if (&registry != &table.main || !scope.starts_with('@')) return UpstreamOf(registry, ecosystem);

  if (const std::optional<std::string> own = RegistryOfScope(ecosystem, scope)) {
    for (Upstream& upstream : ApprovedUpstreams(ecosystem)) {
      if (IsAt(upstream, *own)) return std::move(upstream);
    }
    const std::string afresh =
        fmt::format("; or remove the line {}.{} from {}, to have the settings taken afresh",
                    NameOf(ecosystem), ecosystem.traits().registry_key, discovery.file().string());
    return UnapprovedScope("this machine's", package, *own, table.main.url ? "" : afresh);
  }
  // A registry that the policy names was chosen for every name, whatever projects say.
  Upstream usual = TRY(UpstreamOf(registry, ecosystem));
  const auto projects = admission.scope_registries_.find(scope);
  if (table.main.url || projects == admission.scope_registries_.end() ||
      IsAt(usual, projects->second)) {
    return usual;
  }
  return UnapprovedScope("the project's", package, projects->second, "");
}

Result<Url> Context::RegistryUrlOf(const PackageId& package) const {
  return TRY(UpstreamOf(package)).url;
}

Result<Upstream> Context::UpstreamFor(const ClearedName& name) const {
  return UpstreamOf(name.package());
}

std::vector<std::string> Context::ApprovedRegistries(Ecosystem ecosystem) const {
  std::vector<std::string> fingerprints;
  for (const Upstream& upstream : ApprovedUpstreams(ecosystem))
    fingerprints.push_back(RegistryFingerprint(upstream.url.secret_text()));
  return fingerprints;
}

Status Context::RememberAbsence(const PackageId& package) const {
  if (admission.IsApprovedName(package)) return Ok{};
  return store.sightings().NoteAbsent(package, now());
}

Result<RegistryFacts> Context::RecallFacts(const Release& release,
                                           std::optional<Timestamp> published,
                                           const ListedVersions& listed) const {
  RegistryFacts recalled{.published = published.value_or(0), .date_is_first_seen = !published};
  recalled.absent_at = TRY(facts.AbsentAt(release.package));
  if (published) return recalled;
  const Timestamp listed_at =
      listed ? TRY(store.sightings().FirstListed(release.package, listed, now())) : 0;
  recalled.published = TRY(store.sightings().FirstSeen(release, std::max(now(), listed_at + 1)));
  if (recalled.published <= listed_at) {
    const Url url = TRY(RegistryUrlOf(release.package));
    recalled.undated_index = {url.origin(), RegistryFingerprint(url.secret_text())};
  }
  return recalled;
}

std::string RegistryFingerprint(std::string_view url) {
  const Result<Url> parsed = Url::Parse(WithoutSecrets(url));
  return Digest::Of(parsed ? parsed->Below("").secret_text() : std::string(url)).ToString();
}

}  // namespace tidegate
