#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "cli/package_arguments.h"
#include "workflow/vet.h"

namespace tidegate::cli {
namespace {

struct VetOptions {
  std::vector<std::string> arguments;
  std::string list_file;
  std::vector<std::string> omit;
  bool names_only = false;
};

Result<int> RunVet(Invocation& invocation, const VetOptions& options) {
  std::vector<std::string> arguments = options.arguments;
  if (!options.list_file.empty()) {
    for (std::string& spec : TRY(ReadSpecList(options.list_file)))
      arguments.push_back(std::move(spec));
  }
  PackageSource source = TRY(ParsePackageSource(std::move(arguments)));
  const npm::Omit omit = TRY(ParseOmit(options.omit));
  const Report report =
      Vet(*TRY(invocation.OpenContext()), {std::move(source), options.names_only, omit});
  if (invocation.options().json || report.rows().empty()) return invocation.Conclude(report);
  TRY(PrintToStdout(DescribeAllowed(report) + Describe(report) + Summarize(report)));
  return ExitStatusOf(report);
}

}  // namespace

void AddVetCommand(CommandSpec root) {
  const auto options = std::make_shared<VetOptions>();
  root.Subcommand("vet", "Judge packages, or a project's, without fetching any archive")
      .Arguments("SPEC", options->arguments, "npm:express@^4, pypi:pandas>=2, or one PROJECT")
      .Option("--from", "FILE", options->list_file, "Read one SPEC a line; - is standard input")
      .Flag("--names-only", options->names_only, "Use local lists alone, and no network")
      .Repeated("--omit", "GROUP", options->omit, "Leave out dev, optional or peer dependencies")
      .Does([options](Invocation& invocation) { return RunVet(invocation, *options); });
}

}  // namespace tidegate::cli
