#include "workflow/context.h"

#include "workflow/context_parts.h"
#include "workflow/fleet/membership.h"
#include "workflow/home/losses.h"
#include "workflow/home/policy_reading.h"
#include "workflow/public_feeds.h"

namespace tidegate {
namespace {

GateKnowledge RefreshedThrough(const Context* context, GateKnowledge knowledge) {
  if (!knowledge.feeds) return knowledge;
  knowledge.feeds->RefreshWith([context](const FeedSource& source) -> Result<std::string> {
    std::string failure = TRY(context->refresh_feed(source));
    // To lose the file must not turn a home that had the feed into one that goes on without it.
    TRY(CheckFeedIsKept(context->store, source.name));
    if (Exists(FeedPath(context->store.feeds(), source.name)))
      std::ignore = RememberFeed(context->store, source.name);
    return failure;
  });
  return knowledge;
}

}  // namespace

Result<Path> HomeFor(const ContextOptions& options) {
  return options.home.empty() ? DefaultHome() : options.home;
}

Result<std::unique_ptr<Context>> OpenContextUnder(Policy policy, const Path& home,
                                                  Progress& progress) {
  Store store = TRY(Store::Open(home));
  GateKnowledge knowledge{.feeds = OpenKeptFeeds(store, policy.feeds), .now = Now()};
  knowledge.decisions = TRY(store.reviews().Decisions());
  auto context = std::make_unique<Context>(std::move(store), std::move(policy),
                                           std::move(knowledge), progress);
  TRY(fleet::JoinIfShared(*context));
  TRY(CheckStillInFleet(context->store));
  return context;
}

Result<std::unique_ptr<Context>> Context::Open(const ContextOptions& options, Progress& progress) {
  const Path home = TRY(HomeFor(options));
  PolicyReading reading(options, home);
  std::unique_ptr<Context> context = TRY(OpenContextUnder(TRY(reading.Take()), home, progress));
  // On a full disk the next command tries again, and this one may be `image gc`.
  std::ignore = reading.Remember();
  return context;
}

Context::Context(Store its_store, Policy its_policy, GateKnowledge knowledge,
                 Progress& its_progress)
    : store(std::move(its_store)),
      policy(std::move(its_policy)),
      progress(its_progress),
      gate(policy, RefreshedThrough(this, std::move(knowledge))),
      http(policy.network),
      discovery(store.home() / "upstreams.toml", progress),
      refresh_feed([this](const FeedSource& source) { return RefreshIfDue(*this, source); }) {}

Result<Upstream> Context::UpstreamFor(const PackageId& package) {
  const RegistryPolicy& registry = policy.For(package.ecosystem()).RegistryFor(package);
  Url url = registry.url ? *registry.url : TRY(discovery.Find(package.ecosystem()));
  return Upstream{std::move(url), registry.token_env, registry.allow_http, registry.file_origins};
}

}  // namespace tidegate
