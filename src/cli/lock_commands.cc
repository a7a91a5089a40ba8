#include <algorithm>
#include <array>

#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/manual/ecosystem_help.h"
#include "cli/output.h"
#include "cli/package_arguments.h"
#include "core/text.h"
#include "gate/report_json.h"
#include "workflow/lock.h"

namespace tidegate::cli {
namespace {

constexpr std::string_view kEverything = "*";

struct LockOptions {
  std::string project = ".";
  std::vector<std::string> update;
  Selection selection;
  bool check = false;
  bool fill_hashes = false;
};

struct AddOptions {
  std::string project = ".";
  std::vector<std::string> specs;
  Section python_section;
  bool dev = false;
  bool optional = false;
  AskedVersions runtimes;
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
  LockRequest request{.project = options.project,
                      .fill_hashes = options.fill_hashes,
                      .selection = options.selection,
                      .check = options.check};
  for (std::string_view name : options.update) {
    // In `lock --update FOLDER`, the word after the option is the project.
    const bool is_project =
        options.project == "." &&
        std::ranges::any_of(std::array{"package.json", "pyproject.toml", "requirements.txt"},
                            [&](const char* manifest) { return Exists(Path(name) / manifest); });
    if (is_project) request.project = name;
    if (const auto [prefix, rest] = Cut(name, ":"); !rest.empty() && EcosystemNamed(prefix))
      name = rest;
    if (is_project || name == kEverything) {
      request.update_all = true;
    } else {
      request.update.emplace_back(name);
    }
  }
  return Conclude(invocation, Lock(*TRY(invocation.OpenContext()), request));
}

Result<int> RunAdd(Invocation& invocation, const AddOptions& options) {
  const Section& section = options.python_section;
  if (std::ranges::count(
          std::array{options.dev, options.optional, !section.group.empty(), !section.extra.empty()},
          true) > 1) {
    return Error(Code::kBadInput, "--dev, --optional, --group and --extra exclude each other")
        .Hint("give one of them");
  }
  for (const std::string& spec : options.specs) {
    const bool has_groups = ToLower(spec).starts_with(fmt::format("{}:", kEcosystemWithGroups)) ||
                            spec.starts_with(fmt::format("pkg:{}/", kEcosystemWithGroups));
    if (has_groups ? !options.optional : section.group.empty() && section.extra.empty()) continue;
    return Error(Code::kBadInput, "that option does not apply to {}", spec).Hint(kSectionHint);
  }
  AddRequest request{options.project, options.specs, "", section};
  request.runtimes = options.runtimes;
  if (options.dev) request.python_section.group = "dev";
  if (options.dev) request.section = "devDependencies";
  if (options.optional) request.section = "optionalDependencies";
  return Conclude(invocation, Add(*TRY(invocation.OpenContext()), request));
}

}  // namespace

void AddLockCommands(CommandSpec root) {
  const auto lock = std::make_shared<LockOptions>();
  CommandSpec lock_command = root.Subcommand(
      "lock", "Resolve a project under policy, and write package-lock.json and pylock.toml");
  lock_command
      .Argument("PROJECT", lock->project, "A folder or its manifest; by default this folder")
      .RepeatedOrBare("--update", "[NAME]", lock->update, std::string(kEverything),
                      "Drop the pins of this package, or of all")
      .Repeated("--group", "NAME", lock->selection.groups,
                "Lock this Python dependency group, not all of them")
      .Repeated("--extra", "NAME", lock->selection.extras, "Lock this extra, not all of them")
      .Flag("--check", lock->check, "Write nothing, and fail if the lockfile would change")
      .Flag("--fill-hashes", lock->fill_hashes,
            "Take the registry's hash for entries that have none")
      .Does([lock](Invocation& invocation) { return RunLock(invocation, *lock); });
  AddRuntimeOptions(lock_command, lock->selection.runtimes);

  const auto add = std::make_shared<AddOptions>();
  CommandSpec add_command =
      root.Subcommand("add", "Vet packages, then add them to the manifest and the lockfile");
  add_command.RequiredArguments("SPEC", add->specs, kSpecHelp)
      .Option("--project", "DIR", add->project, "The project, if not this folder")
      .Flag("-D,--dev", add->dev, "Add to devDependencies, or to the Python group dev")
      .Option("--group", "NAME", add->python_section.group, "Add to this Python dependency group")
      .Option("--extra", "NAME", add->python_section.extra, "Add to this extra of a Python project")
      .Flag("-O,--optional", add->optional, "Add to optionalDependencies")
      .Does([add](Invocation& invocation) { return RunAdd(invocation, *add); });
  AddRuntimeOptions(add_command, add->runtimes);
}

}  // namespace tidegate::cli
