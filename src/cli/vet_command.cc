#include "api/client/remote_workflow.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "cli/package_arguments.h"
#include "gate/report_json.h"
#include "trustgraph/sarif.h"
#include "workflow/graph.h"
#include "workflow/vet.h"

namespace tidegate::cli {
namespace {

struct VetOptions {
  PackageArguments packages;
  std::string list_file;
  std::string format;
  bool names_only = false;
};

struct Vetted {
  Report report;
  /// Set if a server wrote it.
  std::optional<Json> json;
};

Result<Vetted> AskGate(Invocation& invocation, const VetOptions& options) {
  PackageArguments packages = options.packages;
  if (!options.list_file.empty()) {
    for (std::string& spec : TRY(ReadSpecList(options.list_file)))
      packages.arguments.push_back(std::move(spec));
  }
  PackageSource source = TRY(packages.Source());
  const Omit omit = TRY(packages.Omit());
  const VetRequest request{std::move(source), options.names_only, omit};
  if (const api::ServerClient* server = invocation.server()) {
    auto [report, json, image] = TRY(api::VetOn(*server, request));
    return Vetted{std::move(report), std::move(json)};
  }
  return Vetted{Vet(*TRY(invocation.OpenContext()), request)};
}

std::vector<trust::NamingFile> FilesThatWereVetted(const VetOptions& options) {
  if (!options.list_file.empty()) {
    if (auto list = ReadNamingFile(options.list_file, std::nullopt)) return {*std::move(list)};
  } else if (const Result<PackageSource> source = options.packages.Source()) {
    return NamingFilesOf(*source);
  }
  return {};
}

Result<int> RunVet(Invocation& invocation, const VetOptions& options) {
  const std::string format = TRY(invocation.ChooseFormat(options.format, "text"));
  Vetted vetted;
  if (Result<Vetted> answer = AskGate(invocation, options)) {
    vetted = *std::move(answer);
  } else {
    vetted.report.Fail(std::move(answer).error());
  }
  const auto& [report, json] = vetted;
  if (format == "json") {
    TRY(PrintToStdout(json ? json->Pretty() : ToJson(report).Pretty()));
  } else if (format == "sarif") {
    TRY(PrintToStdout(trust::SarifOf(report, FilesThatWereVetted(options)).Pretty()));
    // The log goes to a file, and whoever sees the job fail should not have to open it.
    if (Blocks(report.verdict())) PrintToStderr(Describe(report));
  } else if (report.rows().empty()) {
    PrintToStderr(Describe(report));
  } else if (report.error()) {
    // The check stopped short, so it must not end on a count of what was allowed.
    TRY(PrintToStdout(Describe(report)));
  } else {
    TRY(PrintToStdout(DescribeAllowed(report) + Describe(report) + Summarize(report)));
  }
  return ExitStatusOf(report);
}

}  // namespace

void AddVetCommand(CommandSpec root) {
  const auto options = std::make_shared<VetOptions>();
  CommandSpec vet =
      root.Subcommand("vet", "Judge packages or a project, without building an image");
  options->packages.AddTo(vet);
  vet.Option("--from", "FILE", options->list_file, "Read one SPEC a line; - is standard input")
      .Flag("--names-only", options->names_only, "Use lists and feeds alone, and ask no registry")
      .Choice("--format", options->format, {"text", "json", "sarif"}, "By default text")
      .Does([options](Invocation& invocation) { return RunVet(invocation, *options); });
}

}  // namespace tidegate::cli
