#include "workflow/open_project.h"

#include "core/text.h"

namespace tidegate {

Result<Project> OpenProject(Context& context, const Path& location) {
  Project project = TRY(Project::Load(location).As(Code::kBadInput));
  std::vector<std::string> ignored = project.settings.ignored;
  for (const auto& [rule, verdict] : project.settings.rules) {
    if (context.policy.Tighten(rule, verdict)) continue;
    ignored.push_back(
        fmt::format("tidegate.toml: rules.{} (weaker than the policy)", NameOf(rule)));
  }
  if (!ignored.empty()) {
    context.progress.Note("Ignoring these settings of the project: " + Join(ignored, "; "));
  }
  return project;
}

}  // namespace tidegate
