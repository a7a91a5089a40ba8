#include "workflow/doctor.h"

#include <algorithm>

#include "core/process.h"
#include "registry-mirror/logins.h"
#include "runtime/machine.h"
#include "workflow/feeds/feeds.h"

namespace tidegate {
namespace {

using State = HostCheck::State;

HostCheck CheckUpstream(std::string name, const Result<Url>& url, State without = State::kMissing) {
  if (url) return {std::move(name), State::kOk, url->Redacted()};
  return {std::move(name), without, url.error().message(), url.error().hint()};
}

HostCheck CheckGpgv() {
  if (const std::optional<Path> path = FindProgram("gpgv")) return {"gpgv", State::kOk, *path};
  return {"gpgv", State::kMissing, "not found; it checks Debian's signed indexes",
          "sudo apt-get install gpgv"};
}

HostCheck CheckKeyring(const std::string& keyring) {
  if (Exists(keyring)) return {"Debian keyring", State::kOk, keyring};
  return {"Debian keyring", State::kMissing, keyring + " does not exist",
          "sudo apt-get install debian-archive-keyring"};
}

std::vector<HostCheck> CheckFeeds(const Context& context) {
  const FeedSettings& settings = context.policy.feeds;
  const Result<Feeds>& feeds = context.feeds();
  const Status usable = feeds ? feeds->CheckFresh(settings, Now()) : feeds.error();
  if (!usable)
    return {{"stored feeds", State::kMissing, usable.error().message(), usable.error().hint()}};
  if (!settings.use_public) return {{"public feeds", State::kOk, "turned off"}};
  std::vector<HostCheck> checks;
  for (const FeedSource& source : settings.sources) {
    if (source.is_public) checks.push_back(DiagnosePublicFeed(context, *feeds, source));
  }
  return checks;
}

std::vector<HostCheck> CheckRegistries(const Context& context, Ecosystem ecosystem) {
  const EcosystemTraits& traits = ecosystem.traits();
  const std::string name = fmt::format("{} {}", traits.title, traits.registry_key);
  std::vector<HostCheck> checks;
  if (!context.policy.For(ecosystem).main.url) {
    if (const Result<Url> url = context.discovery.Find(ecosystem); !url) {
      checks.push_back(
          CheckUpstream(name, url, traits.is_essential ? State::kMissing : State::kDegraded));
    }
  }
  for (const Upstream& upstream : context.ApprovedUpstreams(ecosystem)) {
    HostCheck& check = checks.emplace_back(CheckUpstream(name, upstream.url));
    const Login* login = upstream.token_env.empty() ? LoginFor(upstream, upstream.url) : nullptr;
    if (login == nullptr) continue;
    check.detail += ", with the login in " + login->source;
    if (login->unset_variable.empty()) continue;
    check.state = State::kDegraded;
    check.fix = LoginHint(upstream, upstream.url);
  }
  return checks;
}

/// For a host on which /dev/kvm opens.
HostCheck CheckKvmBoots(Context& context) {
  if (context.policy.sandbox.accelerator == "tcg")
    return {"KVM", State::kUntried, "the policy has microVMs emulated"};
  const Result<std::optional<KvmTrial>> trial = RetryKvm(context);
  if (!trial) return {"KVM", State::kUntried, trial.error().message(), trial.error().hint()};
  if (!*trial) {
    return {"KVM", State::kUntried,
            "/dev/kvm opens; the first microVM will show whether it boots a guest"};
  }
  if ((*trial)->boots) return {"KVM", State::kOk, "a trial guest booted"};
  return {"KVM", State::kDegraded, "/dev/kvm opens, but guests are emulated: " + (*trial)->reason,
          "turn on nested virtualisation, or stop any other hypervisor, and run this again"};
}

std::vector<HostCheck> CheckSandbox(Context& context) {
  std::vector<HostCheck> checks = CheckSandboxHost();
  HostCheck& kvm = *std::ranges::find(checks, "KVM", &HostCheck::name);
  if (kvm.state == State::kOk) {
    kvm = std::ranges::count(checks, State::kMissing, &HostCheck::state) == 0
              ? CheckKvmBoots(context)
              : HostCheck{"KVM", State::kUntried, "/dev/kvm opens"};
  }
  // KVM is the one thing whose lack only slows VMs down, unless the policy demands it.
  if (kvm.state == State::kDegraded && context.policy.sandbox.accelerator == "kvm")
    kvm.state = State::kMissing;
  return checks;
}

}  // namespace

std::vector<HostCheck> Diagnose(Context& context, const Path& policy_file) {
  const Policy& policy = context.policy;
  std::vector<HostCheck> checks = {
      {"home", State::kOk, context.store.home()},
      {"policy", State::kOk,
       policy_file.string() +
           (Exists(policy_file) ? "" : " does not exist, so the defaults apply")},
  };
  for (const Ecosystem ecosystem : RegistryEcosystems())
    std::ranges::move(CheckRegistries(context, ecosystem), std::back_inserter(checks));
  const std::optional<Url>& mirror = policy.debian.mirror;
  checks.insert(
      checks.end(),
      {CheckUpstream("Debian mirror", mirror ? *mirror : context.discovery.FindDebianMirror(false)),
       CheckGpgv(), CheckKeyring(policy.debian.keyring)});
  if (const std::optional<Url>& channel = policy.conda.channel.url; policy.conda.enabled) {
    checks.push_back(CheckUpstream("conda channel",
                                   channel ? *channel : context.discovery.FindCondaChannel(),
                                   State::kDegraded));
  }
  std::ranges::move(CheckFeeds(context), std::back_inserter(checks));
  std::ranges::move(CheckSandbox(context), std::back_inserter(checks));
  return checks;
}

}  // namespace tidegate
