#include "workflow/debian/mirrors.h"

#include "core/parallel.h"
#include "verifier/verified_archive.h"

namespace tidegate::debian {
namespace {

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

}  // namespace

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

std::vector<Repository> SnapshotsOf(Context& context, Listing listing) {
  const std::optional<Url>& url = context.policy.debian.snapshot_mirror;
  return url ? Repository::Snapshots(context.http, *url, listing) : std::vector<Repository>();
}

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

Result<DebArchive> FetchPackage(Context& context, const PackageRecord& package, Spool& spool) {
  const std::string subject = "Debian package " + package.name();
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

}  // namespace tidegate::debian
