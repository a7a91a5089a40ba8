#include "runtime/debian/runtime.h"

#include <algorithm>
#include <set>

#include "core/atomic_file.h"
#include "core/debian/traits.h"
#include "core/debian/version.h"
#include "core/limits.h"
#include "core/text.h"
#include "resolver/debian/closure.h"
#include "runtime/base/project_runtime.h"
#include "runtime/debian/packages.h"

namespace tidegate {
namespace {

using debian::Catalog;
using debian::PackageIndex;
using debian::PackageRecord;

constexpr const char* kExtrasHint = "correct the list of system packages in tidegate.toml";

Result<std::vector<std::string>> ValidExtras(const std::vector<std::string>& names) {
  const std::set<std::string> sorted(names.begin(), names.end());
  for (const std::string& name : sorted) {
    TRY(PackageId::Parse(debian::kEcosystem, name).Hint(kExtrasHint));
  }
  return std::vector(sorted.begin(), sorted.end());
}

/// Covers all that decides which packages belong, for the keys of what is remembered.
std::string Describe(const debian::Selection& selection) {
  return fmt::format("{} with {} without {}", debian::kRuntimeBase, Join(selection.wanted, ","),
                     Join(selection.left_out, ","));
}

PinnedRuntime RuntimeOf(std::vector<PackageRecord> records,
                        const std::vector<std::string>& extras) {
  SystemPins lock{.base = std::string(debian::kRuntimeBase), .extra_packages = extras};
  for (const PackageRecord& record : records) {
    lock.packages.push_back({record.release, record.sha256});
    if (record.listing.suite == debian::Suite::kMain) {
      lock.index_date = record.listing.index_date;
    } else {
      lock.security_index_date = record.listing.index_date;
    }
  }
  return {.lock = std::move(lock), .records = std::move(records)};
}

Result<PinnedRuntime> PinNewest(Catalog& catalog, const std::vector<std::string>& extras,
                                Catalog::Age age) {
  const debian::Selection selection = debian::RuntimeSelection(extras);
  const auto choose = [&](const PackageIndex& index) -> Result<std::vector<PackageRecord>> {
    for (const std::string& name : extras) {
      if (!index.Matching({.name = name}).empty()) continue;
      return Error(Code::kNotFound, "Debian 13 has no package '{}'", name).Hint(kExtrasHint);
    }
    return debian::ResolveClosure(index, selection);
  };
  return RuntimeOf(TRY(catalog.Choose(Describe(selection), age, choose)), extras);
}

bool HasPython(const SystemPins& system) {
  return std::ranges::any_of(system.packages, [](const RuntimePin& pin) {
    return pin.release.package.name() == "python3";
  });
}

void LearnVersion(const Release& release, Target& target) {
  for (const auto& [name, version] : {std::pair("nodejs", &Target::node_version),
                                      {"npm", &Target::node_installer_version},
                                      {"python3", &Target::python_version},
                                      {"libc6", &Target::glibc_version}}) {
    if (release.package.name() == name) target.*version = debian::UpstreamNumbers(release.version);
  }
}

/// A lock file chooses versions only. Which packages belong is for the signed indexes to say.
Status CheckIsClosure(const PinnedRuntime& runtime) {
  const std::vector<PackageRecord> needed = TRY(debian::ResolveClosure(
      PackageIndex(runtime.records),
      debian::RuntimeSelection(runtime.lock.extra_packages, HasPython(runtime.lock))));
  const auto stray =
      std::ranges::mismatch(runtime.records, needed, {}, &PackageRecord::name, &PackageRecord::name)
          .in1;
  if (stray == runtime.records.end()) return Ok{};
  return Error(Code::kBadInput, "it pins {}, which nothing in the runtime needs", stray->name());
}

Result<PinnedRuntime> PinFromLock(Context& context, Catalog& catalog, SystemPins lock,
                                  const Path& lock_file, Report& report) {
  std::vector<Result<PackageRecord>> answers = TRY(catalog.Confirm(lock));
  PinnedRuntime runtime{.lock = std::move(lock)};
  for (std::size_t i = 0; i < answers.size(); ++i) {
    if (answers[i]) {
      runtime.records.push_back(*std::move(answers[i]));
      continue;
    }
    report.Add(runtime.lock.packages[i].release, {context.admission.Explain(answers[i].error())});
    if (!runtime.refusal) runtime.refusal = answers[i].error();
  }
  if (runtime.refusal) return runtime;
  TRY(CheckIsClosure(runtime)
          .As(Code::kBadInput)
          .While(lock_file.string())
          .Hint("restore the file, or write it afresh with `tidegate build --update-runtime`"));
  return runtime;
}

/// Nothing if there is no lock file, or its pins are not for this request.
Result<std::optional<PinnedRuntime>> PinFromFile(Context& context, Catalog& catalog,
                                                 const RuntimeRequest& request,
                                                 const std::vector<std::string>& extras,
                                                 Report& report) {
  const Path& file = request.lock_file;
  if (file.empty() || !Exists(file)) return std::nullopt;
  const std::string text = TRY(ReadFile(file, limits::kManifestBytes).As(Code::kBadInput));
  if (request.update) {
    TRY(RuntimeLock::CheckVersion(text).While(file.string()));
    return std::nullopt;
  }
  // Parsing and confirming a file would be most of a warm build's time, so each is done once.
  const std::string key =
      fmt::format("{} {} {}", request.is_compiler ? "compiler" : "lock", Digest::Of(text).Hex(),
                  Describe(debian::RuntimeSelection(extras, request.needs_python)));
  std::vector<PackageRecord> confirmed = TRY(catalog.RecallList(key));
  if (!confirmed.empty()) return RuntimeOf(std::move(confirmed), extras);

  RuntimeLock lock = TRY(RuntimeLock::Parse(text).While(file.string()));
  std::optional<SystemPins> pins =
      request.is_compiler ? std::move(lock.compiler) : std::move(lock.runtime);
  if (!pins || pins->base != debian::kRuntimeBase || pins->extra_packages != extras ||
      (request.needs_python && !HasPython(*pins))) {
    return std::nullopt;
  }
  PinnedRuntime runtime = TRY(PinFromLock(context, catalog, *std::move(pins), file, report));
  if (!runtime.refusal) TRY(catalog.RememberList(key, runtime.records));
  return runtime;
}

std::string DescribeUnpinned(const RuntimeRequest& request,
                             const std::vector<std::string>& extras) {
  if (request.is_compiler) return "tidegate.lock does not pin the compiler that a script needs";
  if (!Exists(request.lock_file)) return "there is no tidegate.lock to pin the runtime";
  std::vector<std::string> parts = extras;
  if (request.needs_python) parts.emplace_back("Python");
  return fmt::format("tidegate.lock does not pin the runtime {} with {}", debian::kRuntimeBase,
                     parts.empty() ? "no extra packages" : Join(parts, ", "));
}

}  // namespace

std::vector<std::pair<Release, Integrity>> PinnedRuntime::Packages() const {
  std::vector<std::pair<Release, Integrity>> packages;
  packages.reserve(lock.packages.size());
  for (const RuntimePin& pin : lock.packages) packages.emplace_back(pin.release, pin.sha256);
  return packages;
}

Result<PinnedRuntime> PinRuntime(Context& context, const RuntimeRequest& request, Report& report) {
  const std::vector<std::string> extras = TRY(ValidExtras(request.extra_packages));
  Catalog catalog = TRY(Catalog::Open(context));
  std::optional<PinnedRuntime> locked = TRY(PinFromFile(context, catalog, request, extras, report));
  if (!locked && request.is_frozen) return MissingPin(DescribeUnpinned(request, extras));
  const Catalog::Age age = request.update ? Catalog::Age::kCurrent : Catalog::Age::kRecent;
  PinnedRuntime runtime = locked ? *std::move(locked) : TRY(PinNewest(catalog, extras, age));
  for (const RuntimePin& pin : runtime.lock.packages) LearnVersion(pin.release, runtime.target);
  runtime.sources = SourcePackages(runtime.records);
  JudgeRuntime(context.admission, runtime, report);
  return runtime;
}

void JudgeRuntime(const Admission& admission, PinnedRuntime& runtime, Report& report) {
  const auto judge = [&](const Release& release) {
    Judged<AdmittedRelease> judged = admission.AdmitSystem(release, runtime.sources.Of(release));
    if (!Blocks(report.Add(release, judged.findings).verdict())) {
      runtime.admitted.push_back(*std::move(judged.value));
    } else if (!runtime.refusal) {
      runtime.refusal =
          Error(Code::kUnavailable, "the policy does not allow {}", release.ToString());
    }
  };
  for (const RuntimePin& pin : runtime.lock.packages) judge(pin.release);
  for (const Release& release : runtime.preinstalled) judge(release);
}

}  // namespace tidegate
