#include "workflow/vet.h"

#include <algorithm>

#include "core/limits.h"
#include "core/list_file.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "resolver/npm/workspace.h"
#include "workflow/npm/tree_check.h"
#include "workflow/record.h"
#include "workflow/spec_walk.h"

namespace tidegate {
namespace {

Status VetSpecs(Context& context, const VetRequest& request, Report& report) {
  std::vector<PackageSpec> specs;
  for (const std::string& text : request.source.specs) {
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

/// All that can be known of a project with no lockfile and no network.
Status VetDirectDependencies(Context& context, const Path& location, Report& report) {
  const ProjectFiles files = ProjectFiles::OnHost(TRY(FolderOf(location)));
  const std::vector<npm::ProjectFolder> folders =
      TRY(npm::LoadWorkspace(files).As(Code::kBadInput));
  for (const npm::ProjectFolder& folder : folders) {
    for (const auto& [name, dependency] : folder.manifest.dependencies) {
      const Result<npm::Spec> asked = npm::Spec::Parse(dependency.spec);
      const bool is_own = (asked && asked->kind == npm::Spec::Kind::kFolder &&
                           ResolvePath(folder.path, asked->selector)) ||
                          std::ranges::count(folders.begin() + 1, folders.end(), name,
                                             [](auto& each) { return each.manifest.name; }) > 0;
      if (is_own) continue;
      if (const auto spec = PackageSpec::FromNpm({name, dependency.spec}, context.gate, report)) {
        report.Add(spec->Pinned(), context.gate.Judge({.release = spec->Pinned()}));
      }
    }
  }
  report.Note("The project has no lockfile, so only its direct dependencies were judged.");
  return Ok{};
}

/// A name that was added to package.json by hand is not in the lockfile yet.
void VetUnpinned(Context& context, const npm::LockTree& tree, Report& report) {
  for (const npm::Edge& edge : tree.EdgesFrom("")) {
    if (!edge.to.empty() || edge.dependency->IsOptional() || edge.dependency->IsPeer()) continue;
    const auto package =
        PackageId::Parse(Ecosystem::kNpm, npm::PackageBehind(edge.name, edge.dependency->spec));
    const std::vector<Finding> findings =
        package ? context.gate.Judge({{*package}}) : std::vector<Finding>();
    if (!findings.empty()) report.Add(*package, findings);
  }
}

Status VetProject(Context& context, const VetRequest& request, Report& report) {
  if (request.names_only && Project::Load(request.source.project).FailedWith(Code::kNotFound)) {
    return VetDirectDependencies(context, request.source.project, report);
  }
  std::optional<Project> project = TRY(OpenProject(context, request.source, report));
  if (!project) return Ok{};
  if (request.names_only) {
    npm::CheckNamesInTree(context, project->tree, report);
    VetUnpinned(context, project->tree, report);
  } else {
    npm::CheckTree(context, project->tree, Target(), request.omit, report);
  }
  npm::AddDependencyPaths(project->tree, report);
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
  const Status vetted = !request.source.specs.empty() ? VetSpecs(context, request, report)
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
