#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "api/client/remote_workflow.h"
#include "api/hook/judge.h"
#include "api/mcp/session.h"
#include "api/service.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "core/limits.h"
#include "core/process.h"
#include "core/text.h"
#include "core/toml.h"
#include "workflow/home/home.h"

namespace tidegate::cli {
namespace {

/// This program and `command`, with the options that choose today's server or home. An agent need
/// not pass on this shell's variables, and its commands would then judge by another policy.
Result<std::vector<std::string>> AgentCommand(Invocation& invocation,
                                              std::vector<std::string> command) {
  command.insert(command.begin(), std::filesystem::canonical("/proc/self/exe"));
  if (const api::ServerClient* server = invocation.server()) {
    command.insert(command.end(), {"--server", server->url().WithoutQuery().secret_text()});
    return command;
  }
  const GlobalOptions& global = invocation.options();
  // Opening it makes it, which an agent's commands never do to a home that is named.
  const auto context = TRY(OpenContext(invocation.context_options(), invocation.progress()));
  command.insert(command.end(), {"--home", std::filesystem::absolute(context->store.home())});
  if (!global.policy.empty())
    command.insert(command.end(), {"--policy", std::filesystem::absolute(global.policy)});
  if (global.offline) command.emplace_back("--offline");
  return command;
}

/// How much longer than the hook's own deadline the agent is told to wait.
constexpr std::int64_t kGraceSeconds = 10;

struct HookOptions {
  std::string agent;
  bool print_config = false;
  bool probe = false;
  bool names_only = false;
  std::int64_t deadline_seconds = 25;
};

Result<int> PrintHookConfig(Invocation& invocation, const HookOptions& options, hook::Agent agent) {
  std::vector<std::string> words = TRY(AgentCommand(
      invocation, {"hook", options.agent, "--deadline", std::to_string(options.deadline_seconds)}));
  if (options.names_only) words.emplace_back("--names-only");
  for (std::string& word : words) word = hook::QuotedForShell(word);
  const std::string command = Join(words, " ");
  Progress& progress = invocation.progress();
  progress.Note(fmt::format("Merge this into {}", hook::ConfigurationFile(agent)));
  if (agent == hook::Agent::kCodex) {
    progress.Note(
        "Codex skips a new or changed hook until you trust it in /hooks. One in "
        "/etc/codex/hooks.json needs no trust");
  }
  progress.Note(fmt::format(
      "To see that it is in force, have the agent run `tidegate hook {} --probe`", options.agent));
  const Json config = hook::Configuration(agent, command, options.deadline_seconds + kGraceSeconds);
  return invocation.Answer(config, config.Pretty());
}

hook::GateAccess GateFor(Invocation& invocation, const HookOptions& options) {
  // The rest of the time is for judging again by what the loads showed.
  const LoadRunner load = BackgroundLoader(
      invocation.context_options(),
      std::chrono::steady_clock::now() + std::chrono::milliseconds(options.deadline_seconds * 800));
  const api::ServerClient* server = invocation.server();
  hook::GateAccess gate;
  gate.vet = [&invocation, server, load, names_only = options.names_only](
                 VetRequest request, const PackageManager& installer) -> Result<InstallVerdict> {
    request.names_only = request.names_only || names_only;
    request.load = load;
    if (server != nullptr)
      return api::VetInstallOn(*server, request, installer, hook::JudgesEverySpec(installer));
    return VetInstall(*TRY(invocation.OpenContext()), request, installer);
  };
  gate.approved_registries = [&invocation,
                              server](Ecosystem ecosystem) -> Result<std::vector<std::string>> {
    if (server != nullptr) return api::ApprovedRegistriesOn(*server, ecosystem);
    return TRY(invocation.OpenContext())->ApprovedRegistries(ecosystem);
  };
  if (server != nullptr) gate.mirrors = hook::MirrorsOf(server->url());
  return gate;
}

Result<hook::Answer> JudgeStandardInput(Invocation& invocation, const HookOptions& options,
                                        hook::Agent agent) try {
  std::string input;
  TRY(ReadToEnd(STDIN_FILENO, [&](std::string_view piece) -> Status {
    input += piece;
    if (input.size() <= limits::kManifestBytes) return Ok{};
    return Error(Code::kBadInput, "the hook's input is larger than {}",
                 HumanSize(limits::kManifestBytes));
  }));
  const hook::Event event = TRY(hook::Event::Parse(agent, input));
  if (Contains(event.script, fmt::format("tidegate hook {} --probe", options.agent)) &&
      Words(event.script).size() == 4) {
    return hook::Answer{hook::Answer::Kind::kDeny,
                        "The tidegate hook is in force: it stopped this probe, as it should."};
  }
  return hook::Judge(event, GateFor(invocation, options));
} catch (const std::exception& exception) {
  return Error(Code::kSystem, "{}", exception.what());
}

Result<int> RunHook(Invocation& invocation, const HookOptions& options) {
  const std::optional<hook::Agent> agent = hook::AgentNamed(options.agent);
  if (!agent) {
    return Error(Code::kBadInput, "there is no hook for '{}'", options.agent)
        .Hint("give claude, codex or cursor");
  }
  if (options.print_config) return PrintHookConfig(invocation, options, *agent);
  if (options.probe) {
    return Error(Code::kBadInput,
                 "no hook stopped this probe, so if an agent ran it, its installs go unchecked")
        .Hint(fmt::format("put what `tidegate hook {} --print-config` prints in {}{}",
                          options.agent, hook::ConfigurationFile(*agent),
                          *agent == hook::Agent::kCodex ? ", and trust it in /hooks" : ""));
  }

  // An agent runs the command when its hook is too slow, so this answers first, whatever hangs.
  std::jthread watchdog([&](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(
        lock, stop, std::chrono::seconds(options.deadline_seconds), [] { return false; });
    if (stop.stop_requested()) return;
    const Error late =
        Error(Code::kUnavailable, "there was no verdict within {}",
              Count(options.deadline_seconds, "second"))
            .Hint("run `tidegate vet` on what it installs, and then the command again");
    _exit(PrintToStdout(hook::Answer::For(late).Render(*agent)) ? 0 : 2);
  });
  const Result<hook::Answer> answer = JudgeStandardInput(invocation, options, *agent);
  watchdog.request_stop();
  watchdog.join();
  // Of all exit statuses, only 2 stops the command.
  return PrintToStdout((answer ? *answer : hook::Answer::For(answer.error())).Render(*agent)) ? 0
                                                                                              : 2;
}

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
  const Context& context = *TRY(invocation.OpenContext());
  for (const auto& [ecosystem, table] : context.policy.ecosystems) {
    if (const auto settings = context.discovery.SettingsOf(ecosystem)) {
      for (const std::string& name : settings->variables) {
        if (GetEnv(name)) names.insert(name);
      }
    }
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
  const auto service = TRY(api::Service::Open(invocation.context_options()));
  mcp::Backend backend = mcp::Backend::For(*service, {"mcp", api::Role::kAgent});
  backend.is_the_default_home =
      options.home.empty() && options.policy.empty() && !GetEnv("TIDEGATE_HOME");
  TRY(mcp::ServeLines(backend, STDIN_FILENO, STDOUT_FILENO));
  return 0;
}

}  // namespace

void AddAgentCommands(CommandSpec root) {
  const auto options = std::make_shared<HookOptions>();
  root.Subcommand("hook", "Judge the installs in a coding agent's shell command")
      .Argument("AGENT", options->agent, "claude, codex or cursor")
      .Flag("--print-config", options->print_config,
            "Print the settings that make the agent call it")
      .Flag("--probe", options->probe, "For the agent to run: fails unless its hook stops it first")
      .Flag("--names-only", options->names_only, "Use lists and feeds alone, and ask no registry")
      .Number("--deadline", "SECONDS", options->deadline_seconds, 1,
              "Deny if there is no verdict by then; 25 by default")
      .Does([options](Invocation& invocation) { return RunHook(invocation, *options); });

  const auto agent = std::make_shared<std::string>();
  root.Subcommand("mcp", "Give a coding agent the gate's MCP tools, on standard input and output")
      .Choice("--print-config", *agent, {"claude", "codex", "cursor"},
              "Print the settings that make this agent start it")
      .Does([agent](Invocation& invocation) {
        return agent->empty() ? RunMcp(invocation) : PrintMcpConfig(invocation, *agent);
      });
}

}  // namespace tidegate::cli
