#include "workflow/vet.h"

#include <unistd.h>

#include <functional>

#include "core/file.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/text_file.h"
#include "pipeline/record.h"
#include "store/database.h"
#include "workflow/audit.h"
#include "workflow/code_check.h"
#include "workflow/project.h"

namespace tidegate {
namespace {

void VetSpecNames(const Context& home, const Plugin& plugin, const Plugin::Specs& specs,
                  Report& report) {
  home.store.ledger().ReadTogether([&] {
    for (const std::string& spec : specs) {
      if (const auto release = plugin.ReadSpec(home.admission, spec, report))
        report.Add(*release, home.admission.Admit({*release}).findings);
    }
  });
}

Status VetSpecs(const Context& home, const VetRequest& request, Report& report) {
  const std::unique_ptr<ProjectWork> work =
      TRY(ProjectWork::Start(home, ProjectFiles::None(), {}, report));
  work->may_run_code = request.may_build;
  work->runtime = TRY(ProjectRuntime::Open(work->context, ProjectFiles::None(),
                                           {.asked = request.source.selection.runtimes}, report));
  for (const auto& [ecosystem, specs] : TRY(SplitSpecs(request.source.specs))) {
    const Plugin& plugin = *PluginFor(ecosystem);
    if (request.names_only) {
      VetSpecNames(home, plugin, specs, report);
    } else {
      TRY(plugin.VetSpecs(*work, specs));
    }
  }
  return Ok{};
}

Status VetNames(const Context& home, const PackageSource& source, Report& report) {
  const ProjectLocation location = TRY(ProjectLocation::Of(source.project, source.is_confined));
  const std::unique_ptr<ProjectWork> work =
      TRY(ProjectWork::Start(home, location.files, {}, report, location.file));
  bool has_any = false;
  for (const auto& plugin : Plugins()) has_any |= TRY(plugin->VetNames(*work, location));
  if (!has_any) return location.NothingThere();
  work->NoteIgnoredSettings();
  for (const auto& plugin : Plugins()) plugin->VetUnselected(*work, location, source.selection);
  return Ok{};
}

Status VetProject(Context& home, const VetRequest& request, Report& report) {
  const PackageSource& source = request.source;
  const OpenedProject project =
      TRY(OpenedProject::Open(home, source, {}, report, [&](ProjectWork& work) {
        work.omit = request.omit;
        work.may_run_code = request.may_build;
      }));
  // So that the checks which follow find what a registry has removed since it was last asked.
  std::set<Release> cached;
  for (const auto& [ecosystem, part] : project.parts) {
    for (Release& release : part->Pinned()) {
      if (HasCachedListing(home, release.package)) cached.insert(std::move(release));
    }
  }
  FindWithdrawn(project.work->context, cached, report);

  for (const auto& [ecosystem, part] : project.parts) TRY(part->Vet());
  const ProjectLocation location = TRY(ProjectLocation::Of(source.project, source.is_confined));
  for (const auto& plugin : Plugins())
    plugin->VetUnselected(*project.work, location, source.selection);
  return Ok{};
}

Result<std::string> ReadStandardInput() {
  std::string text;
  TRY(ReadToEnd(STDIN_FILENO, [&](std::string_view piece) -> Status {
    text += piece;
    if (text.size() <= limits::kProjectFileBytes) return Ok{};
    return Error(Code::kBadInput, "the input is larger than {}",
                 HumanSize(limits::kProjectFileBytes));
  }));
  return text;
}

Status VetSource(Context& context, const VetRequest& request, Report& report) {
  if (!request.source.specs.empty()) return VetSpecs(context, request, report);
  if (request.names_only) return VetNames(context, request.source, report);
  return VetProject(context, request, report);
}

}  // namespace

Report Vet(Context& context, const VetRequest& request) {
  Report report;
  const auto judge = [&](Context& watched) {
    if (const Status vetted = VetSource(watched, request, report); !vetted)
      report.Fail(vetted.error());
  };
  if (request.names_only) {
    judge(context);
  } else {
    const std::vector<std::string>& specs = request.source.specs;
    JudgeWithCode(
        context,
        {.specs = specs, .is_whole_project = specs.empty(), .load = LoaderFor(context, request)},
        report, judge);
  }
  RecordVerdict(context, {.command = request.names_only ? "vet --names-only" : "vet"}, report);
  return report;
}

LoadRunner LoaderFor(const Context& home, const VetRequest& request) {
  return request.load ? request.load : std::bind_front(LoadWithoutBuilding, std::cref(home));
}

Result<std::vector<std::string>> ReadSpecList(const Path& file) {
  const bool is_stdin = file == "-" || file == "/dev/stdin";
  const std::string text =
      TRY((is_stdin ? ReadStandardInput() : ReadFile(file, limits::kProjectFileBytes))
              .As(Code::kBadInput));
  std::vector<std::string> specs;
  for (const auto& [number, line] : TRY(ReadListLines(text).While(file.string()))) {
    if (!LooksLikeSpec(line)) {
      return Error(Code::kBadInput, "{}: line {}: '{:.250}' names no ecosystem", file.string(),
                   number, line)
          .Hint("start each line with " + SpecPrefixes());
    }
    specs.emplace_back(line);
  }
  if (specs.empty()) {
    return Error(Code::kBadInput, "{} lists no package", file.string())
        .Hint("give one spec a line");
  }
  return specs;
}

}  // namespace tidegate
