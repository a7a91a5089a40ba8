#include "workflow/pypi/presence.h"

#include "core/pypi/traits.h"
#include "workflow/pypi/project_check.h"

namespace tidegate::pypi {

std::optional<Presence> ExplainPresence(Context& context, const OpenedProject& project,
                                        std::string_view name, Report& report) {
  const Result<PackageId> package = PackageId::Parse(kEcosystem, name);
  if (!package || !project.python) return std::nullopt;
  Toolchain toolchain(context, project.ToolchainRequest(), report);
  Work work(context, toolchain, project.runtime.target, report);
  const PackageSet set = CheckProject(work, *project.python, {});
  if (!set.contains(*package)) return std::nullopt;

  Presence presence{set.at(*package).indexed.release(),
                    FollowRequirements(set, RootsOf(*project.python), work.target)};
  std::erase_if(presence.demands,
                [&](const Demand& demand) { return demand.requirement.package != *package; });
  return presence;
}

}  // namespace tidegate::pypi
