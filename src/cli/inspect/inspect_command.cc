#include <memory>

#include "cli/commands.h"
#include "cli/inspect/inspection_output.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "workflow/exit_status.h"

namespace tidegate::cli {
namespace {

Result<int> RunInspect(Invocation& invocation, const InspectRequest& request) {
  const Inspection inspection = InspectRelease(*TRY(invocation.OpenContext()), request);
  if (invocation.options().json) {
    return invocation.Conclude(inspection.report, InspectionJson(inspection));
  }
  if (!inspection.candidate) return invocation.Conclude(inspection.report);
  TRY(PrintToStdout(InspectionText(inspection)));
  return ExitStatusOf(inspection.report);
}

}  // namespace

void AddInspectCommand(CommandSpec root) {
  const auto request = std::make_shared<InspectRequest>();
  root.Subcommand("inspect", "Show one release's verdict, people, scripts and binaries")
      .Argument("SPEC", request->spec, "Such as npm:express@5.1.0 or pypi:requests==2.32.3")
      .Flag("--source", request->compares_source, "Compare its archive with its repository")
      .Does([request](Invocation& invocation) { return RunInspect(invocation, *request); });
}

}  // namespace tidegate::cli
