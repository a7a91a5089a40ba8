#include <set>

#include "core/npm/registry_signature.h"
#include "core/npm/traits.h"
#include "core/text.h"
#include "registry-mirror/npm/history.h"
#include "registry-mirror/npm/registry.h"
#include "workflow/mirror/memory_cache.h"
#include "workflow/npm/registry_access.h"
#include "workflow/verification/publications.h"

namespace tidegate {
namespace {

using Signature = Publication::Signature;
using SharedKeys = std::shared_ptr<const Result<npm::RegistryKeys>>;

/// Reading a key costs as much as ten signatures do, so the keys, or the failure to get them, are
/// held for a minute. Only offline is that failure handed on, for the caller to pass over.
Result<SharedKeys> KeysFor(Context& context, const PackageId& package,
                           std::optional<std::int64_t> max_age_seconds) {
  constexpr std::int64_t kHeldSeconds = 60;
  static mirror::MemoryCache<Result<npm::RegistryKeys>> held(1 << 20);
  const Upstream registry = TRY(context.UpstreamFor(package));
  const std::vector<std::string>& pinned =
      context.policy.For(npm::kEcosystem).RegistryFor(package).signing_keys;
  const auto read = [&]() -> Result<npm::RegistryKeys> {
    if (!pinned.empty()) return npm::RegistryKeys::Pinned(pinned);
    const npm::RegistryClient client(context.http,
                                     {context.store.metadata_cache(), context.store.staging()});
    return npm::RegistryKeys::Published(TRY(client.GetKeys(registry, max_age_seconds)).root());
  };
  SharedKeys keys = held.Get(
      fmt::format("{} {} {} {}", context.store.home().string(), registry.url.secret_text(),
                  max_age_seconds.value_or(-1), Join(pinned, " ")),
      [&] { return mirror::Keepable<Result<npm::RegistryKeys>>{read(), 0, kHeldSeconds}; });
  if (*keys || context.http.offline()) return keys;
  return Error(Code::kUnavailable, "the registry's signing keys could not be fetched: {}",
               keys->error().message())
      .Hint("try again, or pin the registry's keys under [npm] signing_keys");
}

Status CheckRegistrySignature(Context& context, const PackageId& package,
                              const npm::ReleaseFacts& facts, std::string_view signatures_text,
                              Publication& publication) {
  if (signatures_text.empty()) return Ok{};
  const Result<JsonDocument> parsed = JsonDocument::Parse(signatures_text);
  const JsonView signatures = parsed ? parsed->root() : JsonView();
  if (parsed && (!signatures || (signatures.IsArray() && signatures.Items().empty()))) return Ok{};

  const SharedKeys keys =
      TRY(KeysFor(context, package, context.policy.metadata_max_age_hours * kSecondsPerHour));
  if (!*keys || (*keys)->empty()) {
    publication.signature = Signature::kUnchecked;
    publication.signature_trouble = *keys ? "the registry lists no keys" : keys->error().message();
    return Ok{};
  }
  // What is signed is the text that the archive's pin was read from.
  std::string integrity = facts.record["dist"]["integrity"].Text();
  if (!Integrity::Parse(integrity)) integrity = facts.integrity ? facts.integrity->ToString() : "";
  const std::string message =
      fmt::format("{}@{}:{}", package.name(), facts.manifest.version, integrity);
  Status verified = (*keys)->Verify(message, signatures, facts.published);
  if (verified.FailedWith(Code::kNotFound)) {
    // The key may be newer than the cached list.
    const SharedKeys current = TRY(KeysFor(context, package, std::nullopt));
    if (*current) verified = (*current)->Verify(message, signatures, facts.published);
  }
  publication.signature = verified ? Signature::kValid : Signature::kInvalid;
  if (!verified) publication.signature_trouble = verified.error().message();
  return Ok{};
}

std::vector<Survey::Script> ListedScripts(const JsonDocument& record) {
  std::vector<Survey::Script> scripts;
  for (const char* event : {"preinstall", "install", "postinstall"}) {
    std::string command = record["scripts"][event].Text();
    if (!command.empty()) scripts.push_back({event, std::move(command)});
  }
  if (scripts.empty() && record["hasInstallScript"].IsTrue()) scripts.push_back({"install", ""});
  return scripts;
}

/// By the package behind each name, so that an alias cannot put another in a known one's place.
std::vector<std::string> DependenciesAdded(const npm::Manifest& before,
                                           const npm::Manifest& after) {
  const std::vector<PackageId> old = npm::PackagesNamedBy(before);
  std::set<PackageId> seen(old.begin(), old.end());
  std::vector<std::string> added;
  for (const PackageId& package : npm::PackagesNamedBy(after)) {
    if (seen.insert(package).second) added.push_back(package.name());
  }
  return added;
}

}  // namespace

Result<std::shared_ptr<const Publication>> DescribePublication(Context& context,
                                                               const PackageId& package,
                                                               const npm::Packument& packument,
                                                               const npm::ReleaseFacts& facts) {
  npm::Publishing listed = npm::Publishing::Read(facts.publishing);
  Publication publication{
      .publisher = std::move(listed.publisher),
      .maintainers = listed.maintainers.empty() ? packument.Maintainers() : listed.maintainers,
      .is_trusted_publishing = listed.is_trusted_publishing,
      .has_provenance = listed.has_provenance,
      .scripts = ListedScripts(facts.record),
      .repository = std::move(listed.repository),
      .commit = std::move(listed.commit),
      .earlier = std::move(listed.earlier)};
  TRY(CheckRegistrySignature(context, package, facts, listed.signatures, publication));
  if (const auto entry = listed.before_publisher ? packument.Find(listed.before_publisher->version)
                                                 : std::nullopt) {
    // If that record cannot be read, every dependency counts as added.
    const Result<npm::ReleaseFacts> before = npm::FactsOf(*entry);
    publication.handover = {
        *listed.before_publisher,
        DependenciesAdded(before ? before->manifest : npm::Manifest(), facts.manifest)};
  }
  return std::make_shared<const Publication>(std::move(publication));
}

}  // namespace tidegate
