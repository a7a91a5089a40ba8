#include "ecosystems/npm/registry.h"

#include <algorithm>
#include <set>

#include "core/memory_cache.h"
#include "core/npm/registry_signature.h"
#include "core/text.h"
#include "ecosystems/plugin.h"
#include "pipeline/admission.h"
#include "pipeline/context.h"
#include "registry-mirror/npm/history.h"
#include "registry-mirror/npm/packument.h"
#include "registry-mirror/npm/registry.h"
#include "resolver/npm/version_picker.h"
#include "verifier/verified_archive.h"

namespace tidegate::npm {
namespace {

using Signature = Publication::Signature;
using SharedKeys = std::shared_ptr<const Result<RegistryKeys>>;

/// Reading a key costs as much as ten signatures do, so the keys, or the failure to get them, are
/// held for a minute. Only offline is that failure handed on, for the caller to pass over.
Result<SharedKeys> KeysFor(Context& context, const ClearedName& name,
                           std::optional<std::int64_t> max_age_seconds) {
  constexpr std::int64_t kHeldSeconds = 60;
  static MemoryCache<Result<RegistryKeys>> held(1 << 20);
  const Upstream registry = TRY(context.UpstreamFor(name));
  const std::vector<std::string>& pinned =
      context.policy.For(kEcosystem).RegistryFor(name.package()).signing_keys;
  const auto read = [&]() -> Result<RegistryKeys> {
    if (!pinned.empty()) return RegistryKeys::Pinned(pinned);
    const RegistryClient client(context.http, context.listings());
    return RegistryKeys::Published(TRY(client.GetKeys(registry, max_age_seconds)).root());
  };
  SharedKeys keys =
      held.Get(fmt::format("{} {} {} {}", context.store.home().string(), registry.url.secret_text(),
                           max_age_seconds.value_or(-1), Join(pinned, " ")),
               [&] { return Keepable<Result<RegistryKeys>>{read(), 0, kHeldSeconds}; });
  if (*keys || context.http.offline()) return keys;
  return Error(Code::kUnavailable, "the registry's signing keys could not be fetched: {}",
               keys->error().message())
      .Hint("try again, or pin the registry's keys under [npm] signing_keys");
}

Status CheckRegistrySignature(Context& context, const ClearedName& name, const ReleaseFacts& facts,
                              std::string_view signatures_text, Publication& publication) {
  if (signatures_text.empty()) return Ok{};
  const Result<JsonDocument> parsed = JsonDocument::Parse(signatures_text);
  const JsonView signatures = parsed ? parsed->root() : JsonView();
  if (parsed && (!signatures || (signatures.IsArray() && signatures.Items().empty()))) return Ok{};

  const SharedKeys keys =
      TRY(KeysFor(context, name, context.policy.metadata_max_age_hours * kSecondsPerHour));
  if (!*keys || (*keys)->empty()) {
    publication.signature = Signature::kUnchecked;
    publication.signature_trouble = *keys ? "the registry lists no keys" : keys->error().message();
    return Ok{};
  }
  // What is signed is the text that the archive's pin was read from.
  std::string integrity = facts.record["dist"]["integrity"].Text();
  if (!Integrity::Parse(integrity)) integrity = facts.integrity ? facts.integrity->ToString() : "";
  const std::string message =
      fmt::format("{}@{}:{}", name.package().name(), facts.manifest.version, integrity);
  Status verified = (*keys)->Verify(message, signatures, facts.published);
  if (verified.FailedWith(Code::kNotFound)) {
    // The key may be newer than the cached list.
    const SharedKeys current = TRY(KeysFor(context, name, std::nullopt));
    if (*current) verified = (*current)->Verify(message, signatures, facts.published);
  }
  publication.signature = verified ? Signature::kValid : Signature::kInvalid;
  if (!verified) publication.signature_trouble = verified.error().message();
  return Ok{};
}

std::vector<ArchiveFacts::Script> ListedScripts(const JsonDocument& record) {
  std::vector<ArchiveFacts::Script> scripts;
  for (const char* event : {"preinstall", "install", "postinstall"}) {
    std::string command = record["scripts"][event].Text();
    if (!command.empty()) scripts.push_back({event, std::move(command)});
  }
  if (scripts.empty() && record["hasInstallScript"].IsTrue()) scripts.push_back({"install", ""});
  return scripts;
}

/// By the package behind each name, so that an alias cannot put another in a known one's place.
std::vector<std::string> DependenciesAdded(const Manifest& before, const Manifest& after) {
  const std::vector<PackageId> old = PackagesNamedBy(before);
  std::set<PackageId> seen(old.begin(), old.end());
  std::vector<std::string> added;
  for (const PackageId& package : PackagesNamedBy(after)) {
    if (seen.insert(package).second) added.push_back(package.name());
  }
  return added;
}

/// How a release was published. Checks the registry's signature too, and so may ask it for its
/// keys. Thread-safe.
Result<std::shared_ptr<const Publication>> DescribePublication(Context& context,
                                                               const ClearedName& name,
                                                               const Packument& packument,
                                                               const ReleaseFacts& facts) {
  Publishing listed = Publishing::Read(facts.publishing);
  Publication publication{
      .publisher = std::move(listed.publisher),
      .maintainers = listed.maintainers.empty() ? packument.Maintainers() : listed.maintainers,
      .is_trusted_publishing = listed.is_trusted_publishing,
      .has_provenance = listed.has_provenance,
      .scripts = ListedScripts(facts.record),
      .repository = std::move(listed.repository),
      .commit = std::move(listed.commit),
      .earlier = std::move(listed.earlier)};
  TRY(CheckRegistrySignature(context, name, facts, listed.signatures, publication));
  if (const auto entry = listed.before_publisher ? packument.Find(listed.before_publisher->version)
                                                 : std::nullopt) {
    // If that record cannot be read, every dependency counts as added.
    const Result<ReleaseFacts> before = FactsOf(*entry);
    publication.handover = {
        *listed.before_publisher,
        DependenciesAdded(before ? before->manifest : Manifest(), facts.manifest)};
  }
  return std::make_shared<const Publication>(std::move(publication));
}

using Search = std::function<Result<std::optional<KnownRelease>>(const Packument&)>;

RegistryClient ClientOf(Context& context) {
  return {context.http, context.listings()};
}

/// Asks the registry before it says that nothing matches, since the match may be newer than the
/// cache.
Result<KnownRelease> Find(Context& context, const ClearedName& name, std::string_view wanted,
                          std::int64_t max_age_seconds, const Search& search) {
  const PackageId& package = name.package();
  const Upstream registry = TRY(context.UpstreamFor(name));
  const RegistryClient client = ClientOf(context);
  if (const std::optional<Packument> cached =
          client.FindCached(registry, package, max_age_seconds)) {
    if (std::optional<KnownRelease> found = TRY(search(*cached))) return *std::move(found);
  }
  const Result<Packument> packument = client.Refresh(registry, package);
  if (packument.FailedWith(Code::kNotFound)) TRY(context.RememberAbsence(package));
  if (!packument) return packument.error();
  if (std::optional<KnownRelease> found = TRY(search(*packument))) return *std::move(found);
  return Error(Code::kNotFound, "the approved registry has no release of {} that matches '{}'",
               package.name(), wanted);
}

}  // namespace

Result<KnownRelease> DescribeRelease(Context& context, const ClearedName& name,
                                     const Packument& packument, ReleaseFacts facts) {
  Candidate candidate{.release = {name.package(), facts.manifest.version},
                      .integrity = facts.integrity ? facts.integrity->ToString() : ""};
  candidate.registry = TRY(context.RecallFacts(candidate.release, facts.published, [&] {
    std::vector<std::string> versions;
    for (const Packument::Entry& entry : packument.Entries()) versions.emplace_back(entry.version);
    return versions;
  }));
  candidate.archive = candidate.integrity;
  candidate.registry->maintained_since = packument.MaintainedSince();
  candidate.registry->lacks_hash = !facts.integrity;
  candidate.registry->deprecation = facts.deprecation;
  candidate.registry->license = facts.license;
  candidate.registry->publication = TRY(DescribePublication(context, name, packument, facts));
  return KnownRelease{std::move(facts), std::move(candidate)};
}

Result<KnownRelease> LookUpRelease(Context& context, const ClearedName& name) {
  const Release& release = name.release();
  if (const auto chosen = context.Kept<Choices>().releases.Find(release)) return *chosen;
  const auto search = [&](const Packument& packument) -> Result<std::optional<KnownRelease>> {
    const std::optional<Packument::Entry> entry = packument.Find(release.version);
    if (!entry) return std::nullopt;
    return TRY(DescribeRelease(context, name, packument, TRY(FactsOf(*entry))));
  };
  return Find(context, name, release.version,
              context.policy.metadata_max_age_hours * kSecondsPerHour, search);
}

Result<KnownRelease> ChooseRelease(Context& context, const ClearedName& name, const Spec& spec,
                                   const Target& target, Freshness freshness,
                                   const PackageManager& installer) {
  const auto search = [&](const Packument& packument) -> Result<std::optional<KnownRelease>> {
    VersionChoice choice(context.admission);
    std::optional<KnownRelease> chosen;
    const auto accept = [&](ReleaseFacts facts) -> Result<bool> {
      KnownRelease offered = TRY(DescribeRelease(context, name, packument, std::move(facts)));
      const bool is_done = choice.Offer(offered.candidate);
      if (choice.chosen().release == offered.candidate.release) chosen = std::move(offered);
      return is_done || installer.sees_refused;
    };
    TRY(OfferVersions(packument, spec, target, accept, installer));
    if (!chosen) return chosen;
    context.Kept<Choices>().releases.Put(chosen->candidate.release, *chosen);
    chosen->explanation = choice.Explain();
    return chosen;
  };
  if (const auto known = context.Kept<Choices>().listings.Find(name.package());
      known && freshness == Freshness::kRecent) {
    if (std::optional<KnownRelease> found = TRY(search(*known))) return *std::move(found);
  }
  return Find(context, name, spec.selector,
              freshness == Freshness::kCurrent ? 0 : context.policy.ListingMaxAgeSeconds(),
              [&](const Packument& packument) {
                context.Kept<Choices>().listings.Put(name.package(), packument);
                return search(packument);
              });
}

std::vector<PackageId> PackagesNamedBy(const Manifest& manifest) {
  std::vector<PackageId> packages;
  for (const auto& [name, dependency] : manifest.dependencies) {
    // A bundled name need not be the publisher's on the registry, so it is no endorsement.
    // Nor is an optional peer, which the release does not need.
    if (std::ranges::count(manifest.bundled, name) > 0 ||
        dependency.kind == Dependency::Kind::kOptionalPeer) {
      continue;
    }
    Result<PackageId> package = PackageId::Parse(kEcosystem, PackageBehind(name, dependency.spec));
    if (package) packages.push_back(*std::move(package));
  }
  return packages;
}

Result<Packument> ReadPackument(Context& context, const ClearedName& name,
                                std::int64_t max_age_seconds, const Suffices<Packument>& suffices) {
  const PackageId& package = name.package();
  const Upstream registry = TRY(context.UpstreamFor(name));
  const RegistryClient client(context.http, context.listings());
  const auto read = [&](std::int64_t age_seconds) -> Result<Packument> {
    if (auto cached = client.FindCached(registry, package, age_seconds)) return *std::move(cached);
    return client.Refresh(registry, package);
  };
  return ReadOrRecall(context, package, max_age_seconds, suffices, read);
}

Result<KnownRelease> ReadRelease(Context& context, const ClearedName& release,
                                 std::int64_t max_age_seconds) {
  const std::string& version = release.release().version;
  const Packument packument =
      TRY(ReadPackument(context, release, max_age_seconds,
                        [&](const Packument& cached) { return cached.Find(version).has_value(); }));
  if (const auto entry = packument.Find(version))
    return DescribeRelease(context, release, packument, TRY(FactsOf(*entry)));
  return Error(Code::kNotFound, "the approved registry has no release {}",
               release.release().ToString());
}

}  // namespace tidegate::npm
