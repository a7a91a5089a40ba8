#include "workflow/context.h"

namespace tidegate {
namespace {

GateKnowledge RefreshedThrough(const Context* context, GateKnowledge knowledge) {
  if (knowledge.feeds)
    knowledge.feeds->RefreshWith(
        [context](const FeedSource& source) { return context->refresh_feed(source); });
  return knowledge;
}

}  // namespace

Context::Context(Store its_store, Policy its_policy, GateKnowledge knowledge,
                 Progress& its_progress)
    : store(std::move(its_store)),
      policy(std::move(its_policy)),
      progress(its_progress),
      gate(policy, RefreshedThrough(this, std::move(knowledge))),
      http(policy.network),
      discovery(store.home() / "upstreams.toml", progress) {}

Result<Upstream> Context::UpstreamFor(const PackageId& package) {
  const RegistryPolicy& registry = policy.For(package.ecosystem()).RegistryFor(package);
  Url url = registry.url ? *registry.url : TRY(discovery.Find(package.ecosystem()));
  return Upstream{std::move(url), registry.token_env, registry.allow_http, registry.file_origins};
}

}  // namespace tidegate
