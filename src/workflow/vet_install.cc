#include "workflow/vet_install.h"

#include <algorithm>
#include <set>

#include "core/npm/traits.h"
#include "core/pypi/traits.h"
#include "core/secrets.h"
#include "core/text.h"
#include "workflow/npm/installer_check.h"
#include "workflow/npm/registry_access.h"
#include "workflow/pypi/catalog.h"
#include "workflow/pypi/installer_check.h"
#include "workflow/record.h"

namespace tidegate {
namespace {

Report CheckInstall(Context& context, const VetRequest& request, const PackageManager& installer) {
  Report report;
  const auto check =
      installer.ecosystem == pypi::kEcosystem ? pypi::CheckInstaller : npm::CheckInstaller;
  const Status checked = check(context, request.source, installer, report);
  if (!checked) report.Fail(checked.error());
  return report;
}

Report VetInstallByNames(Context& context, const VetRequest& request) {
  VetRequest project = request;
  project.source.specs.clear();
  Report report = project.source.project.empty() ? Report() : Vet(context, project);
  if (request.source.specs.empty()) return report;
  const Report named = Vet(context, request);
  for (const auto& [subject, row] : named.rows()) report.Add(subject, row.findings);
  if (named.error()) report.Fail(*named.error());
  return report;
}

/// Zero if the registry does not say.
Timestamp PublicationTimeOf(Context& context, const Subject& subject,
                            const PackageManager& installer) {
  const Result<PackageId> package = PackageId::Parse(subject.ecosystem, subject.name);
  if (!package) return 0;
  if (installer.ecosystem != pypi::kEcosystem) {
    const Result<npm::KnownRelease> known =
        npm::LookUpRelease(context, {*package, subject.version});
    return known ? known->facts.published.value_or(0) : 0;
  }
  pypi::Catalog catalog(context, {});
  const Result<std::vector<pypi::IndexRelease>>& releases = catalog.List(*package);
  if (!releases) return 0;
  for (const pypi::IndexRelease& release : *releases) {
    if (release.version().ToString() != subject.version || release.files().empty()) continue;
    return std::ranges::min(release.files(), {}, &pypi::IndexFile::uploaded).uploaded.value_or(0);
  }
  return 0;
}

/// npx runs a package's only command, or else the one that is named after it.
std::string CommandRunFor(Context& context, const std::string& spec, const Report& report) {
  const std::string name = npm::NamedSpec::Split(Cut(spec, ":").second).name;
  const Result<PackageId> package = PackageId::Parse(npm::kEcosystem, name);
  for (const auto& [subject, row] : report.rows()) {
    if (!package || subject.name != name) continue;
    const auto known = context.npm_choices.Find({*package, subject.version});
    if (!known) continue;
    const auto& bins = known->facts.manifest.bins;
    return bins.size() == 1 ? bins.begin()->first : name.substr(name.rfind('/') + 1);
  }
  return "";
}

/// Resolves the install again as if through the mirror, and compares.
InstallAdvice AdviceFor(Context& context, const VetRequest& request, PackageManager installer,
                        const Report& report) {
  std::set<std::string> stopped;
  for (const auto& [subject, row] : report.rows()) {
    if (!Blocks(row.verdict())) continue;
    if (subject.version.empty() || row.verdict() == Verdict::kError) return {};
    stopped.insert(subject.name);
  }
  if (stopped.empty()) return {};
  // What only a stopped release asks for changes with that one, and needs no pin of its own.
  std::set<std::string> causes;
  for (const auto& [subject, row] : report.rows()) {
    const auto is_stopped = [&](const std::string& step) {
      return stopped.contains(step.substr(0, step.rfind('@')));
    };
    if (Blocks(row.verdict()) && std::ranges::none_of(row.via, is_stopped))
      causes.insert(subject.name);
  }
  installer.sees_refused = installer.is_frozen = false;
  installer.update.insert(installer.update.end(), stopped.begin(), stopped.end());
  const Report allowed = CheckInstall(context, request, installer);
  if (allowed.verdict() > Verdict::kReview) return {};

  InstallAdvice advice;
  for (const auto& [subject, row] : allowed.rows()) {
    const bool replaces = causes.contains(subject.name) && !report.rows().contains(subject);
    const bool is_held_back = std::ranges::count(row.findings, Rule::kHeldBack, &Finding::rule) > 0;
    if ((replaces || is_held_back) && !Blocks(row.verdict())) advice.pins.push_back(subject);
  }
  advice.before = context.gate.now() - (context.policy.min_release_age_days * kSecondsPerDay);
  for (const auto& [subject, row] : report.rows()) {
    if (!Blocks(row.verdict()) ||
        std::ranges::count(advice.pins, subject.name, &Subject::name) == 0)
      continue;
    const Timestamp published = PublicationTimeOf(context, subject, installer);
    advice.before = std::min(advice.before, std::max<Timestamp>(published - 1, 0));
  }
  if (installer.ecosystem != pypi::kEcosystem && !request.source.specs.empty())
    advice.command = CommandRunFor(context, request.source.specs.front(), allowed);
  return advice;
}

}  // namespace

InstallVerdict VetInstall(Context& context, const VetRequest& request,
                          const PackageManager& installer) {
  InstallVerdict verdict;
  const Result<ProjectSettings> applied = ApplySettings(
      context, ProjectFiles::None().With("tidegate.toml", installer.project_settings));
  if (!applied) {
    verdict.report.Fail(applied.error());
  } else if (request.names_only) {
    verdict.report = VetInstallByNames(context, request);
  } else {
    verdict.report = CheckInstall(context, request, installer);
    verdict.advice = AdviceFor(context, request, installer, verdict.report);
    RecordVerdict(context, {.command = "vet"}, verdict.report);
  }
  return verdict;
}

std::string RegistryFingerprint(std::string_view url) {
  const Result<Url> parsed = Url::Parse(WithoutSecrets(url));
  return Digest::Of(parsed ? parsed->Below("").secret_text() : std::string(url)).ToString();
}

std::vector<std::string> ApprovedRegistries(Context& context, Ecosystem ecosystem) {
  const EcosystemPolicy& policy = context.policy.For(ecosystem);
  std::vector<std::string> fingerprints;
  const auto add = [&](const RegistryPolicy& registry) {
    const Result<Url> url = registry.url ? *registry.url : context.discovery.Find(ecosystem);
    if (url) fingerprints.push_back(RegistryFingerprint(url->secret_text()));
  };
  add(policy.main);
  for (const EcosystemPolicy::Binding& binding : policy.bindings) add(binding.registry);
  return fingerprints;
}

}  // namespace tidegate
