#include "api/hook/protocol.h"

#include "core/json_reader.h"
#include "core/text.h"
#include "core/unicode.h"

namespace tidegate::hook {

std::optional<Agent> AgentNamed(std::string_view name) {
  if (name == "claude") return Agent::kClaude;
  if (name == "codex") return Agent::kCodex;
  if (name == "cursor") return Agent::kCursor;
  return std::nullopt;
}

std::string QuotedForShell(std::string_view word) {
  if (!word.empty() && IsAlphanumericOr(word, "/._-:=")) return std::string(word);
  return fmt::format("'{}'", ReplaceAll(word, "'", R"('\'')"));
}

Result<Event> Event::Parse(Agent agent, std::string_view json) {
  const JsonDocument event = TRY(JsonDocument::Parse(json).While("the hook's input"));
  const JsonView input = agent == Agent::kCursor ? event.root() : event["tool_input"];
  const JsonView command = input["command"];
  const std::string tool = event["tool_name"].Text();
  // Codex gives a patch as the "command" of apply_patch.
  const bool is_shell = tool.empty() || tool == "Bash" || tool == "PowerShell";
  if (tool == "apply_patch" || (!command && !is_shell)) return Event();

  std::string script = command.Text();
  for (const std::string& word :
       command.IsArray() ? command.Strings() : std::vector<std::string>()) {
    script += QuotedForShell(word) + " ";
  }
  if (!command.String() && script.empty()) {
    return Error(Code::kBadInput, "the hook's input holds no command")
        .Hint(
            "check that the hook's settings name this agent; `tidegate hook --print-config` gives "
            "them");
  }
  std::string folder = event["cwd"].Text();
  // Cursor leaves it empty for the root of the workspace.
  const std::vector<std::string> roots = event["workspace_roots"].Strings();
  if (folder.empty() && !roots.empty()) folder = roots.front();
  const std::string workdir = input["workdir"].Text();
  return Event{
      .script = std::move(script),
      .folder = std::filesystem::absolute(Path(folder.empty() ? "." : folder) / workdir),
      // Codex gives the folder that it started in, and as a rule leaves out the command's own.
      .is_folder_a_guess = agent == Agent::kCodex && workdir.empty(),
      .is_powershell = tool == "PowerShell",
      // Codex takes "ask" for a broken hook. Cursor, and Claude Code in the modes that approve
      // things by themselves, have been seen to run the command unasked.
      .can_ask = agent == Agent::kClaude && event["permission_mode"].String() == "default"};
}

Answer Answer::For(const Error& error) {
  std::string reason =
      fmt::format("tidegate could not check this command: {}.", Printable(error.message()));
  if (!error.hint().empty()) reason += fmt::format(" Next: {}.", Printable(error.hint()));
  return {Kind::kDeny, std::move(reason)};
}

std::string Answer::Render(Agent agent) const {
  const std::string_view decision = kind == Kind::kReview ? "ask" : "deny";
  Json json;
  if (agent == Agent::kCursor) {
    json = Json::Object({{"permission", kind == Kind::kPass ? "allow" : decision}});
    if (!reason.empty()) json.Add("user_message", reason).Add("agent_message", reason);
  } else if (kind == Kind::kPass) {
    // An "allow" would skip the user's own prompt.
    if (reason.empty()) return "";
    json = Json::Object({{"systemMessage", reason}});
  } else {
    json = Json::Object(
        {{"hookSpecificOutput", Json::Object({{"hookEventName", "PreToolUse"},
                                              {"permissionDecision", decision},
                                              {"permissionDecisionReason", reason}})}});
  }
  return json.Compact() + "\n";
}

Json Configuration(Agent agent, const std::string& command, std::int64_t timeout_seconds) {
  if (agent == Agent::kCursor) {
    const Json hook =
        Json::Object({{"command", command}, {"timeout", timeout_seconds}, {"failClosed", true}});
    return Json::Object(
        {{"version", 1}, {"hooks", Json::Object({{"beforeShellExecution", Json::Array({hook})}})}});
  }
  // Only status 2 blocks, so without this a missing or crashed tidegate would pass everything.
  const Json hook =
      Json::Object({{"type", "command"},
                    {"command", command + " || { echo 'the tidegate hook failed' >&2; exit 2; }"},
                    {"timeout", timeout_seconds}});
  const char* tools = agent == Agent::kClaude ? "Bash|Monitor|PowerShell" : "Bash";
  const Json entry = Json::Object({{"matcher", tools}, {"hooks", Json::Array({hook})}});
  return Json::Object({{"hooks", Json::Object({{"PreToolUse", Json::Array({entry})}})}});
}

std::string_view ConfigurationFile(Agent agent) {
  if (agent == Agent::kClaude) return ".claude/settings.json";
  return agent == Agent::kCodex ? ".codex/hooks.json" : ".cursor/hooks.json";
}

}  // namespace tidegate::hook
