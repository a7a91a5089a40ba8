#include "runtime/debian/packages.h"

#include <algorithm>
#include <map>

#include "core/limits.h"
#include "core/parallel.h"
#include "core/target.h"
#include "core/text.h"
#include "store/database.h"
#include "verifier/debian/signed_index.h"
#include "verifier/verified_archive.h"

namespace tidegate::debian {
namespace {

/// The error for a package that neither a mirror nor a snapshot has.
Error GoneFromMirror(const Context& context, const Release& release) {
  const DebianPolicy& policy = context.policy.debian;
  return Error(Code::kUnavailable, "{} is not on the Debian mirror{}", release.ToString(),
               policy.snapshot_mirror ? " or its snapshots" : ", which drops superseded versions")
      .Hint(fmt::format(
          "run `tidegate build --update-runtime` to pin current versions, or {} [debian] "
          "snapshot_mirror in the policy to keep these{}",
          policy.snapshot_mirror ? "check" : "set",
          policy.mirror && !policy.security_mirror
              ? " (a security update needs [debian] security_mirror)"
              : ""));
}

/// None unless the policy names a snapshot mirror.
std::vector<Repository> SnapshotsOf(Context& context, Listing listing) {
  const std::optional<Url>& url = context.policy.debian.snapshot_mirror;
  return url ? Repository::Snapshots(context.http, *url, listing) : std::vector<Repository>();
}

/// The approved mirror of a suite. Security updates may have none.
Result<std::optional<Repository>> MirrorOf(Context& context, Suite suite) {
  const DebianPolicy& policy = context.policy.debian;
  if (suite == Suite::kMain) {
    Url url = policy.mirror ? *policy.mirror : TRY(context.discovery.FindDebianMirror(false));
    return Repository(context.http, std::move(url), suite);
  }
  if (policy.security_mirror) return Repository(context.http, *policy.security_mirror, suite);
  // An operator who names a mirror has not approved whichever other one apt uses.
  if (policy.mirror) return std::nullopt;
  Result<Url> found = context.discovery.FindDebianMirror(true);
  if (found.FailedWith(Code::kUnavailable)) return std::nullopt;
  return Repository(context.http, TRY(std::move(found)), suite);
}

Result<std::string> Download(Context& context, const PackageRecord& package) {
  std::vector<Repository> sources = SnapshotsOf(context, package.listing);
  if (auto mirror = TRY(MirrorOf(context, package.listing.suite))) {
    sources.insert(sources.begin(), *std::move(mirror));
  }
  for (const Repository& source : sources) {
    Result<std::string> bytes = source.FetchPackage(package);
    if (!bytes.FailedWith(Code::kNotFound)) return bytes;
  }
  return GoneFromMirror(context, package.release);
}

constexpr std::string_view kMirrorHint =
    "check that the [debian] mirrors in the policy carry Debian 13";

/// For an index, which every mirror must have: its absence says nothing about any package.
Result<std::vector<PackageRecord>> Required(Result<std::vector<PackageRecord>> index) {
  if (!index.FailedWith(Code::kNotFound)) return index;
  return std::move(index).As(Code::kUnavailable).Hint(kMirrorHint);
}

/// Checks an index against the newest that the mirror has served, and raises that mark.
Status CheckAndRecordDate(Context& context, const std::string& key, const SignedIndex& index) {
  return context.store.ledger().Transaction(Durability::kCache, [&]() -> Status {
    const Memos memos = context.store.memos();
    const std::optional<Memo> seen = TRY(memos.Find(MemoKind::kDebianChoice, key));
    TRY(index.CheckCurrent(Now(), seen ? ParseTimestamp(seen->value).value_or(0) : 0));
    return memos.Save(MemoKind::kDebianChoice, key,
                      {.value = FormatTimestamp(index.date()), .saved_at = Now()});
  });
}

Result<PackageRecord> Matching(const RuntimePin& pin, const PackageRecord& record) {
  if (record.sha256 == pin.sha256) return record;
  return Error(Code::kIntegrity,
               "tidegate.lock pins sha256:{}, but the signed index gives sha256:{}",
               pin.sha256.Hex(), record.sha256.Hex())
      .Hint("find out who changed that line; `tidegate build --update-runtime` writes it afresh");
}

/// Empty if there is no memo, or it cannot be read.
std::vector<PackageRecord> ListIn(const std::optional<Memo>& memo) {
  if (!memo) return {};
  std::vector<PackageRecord> packages;
  for (const std::string_view text : Split(memo->value, "\n\n")) {
    std::optional<PackageRecord> package = PackageRecord::Deserialize(text);
    if (!package) return {};
    packages.push_back(*std::move(package));
  }
  return packages;
}

}  // namespace

Result<DebArchive> FetchPackage(Context& context, const AdmittedRelease& admitted,
                                const PackageRecord& package, Spool& spool) {
  const std::string subject = "Debian package " + admitted.package().name();
  const VerifiedArchive archive =
      TRY(ObtainArchive(
              context.store.archives(), {{"the signed index", Integrity(package.sha256)}},
              [&] { return Download(context, package); }, context.progress)
              .While(subject));
  const CoreSlot slot;
  return DebArchive::Inspect(archive, spool)
      .While(subject)
      .Hint("tell the mirror's operator, as the signed index lists this file");
}

Result<Catalog> Catalog::Open(Context& context) {
  const std::string keyring =
      TRY(ReadFile(context.policy.debian.keyring, limits::kProjectFileBytes)
              .As(Code::kUnavailable)
              .While("reading Debian's keyring")
              .Hint("install debian-archive-keyring, or set [debian] keyring in the policy"));
  return Catalog(context,
                 fmt::format("{} {}", Digest::Of(keyring).Hex(), Target().debian_architecture));
}

Result<std::vector<PackageRecord>> Catalog::ReadIndex(const Repository& repository) {
  const std::string name = fmt::format("the index of {} at {}", CodenameOf(repository.suite()),
                                       repository.url().Redacted());
  const std::string in_release = TRY(repository.FetchInRelease());
  context_.progress.Note("Reading " + name);
  const SignedIndex index =
      TRY(SignedIndex::Verify(in_release, context_.policy.debian.keyring, repository.suite())
              .While(name));
  if (!repository.is_snapshot()) {
    // The mark must outlast a new keyring, but homes may have it only under the keyring's key.
    for (const std::string& key : {KeyOf(name), name})
      TRY(CheckAndRecordDate(context_, key, index).While(name));
  }

  const std::string path = fmt::format("main/binary-{}/Packages.xz", Target().debian_architecture);
  const Hash hash = TRY(index.HashOf(path).While(name));
  const auto download = [&] {
    return repository.FetchIndex(path, index.offers_by_hash() ? std::optional(hash) : std::nullopt);
  };
  const VerifiedArchive list =
      TRY(ObtainArchive(context_.store.archives(), {{"InRelease", Integrity(hash)}}, download,
                        context_.progress)
              .While(name));
  return index.ReadPackages(path, list).While(name);
}

Result<std::vector<Repository>> Catalog::Mirrors() {
  std::vector<Repository> mirrors;
  for (const Suite suite : {Suite::kMain, Suite::kSecurity}) {
    if (auto mirror = TRY(MirrorOf(context_, suite))) mirrors.push_back(*std::move(mirror));
  }
  return mirrors;
}

Result<std::vector<Repository>> Catalog::SourcesFor(const SystemPins& lock) {
  std::vector<Repository> sources = TRY(Mirrors());
  // Security updates are the first to be superseded, and their index is the small one.
  if (lock.security_index_date) {
    std::ranges::move(SnapshotsOf(context_, {Suite::kSecurity, *lock.security_index_date}),
                      std::back_inserter(sources));
  }
  std::ranges::move(SnapshotsOf(context_, {Suite::kMain, lock.index_date}),
                    std::back_inserter(sources));
  return sources;
}

std::string Catalog::KeyOf(std::string_view subject) const {
  return fmt::format("{} {}", scope_, subject);
}

Result<std::optional<PackageRecord>> Catalog::Recall(const Release& release) const {
  const std::optional<Memo> memo =
      TRY(context_.store.memos().Find(MemoKind::kDebianPackage, KeyOf(release.ToString())));
  return memo ? PackageRecord::Deserialize(memo->value) : std::nullopt;
}

Result<std::vector<PackageRecord>> Catalog::RecallList(std::string_view request) const {
  return ListIn(TRY(context_.store.memos().Find(MemoKind::kDebianChoice, KeyOf(request))));
}

Status Catalog::RememberList(std::string_view request,
                             const std::vector<PackageRecord>& packages) const {
  std::vector<std::string> texts;
  std::ranges::transform(packages, std::back_inserter(texts), &PackageRecord::Serialize);
  return context_.store.memos().Save(MemoKind::kDebianChoice, KeyOf(request),
                                     {.value = Join(texts, "\n\n"), .saved_at = Now()});
}

Status Catalog::Remember(const std::vector<PackageRecord>& packages) const {
  if (packages.empty()) return Ok{};
  return context_.store.ledger().Transaction(Durability::kCache, [&]() -> Status {
    for (const PackageRecord& package : packages) {
      TRY(context_.store.memos().Save(MemoKind::kDebianPackage, KeyOf(package.release.ToString()),
                                      {.value = package.Serialize(), .saved_at = Now()}));
    }
    return Ok{};
  });
}

Result<std::vector<PackageRecord>> Catalog::Choose(std::string_view request, Age age,
                                                   const Chooser& choose) {
  const DebianPolicy& policy = context_.policy.debian;
  const bool seeks_security = policy.security_mirror || !policy.mirror;
  const std::string choice = fmt::format("security={} {}", seeks_security, request);
  const std::optional<Memo> memo =
      TRY(context_.store.memos().Find(MemoKind::kDebianChoice, KeyOf(choice)));
  if (memo && age == Age::kRecent &&
      (context_.http.offline() || memo->IsYoungerThan(context_.policy.metadata_max_age_hours))) {
    std::vector<PackageRecord> recalled = ListIn(memo);
    if (!recalled.empty()) return recalled;
  }

  std::vector<PackageRecord> listed;
  for (const Repository& mirror : TRY(Mirrors())) {
    std::vector<PackageRecord> records = TRY(Required(ReadIndex(mirror)));
    if (records.size() > listed.size()) std::swap(records, listed);
    std::ranges::move(records, std::back_inserter(listed));
  }
  std::vector<PackageRecord> chosen = TRY(choose(PackageIndex(listed)).Hint(kMirrorHint));
  TRY(Remember(chosen));
  TRY(RememberList(choice, chosen));
  return chosen;
}

Result<std::vector<Result<PackageRecord>>> Catalog::Confirm(const SystemPins& lock) {
  std::vector<Result<PackageRecord>> answers;
  std::map<Release, std::size_t> unlisted;
  for (const RuntimePin& pin : lock.packages) {
    const std::optional<PackageRecord> record = TRY(Recall(pin.release));
    // Extras bring some of what they recommend, so an index is asked if a memo does not say.
    const bool is_partial =
        record && !record->recommends && !lock.extra_packages.empty() && !context_.http.offline();
    if (!record || is_partial) unlisted.emplace(pin.release, answers.size());
    answers.push_back(record ? Matching(pin, *record) : GoneFromMirror(context_, pin.release));
  }
  if (unlisted.empty()) return answers;

  std::vector<PackageRecord> found;
  for (const Repository& source : TRY(SourcesFor(lock))) {
    if (unlisted.empty()) break;
    Result<std::vector<PackageRecord>> index = ReadIndex(source);
    if (source.is_snapshot() && index.FailedWith(Code::kNotFound)) continue;
    for (PackageRecord& record : TRY(Required(std::move(index)))) {
      const auto pin = unlisted.extract(record.release);
      if (!pin) continue;
      answers[pin.mapped()] = Matching(lock.packages[pin.mapped()], record);
      found.push_back(std::move(record));
    }
  }
  TRY(Remember(found));
  return answers;
}

}  // namespace tidegate::debian
