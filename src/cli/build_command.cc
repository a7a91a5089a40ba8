#include "api/client/remote_workflow.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "cli/package_arguments.h"
#include "core/text.h"
#include "gate/report_json.h"
#include "workflow/build.h"

namespace tidegate::cli {
namespace {

struct BuildOptions {
  PackageArguments packages;
  std::string scripts = "run";
  std::vector<std::string> tags;
  bool update_runtime = false;
  bool frozen = false;
  bool check_reproducible = false;
};

Result<int> ShowBuild(Invocation& invocation, const BuildOutcome& outcome, const Json& json) {
  if (!outcome.image) return invocation.Conclude(outcome.report, json);
  if (!invocation.options().json) {
    PrintToStderr(Describe(outcome.report));
    invocation.progress().Note(Trim(Summarize(outcome.report)));
  }
  return invocation.Answer(json, outcome.image->ToString() + "\n");
}

Result<int> RunBuild(Invocation& invocation, const BuildOptions& options) {
  PackageSource source = TRY(options.packages.Source());
  if (options.frozen && options.update_runtime) {
    return Error(Code::kBadInput, "--frozen forbids what --update-runtime asks for")
        .Hint("update the pins in one build, commit them, and freeze the next");
  }
  if (options.frozen) source.pin_use = PinUse::kFrozen;
  const Omit omit = TRY(options.packages.Omit());
  const BuildRequest request{.source = source,
                             .omit = omit,
                             .run_scripts = options.scripts == "run",
                             .update_runtime = options.update_runtime,
                             .tags = options.tags,
                             .check_reproducible = options.check_reproducible};
  if (const api::ServerClient* server = invocation.server()) {
    const auto [report, json, image] = TRY(api::BuildOn(*server, request, invocation.progress()));
    return ShowBuild(invocation, {report, image}, json);
  }
  const BuildOutcome outcome = Build(*TRY(invocation.OpenContext()), request);
  Json json = invocation.options().json ? ToJson(outcome.report) : Json::Object();
  if (outcome.image) json.Add("image", outcome.image->ToString());
  return ShowBuild(invocation, outcome, json);
}

}  // namespace

void AddBuildCommand(CommandSpec root) {
  const auto options = std::make_shared<BuildOptions>();
  CommandSpec build =
      root.Subcommand("build", "Check packages, build their image and print its digest");
  options->packages.AddTo(build);
  build
      .Choice("--scripts", options->scripts, {"run", "skip"},
              "Run install scripts in microVMs (the default), or skip them")
      .Repeated("--tag", "NAME", options->tags, "Give the image this name")
      .Flag("--check-reproducible", options->check_reproducible,
            "Run each script twice, and name the files that differ")
      .Flag("--frozen", options->frozen,
            "Change no file of the project, and fail on a missing or stale pin")
      .Flag("--update-runtime", options->update_runtime,
            "Choose and pin the runtime afresh in tidegate.lock, and renew the microVM's kernel")
      .Does([options](Invocation& invocation) { return RunBuild(invocation, *options); });
}

}  // namespace tidegate::cli
