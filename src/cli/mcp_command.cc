#include <unistd.h>

#include <set>

#include "api/mcp/transports.h"
#include "api/service.h"
#include "cli/agent_arguments.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "core/process.h"
#include "core/text.h"
#include "core/toml.h"
#include "workflow/home/losses.h"

namespace tidegate::cli {
namespace {

/// The variables that the server may need, whose values have no place in a file.
Result<std::vector<std::string>> VariablesToPassOn(Invocation& invocation) {
  std::set<std::string> names = {"SSL_CERT_FILE", "https_proxy", "HTTPS_PROXY",
                                 "http_proxy",    "no_proxy",    "NO_PROXY"};
  if (invocation.server() != nullptr) {
    names.insert("TIDEGATE_TOKEN");
    return std::vector(names.begin(), names.end());
  }
  for (const std::string& variable : CurrentEnvironment()) {
    if (variable.starts_with("TIDEGATE_")) names.emplace(Cut(variable, "=").first);
  }
  const Policy& policy = TRY(invocation.OpenContext())->policy;
  for (const auto& [ecosystem, table] : policy.ecosystems) {
    names.insert(table.main.token_env);
    for (const auto& binding : table.bindings) names.insert(binding.registry.token_env);
  }
  for (const char* name : {"", "TIDEGATE_HOME", "TIDEGATE_SERVER"}) names.erase(name);
  return std::vector(names.begin(), names.end());
}

std::string TomlListOf(std::vector<std::string> items) {
  for (std::string& item : items) item = TomlString(item);
  return "[" + Join(items, ", ") + "]";
}

Result<int> PrintMcpConfig(Invocation& invocation, const std::string& agent) {
  std::vector<std::string> arguments = TRY(AgentCommand(invocation, {"mcp"}));
  const std::string program = arguments.front();
  arguments.erase(arguments.begin());
  Json server = Json::Object({{"command", program}, {"args", arguments}});
  if (agent != "codex") {
    invocation.progress().Note(agent == "claude" ? "Merge this into .mcp.json"
                                                 : "Merge this into .cursor/mcp.json");
    const Json config = Json::Object({{"mcpServers", Json::Object({{"tidegate", server}})}});
    return invocation.Answer(config, config.Pretty());
  }
  const std::vector<std::string> variables = TRY(VariablesToPassOn(invocation));
  invocation.progress().Note("Merge this into ~/.codex/config.toml");
  return invocation.Answer(
      Json::Object(
          {{"mcp_servers", Json::Object({{"tidegate", server.Add("env_vars", variables)}})}}),
      fmt::format("[mcp_servers.tidegate]\ncommand = {}\nargs = {}\nenv_vars = {}\n",
                  TomlString(program), TomlListOf(arguments), TomlListOf(variables)));
}

Result<int> RunMcp(Invocation& invocation) {
  if (const api::ServerClient* server = invocation.server()) {
    TRY(mcp::ServeLines(mcp::Backend::For(*server), STDIN_FILENO, STDOUT_FILENO));
    return 0;
  }
  const GlobalOptions& options = invocation.options();
  TRY(CheckAgentsHome({options.home}));
  const auto service = TRY(api::Service::Open({options.home, options.policy, options.offline}));
  mcp::Backend backend = mcp::Backend::For(*service, {"mcp", api::Role::kAgent});
  backend.is_the_default_home =
      options.home.empty() && options.policy.empty() && !GetEnv("TIDEGATE_HOME");
  TRY(mcp::ServeLines(backend, STDIN_FILENO, STDOUT_FILENO));
  return 0;
}

}  // namespace

void AddMcpCommand(CommandSpec root) {
  const auto agent = std::make_shared<std::string>();
  root.Subcommand("mcp",
                  "Offer the gate to a coding agent, as MCP tools on standard input and output")
      .Choice("--print-config", *agent, {"claude", "codex", "cursor"},
              "Print the settings that make this agent start it")
      .Does([agent](Invocation& invocation) {
        return agent->empty() ? RunMcp(invocation) : PrintMcpConfig(invocation, *agent);
      });
}

}  // namespace tidegate::cli
