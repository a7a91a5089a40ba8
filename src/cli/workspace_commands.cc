#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "core/text.h"
#include "workflow/run/workspace.h"

namespace tidegate::cli {
namespace {

std::vector<std::string> WorkspaceRow(const WorkspaceRecord& record) {
  std::vector<std::string> images;
  images.reserve(record.images.size());
  for (const auto& use : record.images) images.push_back(use.image.substr(0, 19));
  return {record.name, HumanSize(record.size_bytes), fmt::format("{} MiB", record.quota_mib),
          images.empty() ? "" : FormatTimestamp(record.images.back().last_run_at),
          Join(images, ",")};
}

Result<int> ListWorkspaces(Invocation& invocation) {
  const Store& store = TRY(invocation.OpenContext())->store;
  Json workspaces = Json::Array();
  std::vector<std::vector<std::string>> rows = {{"NAME", "SIZE", "QUOTA", "LAST RUN", "IMAGES"}};
  for (const std::string& name : TRY(WorkspaceNames(store))) {
    if (const Result<WorkspaceRecord> record = DescribeWorkspace(store, name)) {
      workspaces.Push(ToJson(*record));
      rows.push_back(WorkspaceRow(*record));
    } else {
      workspaces.Push(Json::Object({{"name", name}, {"error", record.error().message()}}));
      rows.push_back({name, "", "", "", record.error().message()});
    }
  }
  return invocation.Answer(Json::Object({{"verdict", "allow"}, {"workspaces", workspaces}}),
                           Table(rows));
}

Result<int> RemoveWorkspaces(Invocation& invocation, const std::vector<std::string>& names) {
  const Store& store = TRY(invocation.OpenContext())->store;
  for (const std::string& name : names) TRY(RemoveWorkspace(store, name));
  return invocation.Answer(Json::Object({{"verdict", "allow"}, {"removed", names}}), "");
}

}  // namespace

void AddWorkspaceCommands(CommandSpec root) {
  const auto names = std::make_shared<std::vector<std::string>>();
  CommandSpec workspace = root.Subcommand("workspace", "Manage the files that runs have kept");
  workspace.Subcommand("ls", "List the workspaces, and the images that have run over each")
      .Does(ListWorkspaces);
  workspace.Subcommand("rm", "Remove workspaces and their files")
      .RequiredArguments("NAME", *names, "As given to `run --workspace`")
      .Does([names](Invocation& invocation) { return RemoveWorkspaces(invocation, *names); });
}

}  // namespace tidegate::cli
