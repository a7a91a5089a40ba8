#include "runtime/conda/channel.h"

#include <algorithm>
#include <map>

#include "core/conda/traits.h"
#include "core/limits.h"
#include "core/parallel.h"
#include "core/parallel_fetch.h"
#include "core/text.h"
#include "imagebuild/conda/prefix.h"
#include "verifier/conda/package_archive.h"

namespace tidegate::conda {
namespace {

constexpr std::string_view kRenewHint =
    "find out who changed tidegate.lock or the channel; `tidegate build --update-runtime` pins it "
    "afresh";

const PackageRecord* FindPinned(const PackageIndex& index, const RuntimePin& pin) {
  const auto listed = index.find(pin.release.package.name());
  if (listed == index.end()) return nullptr;
  const auto found = std::ranges::find_if(listed->second, [&](const PackageRecord& record) {
    return record.sha256 == pin.sha256 && record.release == pin.release;
  });
  return found == listed->second.end() ? nullptr : &*found;
}

/// Not a prerelease, PyPy, GraalPy, or a Python for debugging or without its global lock, for all
/// of which other wheels are needed.
bool IsUsualBuild(const PackageRecord& record) {
  const std::string& build = record.build;
  const std::string& version = record.release.version;
  return !record.is_variant && version.find_first_not_of("0123456789.") == std::string::npos &&
         std::ranges::count(version, '.') == 2 && !Contains(build, "debug") &&
         !build.ends_with("pypy") && !build.ends_with("graalpy") && !build.ends_with('t');
}

}  // namespace

const std::string& PinnedInterpreter::version() const {
  return PinOf(*interpreter, pins)->release.version;
}

std::string PinnedInterpreter::Key() const {
  Hasher hasher;
  for (const RuntimePin& pin : pins) hasher.Update(pin.sha256.Hex());
  return fmt::format("{} {} {}", interpreter->name, kPrefixLayoutRevision, hasher.Finish().Hex());
}

Result<Channel> Channel::Find(Context& context, bool must_be_current) {
  const CondaPolicy& policy = context.policy.conda;
  if (!policy.enabled) {
    return Error(Code::kUnavailable, "the policy takes nothing from conda-forge")
        .Hint("ask the operator to set enabled = true under [conda] in the policy");
  }
  const RegistryPolicy& access = policy.channel;
  Url url = access.url ? *access.url : TRY(context.discovery.FindCondaChannel());
  return Channel(context,
                 {std::move(url), access.token_env, access.allow_http, access.file_origins},
                 must_be_current ? 0 : context.policy.metadata_max_age_hours * kSecondsPerHour);
}

Result<PackageIndex> Channel::Read(std::int64_t max_age_seconds) const {
  std::vector<std::string> roots;
  roots.reserve(kInterpreters.size());
  for (const Interpreter* each : kInterpreters) roots.emplace_back(each->package);
  return ReadIndex(context_.http, context_.listings(), upstream_, roots, max_age_seconds);
}

Result<std::vector<const PackageRecord*>> Channel::UsualBuildsOf(const Interpreter& interpreter) {
  if (!index_) index_ = TRY(Read(max_age_seconds_));
  std::vector<const PackageRecord*> builds;
  for (const PackageRecord& record : (*index_)[std::string(interpreter.package)]) {
    if (IsUsualBuild(record) && interpreter.Supports(record.release.version))
      builds.push_back(&record);
  }
  return builds;
}

Judged<AdmittedRelease> Channel::Judge(const PackageRecord& record) const {
  return context_.admission.AdmitSystem({.release = record.release,
                                         .integrity = Integrity(record.sha256).ToString(),
                                         .registry = RegistryFacts{.published = record.published}});
}

Result<std::optional<Environment>> Channel::SolveFor(const Interpreter& interpreter,
                                                     const std::string& wanted, bool allowed_only) {
  std::map<const PackageRecord*, bool> allowed;
  const auto is_usable = [&](const PackageRecord& record) {
    const auto [known, is_new] = allowed.try_emplace(&record, true);
    if (is_new && allowed_only) known->second = static_cast<bool>(Judge(record));
    return known->second;
  };
  for (const PackageRecord* root : TRY(UsualBuildsOf(interpreter))) {
    if (!StartsWithNumbers(root->release.version, wanted)) continue;
    if (std::optional<Environment> solved = Solve(*index_, *root, is_usable)) return solved;
  }
  return std::nullopt;
}

Result<std::string> Channel::NewestAllowed(const Interpreter& interpreter,
                                           const std::string& wanted) {
  for (const PackageRecord* record :
       TRY(SolveFor(interpreter, wanted, true)).value_or(Environment())) {
    if (record->name() == interpreter.package) return record->release.version;
  }
  return "";
}

PinnedInterpreter Channel::Admit(const Interpreter& interpreter, const Environment& environment,
                                 Report& report) const {
  PinnedInterpreter pinned{.interpreter = &interpreter};
  for (const PackageRecord* record : environment) {
    pinned.pins.push_back({record->release, record->sha256});
    pinned.records.push_back(*record);
    Judged<AdmittedRelease> judged = Judge(*record);
    report.Add(record->release, judged.findings);
    if (judged) pinned.admitted.push_back(*std::move(judged.value));
  }
  return pinned;
}

Result<PinnedInterpreter> Channel::PinNewest(const Interpreter& interpreter,
                                             const std::string& wanted, Report& report) {
  for (const bool allowed_only : {true, false}) {
    if (const std::optional<Environment> solved = TRY(SolveFor(interpreter, wanted, allowed_only)))
      return Admit(interpreter, *solved, report);
  }
  std::vector<std::string> series;
  for (const PackageRecord* build : TRY(UsualBuildsOf(interpreter)))
    series.push_back(interpreter.SeriesOf(build->release.version));
  series.erase(std::ranges::unique(series).begin(), series.end());
  return Error(Code::kBadInput, "the channel {} has no {} {} that can be installed",
               upstream_.url.Redacted(), interpreter.title, wanted)
      .Hint(series.empty() ? "check [conda] channel in the policy"
                           : "ask for " + JoinWithOr(series));
}

Result<PinnedInterpreter> Channel::Confirm(const Interpreter& interpreter,
                                           std::vector<RuntimePin> pins, Report& report) {
  // A published build never changes, so any copy of the index that has them all will do.
  PackageIndex index = TRY(Read(kAnyAge));
  const auto is_listed = [&](const RuntimePin& pin) { return FindPinned(index, pin) != nullptr; };
  if (!std::ranges::all_of(pins, is_listed)) index = TRY(Read(0));

  Environment environment;
  for (const RuntimePin& pin : pins) {
    if (const PackageRecord* record = FindPinned(index, pin)) {
      environment.push_back(record);
      continue;
    }
    report.Add(pin.release,
               {context_.admission.Explain(
                   Error(Code::kIntegrity,
                         "tidegate.lock pins sha256:{}, but the channel lists no such build of it",
                         pin.sha256.Hex())
                       .Hint(std::string(kRenewHint)))});
  }
  if (environment.size() < pins.size()) return PinnedInterpreter{&interpreter, std::move(pins)};

  const PackageRecord& root = *FindPinned(index, *PinOf(interpreter, pins));
  if (const PackageRecord* stray = IsUsualBuild(root) ? FindStray(environment, root) : &root) {
    return Error(Code::kBadInput, "tidegate.lock pins {}, which is no part of the usual {} {}",
                 stray->path, interpreter.title, root.release.version)
        .Hint(std::string(kRenewHint));
  }
  if (const std::string_view missing = FindMissing(environment); !missing.empty()) {
    return Error(Code::kBadInput, "tidegate.lock does not pin {:.100}, which {} {} needs", missing,
                 interpreter.title, root.release.version)
        .Hint(std::string(kRenewHint));
  }
  return Admit(interpreter, environment, report);
}

Status Channel::AddFiles(const PinnedInterpreter& pinned, FileTree& root) const {
  const Interpreter& interpreter = *pinned.interpreter;
  Spool spool(context_.store.staging());
  const auto unpack = [&](const AdmittedRelease& admitted,
                          const PackageRecord& record) -> Result<UnpackedPackage> {
    const auto download = [&]() -> Result<std::string> {
      const HttpRequest request{upstream_.url.Below(PercentEncoded(record.path, "/-._")),
                                limits::kArchiveBytes};
      return TRY(context_.http.Get(upstream_, request).As(Code::kUnavailable)).body;
    };
    const VerifiedArchive archive =
        TRY(ObtainArchive(context_.store.archives(), {{"the channel", Integrity(record.sha256)}},
                          download, context_.progress));
    const CoreSlot slot;
    return UnpackedPackage{admitted.package().name(),
                           TRY(ReadPackage(archive, std::string(interpreter.prefix), spool))};
  };

  std::vector<std::optional<Result<UnpackedPackage>>> outcomes(pinned.records.size());
  StepCounter counter(context_.progress,
                      fmt::format("Fetching {} {}", interpreter.title, pinned.version()),
                      outcomes.size());
  ParallelFetch(outcomes.size(), kFetchThreads, [&](std::size_t i) {
    const PackageRecord& record = pinned.records[i];
    outcomes[i] = unpack(pinned.admitted.at(i), record).While(Subject(record.release).ToString());
    counter.Tick();
  });
  std::vector<UnpackedPackage> packages;
  packages.reserve(outcomes.size());
  for (auto& outcome : outcomes) packages.push_back(TRY(*std::move(outcome)));
  return AddPrefix(packages, interpreter.package, interpreter.prefix.substr(1), root);
}

}  // namespace tidegate::conda
