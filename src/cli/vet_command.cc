#include "api/client/remote_workflow.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "cli/package_arguments.h"
#include "workflow/vet.h"

namespace tidegate::cli {
namespace {

struct VetOptions {
  PackageArguments packages;
  std::string list_file;
  bool names_only = false;
};

Result<int> PrintVerdicts(const Report& report) {
  TRY(PrintToStdout(DescribeAllowed(report) + Describe(report) + Summarize(report)));
  return ExitStatusOf(report);
}

Result<int> RunVet(Invocation& invocation, const VetOptions& options) {
  PackageArguments packages = options.packages;
  if (!options.list_file.empty()) {
    for (std::string& spec : TRY(ReadSpecList(options.list_file)))
      packages.arguments.push_back(std::move(spec));
  }
  PackageSource source = TRY(packages.Source());
  const npm::Omit omit = TRY(packages.Omit());
  const VetRequest request{std::move(source), options.names_only, omit};
  const bool is_json = invocation.options().json;
  if (const api::ServerClient* server = invocation.server()) {
    const auto [report, json, image] = TRY(api::VetOn(*server, request));
    return is_json || report.rows().empty() ? invocation.Conclude(report, json)
                                            : PrintVerdicts(report);
  }
  const Report report = Vet(*TRY(invocation.OpenContext()), request);
  return is_json || report.rows().empty() ? invocation.Conclude(report) : PrintVerdicts(report);
}

}  // namespace

void AddVetCommand(CommandSpec root) {
  const auto options = std::make_shared<VetOptions>();
  CommandSpec vet =
      root.Subcommand("vet", "Judge packages, or a project's, without building an image");
  options->packages.AddTo(vet);
  vet.Option("--from", "FILE", options->list_file, "Read one SPEC a line; - is standard input")
      .Flag("--names-only", options->names_only, "Use local lists alone, and no network")
      .Does([options](Invocation& invocation) { return RunVet(invocation, *options); });
}

}  // namespace tidegate::cli
