#include "workflow/lock.h"

#include <functional>
#include <optional>

#include "ecosystems/plugin.h"
#include "pipeline/record.h"
#include "workflow/code_check.h"

namespace tidegate {
namespace {

/// What one command means to write.
struct Plan {
  Plan(Context its_home, Report& its_report) : home(std::move(its_home)), report(its_report) {}

  /// Opens the project at `path`, whose files are then watched for edits by others.
  Result<ProjectLocation> Start(const Path& path, bool is_confined, const AskedVersions& runtimes,
                                const Scope& scope = {}) {
    ProjectLocation location = TRY(ProjectLocation::Of(path, is_confined));
    location.files = edits.Watch(location.files);
    work = TRY(ProjectWork::Start(home, location.files, scope, report, location.file));
    work->runtime =
        TRY(ProjectRuntime::Open(work->context, location.files, {.asked = runtimes}, report));
    work->toolchain().RequirePython();
    return location;
  }

  Context home;
  Report& report;
  /// Its toolchain has the pins of a base image, and of the tools of any source build.
  std::unique_ptr<ProjectWork> work;
  ProjectEdits edits;
};

LockOutcome Carry(Context& context, std::string command,
                  const std::function<Status(Plan&)>& make_plan, bool writes = true) {
  LockOutcome outcome;
  std::optional<Plan> last;
  // So that a hijacked release is passed over before it is pinned. The build loads what is.
  JudgeWithCode(context, {}, outcome.report, [&](Context& watched) {
    if (const Status planned = make_plan(last.emplace(watched, outcome.report)); !planned)
      outcome.report.Fail(planned.error());
  });
  Plan& plan = last.value();
  if (plan.work) plan.work->NoteIgnoredSettings();
  RecordVerdict(context, {std::move(command)}, outcome.report);
  if (!writes || Blocks(outcome.report.verdict())) return outcome;
  Status done = plan.edits.Write(outcome.written);
  if (done) done = plan.work->toolchain().SavePins();
  if (!done) outcome.report.Fail(done.error());
  return outcome;
}

}  // namespace

LockOutcome Lock(Context& context, const LockRequest& request) {
  const auto make_plan = [&](Plan& plan) -> Status {
    const ProjectLocation location =
        TRY(plan.Start(request.project, false, request.selection.runtimes));
    bool has_any = false;
    for (const auto& plugin : Plugins())
      has_any |= TRY(plugin->Lock(*plan.work, location, request, !has_any, plan.edits));
    if (!has_any) return location.NothingThere();

    const std::vector<Path> paths = plan.edits.Paths();
    if (!request.check || (paths.empty() && !plan.work->runtime.is_base_unsaved)) return Ok{};
    return Error(Code::kBadInput, "{} is missing or out of date",
                 paths.empty() ? "tidegate.lock" : paths.front().string())
        .Hint("run `tidegate lock`");
  };
  return Carry(context, "lock", make_plan, !request.check);
}

LockOutcome Add(Context& context, const AddRequest& request) {
  return Carry(context, "add", [&](Plan& plan) -> Status {
    const Scope scope{.scripts = request.run_scripts ? Scope::Scripts::kUnlessPolicySkips
                                                     : Scope::Scripts::kSkipped};
    const ProjectLocation location =
        TRY(plan.Start(request.project, request.is_confined, request.runtimes, scope));
    plan.work->omit = request.omit;
    for (const auto& [ecosystem, specs] : TRY(SplitSpecs(request.specs)))
      TRY(PluginFor(ecosystem)->Add(*plan.work, location.files, specs, request, plan.edits));
    return Ok{};
  });
}

}  // namespace tidegate
