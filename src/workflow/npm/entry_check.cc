#include "workflow/npm/entry_check.h"

#include "core/integrity.h"
#include "core/npm/semver.h"
#include "core/npm/traits.h"
#include "core/text.h"
#include "resolver/npm/sources.h"

namespace tidegate::npm {
namespace {

void CheckUrl(const Gate& gate, const LockEntry& entry, Report& report) {
  if (entry.resolved.empty() ||
      UrlNamesRelease(entry.resolved, entry.manifest.name, entry.manifest.version)) {
    return;
  }
  Flag(gate, entry, Rule::kSource,
       fmt::format("the lockfile's URL does not name this release: {:.300}",
                   WithoutSecrets(entry.resolved)),
       kTamperHint, report);
}

}  // namespace

Subject SubjectOf(const LockEntry& entry) {
  return {kEcosystem, entry.manifest.name, entry.manifest.version};
}

void Flag(const Gate& gate, const LockEntry& entry, Rule rule, std::string message,
          std::string_view next_step, Report& report) {
  const Subject subject = SubjectOf(entry);
  report.Add(subject, {gate.Raise(subject, entry.integrity, rule, std::move(message),
                                  std::string(next_step))});
}

std::optional<Release> CheckOrigin(const Gate& gate, const LockEntry& entry, Report& report) {
  using Kind = LockEntry::Kind;
  const Manifest& manifest = entry.manifest;
  if (entry.kind == Kind::kForeign) {
    report.Add(SubjectOf(entry), gate.JudgeForeign(SubjectOf(entry), entry.origin, entry.resolved));
  }
  if (entry.kind != Kind::kRegistry && entry.kind != Kind::kBundled) return std::nullopt;

  Result<PackageId> package = PackageId::Parse(kEcosystem, manifest.name);
  if (!package) {
    report.Add(SubjectOf(entry), gate.JudgeInvalidName(kEcosystem, manifest.name));
    return std::nullopt;
  }
  Release release{*std::move(package), manifest.version};
  if (entry.kind == Kind::kBundled) {
    report.Add(release, gate.JudgeListed(release));
    // Its publisher may have had it from anywhere, but not from another release's place.
    if (Contains(entry.resolved, "/-/")) CheckUrl(gate, entry, report);
    return std::nullopt;
  }
  if (!Version::Parse(release.version) || !IsAlphanumericOr(release.version, ".-+")) {
    Flag(gate, entry, Rule::kInvalidName, "the lockfile gives it no exact version", kTamperHint,
         report);
    return std::nullopt;
  }
  CheckUrl(gate, entry, report);
  return release;
}

void CheckHasHash(const Gate& gate, const LockEntry& entry, LockFormat format, Report& report) {
  if (Integrity::Parse(entry.integrity)) return;
  if (format == LockFormat::kYarnBerry) {
    return Flag(gate, entry, Rule::kIntegrity,
                "neither the lockfile nor the registry has a hash of its archive",
                "use a registry that publishes hashes", report);
  }
  Flag(gate, entry, Rule::kIntegrity,
       entry.integrity.empty() ? "the lockfile gives it no hash"
                               : "the lockfile's hash for it is malformed or of an unknown kind",
       MissingHashHint(format), report);
}

std::vector<Pin> CheckPins(const Gate& gate, const LockEntry& entry, LockFormat format,
                           const ReleaseFacts& facts, Report& report) {
  const char* pinner = format == LockFormat::kYarnBerry ? "tidegate.lock" : "the lockfile";
  std::vector<Pin> pins;
  if (const std::optional<Integrity> parsed = Integrity::Parse(entry.integrity)) {
    const Integrity& pinned = pins.emplace_back(Pin{pinner, *parsed}).integrity;
    if (!facts.integrity) {
      Flag(gate, entry, Rule::kNoRegistryHash,
           "the registry publishes no usable hash, so only the lockfile's is checked", "", report);
    } else if (pinned.Contradicts(*facts.integrity)) {
      Flag(gate, entry, Rule::kIntegrity,
           fmt::format("{} pins {}, but the registry publishes {}", pinner, pinned.ToString(),
                       facts.integrity->ToString()),
           kTamperHint, report);
    }
  }
  if (facts.integrity) pins.push_back({"the registry", *facts.integrity});
  return pins;
}

void CheckPlatform(const Gate& gate, const LockEntry& entry, const Target& target, Report& report) {
  if (!entry.manifest.FitsPlatform(target)) {
    Flag(gate, entry, Rule::kCouldNotCheck,
         fmt::format("it is required, but does not run on {} {} with {}", target.os, target.cpu,
                     target.libc),
         "make it an optional dependency, or remove it", report);
  }
}

}  // namespace tidegate::npm
