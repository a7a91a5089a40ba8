#include "workflow/doctor.h"

#include <algorithm>

#include "core/process.h"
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

}  // namespace

std::vector<HostCheck> Diagnose(Context& context, const Path& policy_file) {
  const Policy& policy = context.policy;
  std::vector<HostCheck> checks = {
      {"home", State::kOk, context.store.home()},
      {"policy", State::kOk,
       policy_file.string() +
           (Exists(policy_file) ? "" : " does not exist, so the defaults apply")},
  };
  for (const Ecosystem ecosystem : RegistryEcosystems()) {
    const EcosystemTraits& traits = ecosystem.traits();
    const std::optional<Url>& url = policy.For(ecosystem).main.url;
    checks.push_back(CheckUpstream(fmt::format("{} {}", traits.title, traits.registry_key),
                                   url ? *url : context.discovery.Find(ecosystem),
                                   traits.is_essential ? State::kMissing : State::kDegraded));
  }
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
  const Result<std::optional<bool>> kvm_boots = RememberedKvmTrial(context.store);
  for (HostCheck& check : CheckSandboxHost()) {
    if (check.name == "KVM" && check.state == State::kOk && kvm_boots && *kvm_boots == false) {
      check = {check.name, State::kDegraded,
               "/dev/kvm opens, but a trial guest did not boot, so microVMs are emulated",
               R"(enable nested virtualisation; [sandbox] accelerator = "kvm" tries again)"};
    }
    // KVM is the one thing whose lack only slows VMs down, unless the policy demands it.
    if (check.state == State::kDegraded && policy.sandbox.accelerator == "kvm") {
      check.state = State::kMissing;
    }
    checks.push_back(std::move(check));
  }
  return checks;
}

}  // namespace tidegate
