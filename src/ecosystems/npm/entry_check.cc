#include "ecosystems/npm/entry_check.h"

#include <algorithm>

#include "core/integrity.h"
#include "core/npm/semver.h"
#include "core/npm/traits.h"
#include "core/text.h"
#include "ecosystems/npm/registry.h"
#include "resolver/npm/pinned_sources.h"
#include "resolver/npm/sources.h"
#include "runtime/pinned_sources.h"

namespace tidegate::npm {
namespace {

/// Whether the lockfile's URL is the one that the approved registry gives, whatever its form.
Result<bool> IsRegistrysOwnUrl(Context& context, const Release& release, std::string_view url) {
  const Judged<ClearedName> name = context.admission.Clear(release, true);
  if (!name) return false;
  Result<KnownRelease> known = LookUpRelease(context, *name);
  if (known.FailedWith(Code::kNotFound)) return false;
  const std::string listed = TRY(std::move(known)).facts.tarball_url;
  // A lockfile that was sent to a server, or kept in a recipe, has lost the registry's token.
  const auto comparable = [](std::string_view text) {
    return PercentDecoded(WithoutSecrets(Cut(text, "#").first));
  };
  return !listed.empty() && comparable(url) == comparable(listed);
}

void CheckUrl(const Admission& admission, const LockEntry& entry, const Release& release,
              Context* asking, Report& report) {
  if (entry.resolved.empty() ||
      UrlNamesRelease(entry.resolved, entry.manifest.name, entry.manifest.version)) {
    return;
  }
  if (asking != nullptr) {
    const Result<bool> is_own = IsRegistrysOwnUrl(*asking, release, entry.resolved);
    if (!is_own) report.Add(release, {admission.Explain(is_own.error())});
    if (!is_own || *is_own) return;
  }
  Flag(admission, entry, Rule::kSource,
       fmt::format("the lockfile's URL does not name this release: {:.300}",
                   WithoutSecrets(entry.resolved)),
       kTamperHint, report);
}

std::string KeyOf(const Manifest& manifest) {
  return manifest.name + "@" + manifest.version;
}

}  // namespace

Subject SubjectOf(const LockEntry& entry) {
  return {kEcosystem, entry.manifest.name, entry.manifest.version};
}

void Flag(const Admission& admission, const LockEntry& entry, Rule rule, std::string message,
          std::string_view next_step, Report& report) {
  const Subject subject = SubjectOf(entry);
  report.Add(subject, {admission.Raise(subject, entry.integrity, rule, std::move(message),
                                       std::string(next_step))});
}

Judged<AdmittedRelease> AdmitSource(const Admission& admission, const LockEntry& entry) {
  const std::optional<PinnedSource> source = PinnedSourceOf(entry);
  const Result<PackageId> package = PackageId::Parse(kEcosystem, entry.manifest.name);
  if (!source || !package) return {};
  return admission.Admit(CandidateFrom({*package}, *source));
}

std::optional<Release> CheckOrigin(const Admission& admission, const LockEntry& entry,
                                   Report& report, Context* asking) {
  using Kind = LockEntry::Kind;
  const Manifest& manifest = entry.manifest;
  if (entry.kind == Kind::kForeign) {
    Judged<AdmittedRelease> source = AdmitSource(admission, entry);
    if (!source && source.findings.empty())
      source.findings = admission.Foreign(SubjectOf(entry), entry.origin, entry.resolved);
    if (!source.findings.empty()) report.Add(SubjectOf(entry), source.findings);
  }
  if (entry.kind != Kind::kRegistry && entry.kind != Kind::kBundled) return std::nullopt;

  const Judged<PackageId> package = admission.ParseName(kEcosystem, manifest.name);
  if (!package) {
    report.Add(SubjectOf(entry), package.findings);
    return std::nullopt;
  }
  Release release{*package, manifest.version};
  if (entry.kind == Kind::kBundled) {
    report.Add(release, admission.ClearListed(release).findings);
    // Its publisher may have had it from anywhere, but not from another release's place.
    if (Contains(entry.resolved, "/-/")) CheckUrl(admission, entry, release, nullptr, report);
    return std::nullopt;
  }
  if (!Version::Parse(release.version) || !IsAlphanumericOr(release.version, ".-+")) {
    Flag(admission, entry, Rule::kInvalidName, "the lockfile gives it no exact version",
         kTamperHint, report);
    return std::nullopt;
  }
  CheckUrl(admission, entry, release, asking, report);
  return release;
}

void CheckHasHash(const Admission& admission, const LockEntry& entry, LockFormat format,
                  Report& report) {
  if (Integrity::Parse(entry.integrity)) return;
  Flag(admission, entry, Rule::kIntegrity,
       entry.integrity.empty() ? "the lockfile gives it no hash"
                               : "the lockfile's hash for it is malformed or of an unknown kind",
       MissingHashHint(format), report);
}

std::vector<Pin> CheckPins(const Admission& admission, const LockEntry& entry, LockFormat format,
                           const ReleaseFacts& facts, Report& report) {
  const char* pinner = format == LockFormat::kYarnBerry ? "tidegate.lock" : "the lockfile";
  std::vector<Pin> pins;
  if (const std::optional<Integrity> parsed = Integrity::Parse(entry.integrity)) {
    const Integrity& pinned = pins.emplace_back(Pin{pinner, *parsed}).integrity;
    if (facts.integrity && pinned.Contradicts(*facts.integrity)) {
      Flag(admission, entry, Rule::kIntegrity,
           fmt::format("{} pins {}, but the registry publishes {}", pinner, pinned.ToString(),
                       facts.integrity->ToString()),
           kTamperHint, report);
    }
  }
  if (facts.integrity) pins.push_back({"the registry", *facts.integrity});
  return pins;
}

void CheckPlatform(const Admission& admission, const LockEntry& entry, const Target& target,
                   Report& report) {
  if (!entry.manifest.FitsPlatform(target)) {
    Flag(admission, entry, Rule::kCouldNotCheck,
         fmt::format("it is required, but does not run on {} {} with {}", target.os, target.cpu,
                     target.libc),
         "make it an optional dependency, or remove it", report);
  }
}

void ApplyBorrowedHashes(LockTree& tree) {
  for (auto& [path, entry] : tree.entries) {
    if (entry.kind != LockEntry::Kind::kRegistry) continue;
    const auto pinned = tree.borrowed_hashes.find(KeyOf(entry.manifest));
    if (pinned != tree.borrowed_hashes.end()) entry.integrity = pinned->second;
  }
}

void BorrowHash(LockEntry& entry, const ReleaseFacts& facts) {
  if (entry.integrity.empty() && facts.integrity) entry.integrity = facts.integrity->ToString();
}

BorrowedHashes HashesToPin(const LockTree& tree) {
  BorrowedHashes hashes;
  for (const auto& [path, entry] : tree.entries) {
    if (entry.kind == LockEntry::Kind::kRegistry && !entry.integrity.empty()) {
      hashes[KeyOf(entry.manifest)] = entry.integrity;
    }
  }
  return hashes;
}

}  // namespace tidegate::npm
