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
#include "runtime/debian/choice.h"

namespace tidegate {
namespace {

using debian::Catalog;
using debian::PackageIndex;
using debian::PackageRecord;

Result<std::vector<std::string>> ValidExtras(const std::vector<std::string>& specs) {
  TRY(debian::ParseSpecs(specs));
  const std::set<std::string> sorted(specs.begin(), specs.end());
  return std::vector(sorted.begin(), sorted.end());
}

/// `extras` must be valid. The compiler's packages work as they are, like the plain runtime's.
debian::Selection SelectionFor(std::vector<std::string> extras, bool is_compiler,
                               debian::Languages languages) {
  std::vector<std::string> compiler;
  if (is_compiler) compiler = debian::CompilerPackages();
  for (const std::string& name : compiler) std::erase(extras, name);
  return debian::SelectionWith(*debian::ParseSpecs(extras),
                               debian::RuntimeSelection(compiler, languages));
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

Result<PinnedRuntime> PinNewest(Context& context, Catalog& catalog, const RuntimeRequest& request,
                                const std::vector<std::string>& extras, Report& report) {
  debian::Choice choice = TRY(
      debian::ChooseNewest(catalog, SelectionFor(extras, request.is_compiler, request.languages),
                           request.update ? Catalog::Age::kCurrent : Catalog::Age::kRecent));
  PinnedRuntime runtime = RuntimeOf(std::move(choice.records), extras);
  for (const debian::MissingPackage& missing : choice.missing) {
    const Finding finding = missing.Describe(context.admission);
    report.Add(missing.spec.ToRelease(), {finding});
    runtime.refusal = Error(Code::kNotFound, "{}", finding.message).Hint(finding.next_step);
  }
  return runtime;
}

bool HasPin(const SystemPins& system, std::string_view name) {
  return std::ranges::any_of(
      system.packages, [&](const RuntimePin& pin) { return pin.release.package.name() == name; });
}

debian::Languages LanguagesIn(const SystemPins& system) {
  return {HasPin(system, "npm"), HasPin(system, "python3")};
}

/// Pins that lack the packages which scripts run on keep the image that they always gave: there the
/// extras are laid out like the rest.
debian::Selection SelectionBehind(const SystemPins& system, bool is_compiler) {
  const auto is_pinned = [&](const std::string& name) { return HasPin(system, name); };
  return std::ranges::all_of(debian::EssentialPackages(), is_pinned)
             ? SelectionFor(system.extra_packages, is_compiler, LanguagesIn(system))
             : debian::RuntimeSelection(system.extra_packages, LanguagesIn(system));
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
Status CheckIsClosure(const PinnedRuntime& runtime, bool is_compiler) {
  const std::vector<PackageRecord> needed = TRY(debian::ResolveClosure(
      PackageIndex(runtime.records), SelectionBehind(runtime.lock, is_compiler)));
  const auto stray =
      std::ranges::mismatch(runtime.records, needed, {}, &PackageRecord::name, &PackageRecord::name)
          .in1;
  if (stray == runtime.records.end()) return Ok{};
  return Error(Code::kBadInput, "it pins {}, which nothing in the runtime needs", stray->name());
}

Result<PinnedRuntime> PinFromLock(Context& context, Catalog& catalog, SystemPins lock,
                                  const RuntimeRequest& request, Report& report) {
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
  TRY(CheckIsClosure(runtime, request.is_compiler)
          .As(Code::kBadInput)
          .While(request.lock_file.string())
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
  const debian::Languages needed{request.languages.node,
                                 request.languages.python && request.needs_python};
  // Parsing and confirming a file would be most of a warm build's time, so each is done once.
  const std::string key =
      fmt::format("{} {} {}", request.is_compiler ? "compiler" : "lock", Digest::Of(text).Hex(),
                  debian::KeyOf(SelectionFor(extras, request.is_compiler, needed)));
  std::vector<PackageRecord> confirmed = TRY(catalog.RecallList(key));
  if (!confirmed.empty()) return RuntimeOf(std::move(confirmed), extras);

  RuntimeLock lock = TRY(RuntimeLock::Parse(text).While(file.string()));
  std::optional<SystemPins> pins =
      request.is_compiler ? std::move(lock.compiler) : std::move(lock.runtime);
  if (!pins || pins->base != debian::kRuntimeBase || pins->extra_packages != extras ||
      (needed.node && !LanguagesIn(*pins).node) || (needed.python && !LanguagesIn(*pins).python)) {
    return std::nullopt;
  }
  PinnedRuntime runtime = TRY(PinFromLock(context, catalog, *std::move(pins), request, report));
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
  for (const conda::PinnedInterpreter& each : interpreters) {
    for (const RuntimePin& pin : each.pins) packages.emplace_back(pin.release, pin.sha256);
  }
  return packages;
}

InterpreterPins PinnedRuntime::PinsOfInterpreters() const {
  InterpreterPins pins;
  for (const conda::PinnedInterpreter& each : interpreters)
    pins.emplace(each.interpreter->name, each.pins);
  return pins;
}

void PinnedRuntime::Add(conda::PinnedInterpreter pinned) {
  const Interpreter& interpreter = *pinned.interpreter;
  target.*interpreter.version_in = pinned.version();
  // The channel's index does not say which comes with Node.
  if (&interpreter == &kNode) target.node_installer_version.clear();
  if (pinned.admitted.size() < pinned.pins.size() && !refusal) {
    refusal = Error(Code::kUnavailable, "a package of {} {} is refused", interpreter.title,
                    pinned.version());
  }
  std::ranges::copy(pinned.admitted, std::back_inserter(admitted));
  interpreters.push_back(std::move(pinned));
}

Result<PinnedRuntime> PinRuntime(Context& context, const RuntimeRequest& request, Report& report) {
  const std::vector<std::string> extras = TRY(ValidExtras(request.extra_packages));
  Catalog catalog = TRY(Catalog::Open(context));
  std::optional<PinnedRuntime> locked = TRY(PinFromFile(context, catalog, request, extras, report));
  if (!locked && request.is_frozen) return MissingPin(DescribeUnpinned(request, extras));
  PinnedRuntime runtime =
      locked ? *std::move(locked) : TRY(PinNewest(context, catalog, request, extras, report));
  runtime.selection = SelectionBehind(runtime.lock, request.is_compiler);
  for (const RuntimePin& pin : runtime.lock.packages) LearnVersion(pin.release, runtime.target);
  runtime.sources = SourcePackages(runtime.records);
  JudgeRuntime(context.admission, runtime, report);
  const auto paths = debian::PathsFromExtras(runtime.records, runtime.selection);
  for (const PackageRecord& record : runtime.records) {
    if (paths.contains(record.name())) report.Add(record.release).via = paths.at(record.name());
  }
  return runtime;
}

void JudgeRuntime(const Admission& admission, PinnedRuntime& runtime, Report& report) {
  const auto judge = [&](const Release& release, bool is_from_base) {
    Judged<AdmittedRelease> judged =
        admission.AdmitSystem(release, runtime.sources.Of(release), is_from_base);
    if (!Blocks(report.Add(release, judged.findings).verdict())) {
      runtime.admitted.push_back(*std::move(judged.value));
    } else if (!runtime.refusal) {
      runtime.refusal =
          Error(Code::kUnavailable, "the policy does not allow {}", release.ToString());
    }
  };
  for (const RuntimePin& pin : runtime.lock.packages) judge(pin.release, false);
  for (const Release& release : runtime.preinstalled) judge(release, true);
}

}  // namespace tidegate
