#include "workflow/vet.h"

#include <algorithm>

#include "core/limits.h"
#include "core/list_file.h"
#include "core/text.h"
#include "workflow/npm/tree_check.h"
#include "workflow/open_project.h"
#include "workflow/record.h"
#include "workflow/spec_walk.h"

namespace tidegate {
namespace {

Status VetSpecs(Context& context, const VetRequest& request, Report& report) {
  std::vector<PackageSpec> specs;
  for (const std::string& text : request.specs) {
    if (auto spec = TRY(PackageSpec::Parse(text, context.gate, report))) {
      specs.push_back(*std::move(spec));
    }
  }
  if (request.names_only) {
    for (const PackageSpec& spec : specs) {
      report.Add(spec.Pinned(), context.gate.Judge({.release = spec.Pinned()}));
    }
    return Ok{};
  }
  VetWithDependencies(context, specs, report);
  if (std::ranges::any_of(
          specs, [](auto& spec) { return spec.package.ecosystem() == Ecosystem::kPypi; })) {
    report.Note("The dependencies of PyPI packages were not checked.");
  }
  return Ok{};
}

Status VetProject(Context& context, const VetRequest& request, Report& report) {
  Project project = TRY(OpenProject(context, request.project));
  if (request.names_only) {
    npm::CheckNamesInTree(context, project.tree, report);
  } else {
    npm::CheckTree(context, project.tree, Target(), request.omit, report);
  }
  npm::AddDependencyPaths(project.tree, report);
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

}  // namespace

Report Vet(Context& context, const VetRequest& request) {
  Report report;
  const Status vetted = request.project.empty() ? VetSpecs(context, request, report)
                                                : VetProject(context, request, report);
  if (!vetted) report.Fail(vetted.error());
  RecordVerdict(context, {.command = request.names_only ? "vet --names-only" : "vet"}, report);
  return report;
}

Result<std::vector<std::string>> ReadSpecList(const Path& file) {
  const bool is_stdin = file == "-" || file == "/dev/stdin";
  const std::string text =
      TRY((is_stdin ? ReadStandardInput() : ReadFile(file, limits::kProjectFileBytes))
              .As(Code::kBadInput));
  std::vector<std::string> specs;
  for (const auto& [number, line] : TRY(ReadListLines(text).While(file.string()))) {
    if (!PackageSpec::LooksLikeOne(line)) {
      return Error(Code::kBadInput, "{}: line {}: '{:.250}' names no ecosystem", file.string(),
                   number, line)
          .Hint("start each line with npm: or pypi:");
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
