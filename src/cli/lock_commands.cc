#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "core/text.h"
#include "gate/report_json.h"
#include "workflow/lock.h"

namespace tidegate::cli {
namespace {

constexpr std::string_view kEverything = "*";

struct LockOptions {
  std::string project = ".";
  std::vector<std::string> update;
  bool check = false;
  bool fill_hashes = false;
};

struct AddOptions {
  std::string project = ".";
  std::vector<std::string> specs;
  bool dev = false;
  bool optional = false;
};

Result<int> Conclude(Invocation& invocation, const LockOutcome& outcome) {
  if (Blocks(outcome.report.verdict())) {
    const int status = invocation.Conclude(outcome.report);
    invocation.progress().Note("No file was changed");
    return status;
  }
  const std::vector<std::string> written(outcome.written.begin(), outcome.written.end());
  if (invocation.options().json)
    return invocation.Answer(ToJson(outcome.report).Add("written", written), "");
  PrintToStderr(Describe(outcome.report));
  invocation.progress().Note(Trim(Summarize(outcome.report)));
  return invocation.Answer(
      {}, Table({{written.empty() ? "Up to date" : "Wrote " + Join(written, " and ")}}));
}

Result<int> RunLock(Invocation& invocation, const LockOptions& options) {
  LockRequest request{options.project, {.fill_hashes = options.fill_hashes}, options.check};
  for (std::string_view name : options.update) {
    // In `lock --update FOLDER`, the word after the option is the project.
    const bool is_project = options.project == "." && Exists(Path(name) / "package.json");
    if (is_project) request.project = name;
    Consume(name, "npm:");
    if (is_project || name == kEverything) {
      request.options.update_all = true;
    } else {
      request.options.update.emplace_back(name);
    }
  }
  return Conclude(invocation, Lock(*TRY(invocation.OpenContext()), request));
}

Result<int> RunAdd(Invocation& invocation, const AddOptions& options) {
  if (options.dev && options.optional) {
    return Error(Code::kBadInput, "--dev and --optional exclude each other")
        .Hint("give one of them");
  }
  AddRequest request{options.project, options.specs};
  if (options.dev) request.section = "devDependencies";
  if (options.optional) request.section = "optionalDependencies";
  return Conclude(invocation, Add(*TRY(invocation.OpenContext()), request));
}

}  // namespace

void AddLockCommands(CommandSpec root) {
  const auto lock = std::make_shared<LockOptions>();
  root.Subcommand("lock", "Resolve a project under policy, and write package-lock.json")
      .Argument("PROJECT", lock->project, "A folder or its package.json")
      .RepeatedOrBare("--update", "[NAME]", lock->update, std::string(kEverything),
                      "Drop the pins of this package, or of all")
      .Flag("--check", lock->check, "Write nothing, and fail if the lockfile would change")
      .Flag("--fill-hashes", lock->fill_hashes,
            "Take the registry's hash for entries that have none")
      .Does([lock](Invocation& invocation) { return RunLock(invocation, *lock); });

  const auto add = std::make_shared<AddOptions>();
  root.Subcommand("add", "Vet packages, then add them to package.json and the lockfile")
      .RequiredArguments("SPEC", add->specs, "Such as npm:express@^4")
      .Option("--project", "DIR", add->project, "The project, if not this folder")
      .Flag("-D,--dev", add->dev, "Add to devDependencies")
      .Flag("-O,--optional", add->optional, "Add to optionalDependencies")
      .Does([add](Invocation& invocation) { return RunAdd(invocation, *add); });
}

}  // namespace tidegate::cli
