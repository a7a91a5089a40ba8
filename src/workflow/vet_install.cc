#include <algorithm>
#include <set>

#include "ecosystems/plugin.h"
#include "pipeline/record.h"
#include "workflow/code_check.h"
#include "workflow/vet.h"

namespace tidegate {
namespace {

Status TryInstall(const Context& context, const PackageSource& source,
                  const PackageManager& installer, Report& report) {
  const ProjectFiles files =
      source.project.empty() ? ProjectFiles::None()
                             : TRY(ProjectLocation::Of(source.project, source.is_confined)).files;
  const std::unique_ptr<ProjectWork> work = TRY(ProjectWork::Start(context, files, {}, report));
  work->NoteIgnoredSettings();
  const Ecosystem ecosystem = installer.ecosystem.value();
  return PluginFor(ecosystem)->VetInstall(*work, source, TRY(SplitSpecs(source.specs))[ecosystem],
                                          installer);
}

Report CheckInstall(const Context& context, const VetRequest& request,
                    const PackageManager& installer, LoadRunner load = {}) {
  const PackageSource& source = request.source;
  const CodeCheck check{
      .specs = installer.lists_project ? std::vector<std::string>() : source.specs,
      .is_whole_project = installer.lists_project || !source.project.empty(),
      .is_one_install = true,
      .load = std::move(load)};
  Report report;
  JudgeWithCode(context, check, report, [&](Context& watched) {
    if (const Status checked = TryInstall(watched, source, installer, report); !checked)
      report.Fail(checked.error());
  });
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
Timestamp PublicationTimeOf(Context& context, const Subject& subject) {
  const Result<PackageId> package = PackageId::Parse(subject.ecosystem, subject.name);
  if (!package) return 0;
  const Judged<ClearedName> name = context.admission.ClearListed({*package});
  return name ? PluginFor(subject.ecosystem)->PublicationTime(context, *name, subject.version) : 0;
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
  advice.before = context.now() - (context.policy.min_release_age_days * kSecondsPerDay);
  for (const auto& [subject, row] : report.rows()) {
    if (!Blocks(row.verdict()) ||
        std::ranges::count(advice.pins, subject.name, &Subject::name) == 0)
      continue;
    const Timestamp published = PublicationTimeOf(context, subject);
    advice.before = std::min(advice.before, std::max<Timestamp>(published - 1, 0));
  }
  if (const auto specs = SplitSpecs(request.source.specs); specs && !specs->empty()) {
    advice.command = PluginFor(specs->begin()->first)
                         ->CommandOf(context, specs->begin()->second.front(), allowed);
  }
  return advice;
}

}  // namespace

InstallVerdict VetInstall(Context& home, const VetRequest& request,
                          const PackageManager& installer) {
  InstallVerdict verdict;
  const auto work = ProjectWork::Start(
      home, ProjectFiles::None().With("tidegate.toml", installer.project_settings),
      {.scripts = Scope::Scripts::kAlwaysRun}, verdict.report);
  if (!work) {
    verdict.report.Fail(work.error());
    return verdict;
  }
  (*work)->NoteIgnoredSettings();
  Context& context = (*work)->context;
  if (request.names_only) return {VetInstallByNames(context, request)};
  verdict.report = CheckInstall(context, request, installer, LoaderFor(home, request));
  verdict.advice = AdviceFor(context, request, installer, verdict.report);
  RecordVerdict(context, {.command = "vet"}, verdict.report);
  return verdict;
}

}  // namespace tidegate
