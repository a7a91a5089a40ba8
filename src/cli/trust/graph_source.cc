#include "cli/trust/graph_source.h"

#include <algorithm>

#include "workflow/package_spec.h"
#include "workflow/trust/trust.h"

namespace tidegate::cli {

Result<trust::Graph> LoadGraph(Invocation& invocation, const PackageArguments& arguments,
                               bool always_runtime) {
  Context& context = *TRY(invocation.OpenContext());
  const std::vector<std::string>& given = arguments.arguments;
  if (given.size() != 1 || Exists(given.front()) || PackageSpec::LooksLikeOne(given.front())) {
    const PackageSource source = TRY(arguments.Source());
    return GraphOfProject(context, source, {TRY(arguments.Omit()), always_runtime});
  }
  Result<trust::Graph> graph = GraphOfImage(context, given.front());
  if (graph.FailedWith(Code::kBadInput)) {
    return Error(Code::kBadInput, "there is no such file or folder, and {}",
                 graph.error().message())
        .Hint(graph.error().hint());
  }
  if (graph && (!arguments.omit.empty() || arguments.SelectsPythonParts())) {
    return Error(Code::kBadInput, "--omit, --group, --extra and --package are for projects")
        .Hint("an image holds what its build selected");
  }
  return graph;
}

int ExitStatusOf(const trust::Graph& graph) {
  constexpr int kCouldNotCheck = 4;
  const bool is_unchecked =
      std::ranges::count(graph.packages, Verdict::kError, &trust::Package::verdict) > 0;
  return is_unchecked ? kCouldNotCheck : 0;
}

}  // namespace tidegate::cli
