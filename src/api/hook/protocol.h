#pragma once

// What each coding agent sends to a hook, and the answers that it understands. All of them run the
// command anyway after an answer in any other form.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/file.h"
#include "core/json_writer.h"

namespace tidegate::hook {

enum class Agent : std::uint8_t { kClaude, kCodex, kCursor };
std::optional<Agent> AgentNamed(std::string_view name);

struct Event {
  /// The script is empty for a tool that is not a shell.
  static Result<Event> Parse(Agent agent, std::string_view json);

  std::string script;
  Path folder;
  /// Set if the agent may run the script in another folder than `folder`, without saying so.
  bool is_folder_a_guess = false;
  bool is_powershell = false;
  /// Whether an "ask" is sure to reach a person before the script runs.
  bool can_ask = false;
};

struct Answer {
  enum class Kind : std::uint8_t { kPass, kReview, kDeny };
  static Answer For(const Error& error);

  /// What to write to standard output, before exiting with 0. A review is an "ask".
  std::string Render(Agent agent) const;

  Kind kind = Kind::kPass;
  /// With a pass, what the user should know all the same. May be empty.
  std::string reason;
};

/// The settings that make `agent` run the shell text `command` before each command of its own.
Json Configuration(Agent agent, const std::string& command, std::int64_t timeout_seconds);
/// Where they go, within a project or the user's home.
std::string_view ConfigurationFile(Agent agent);
std::string QuotedForShell(std::string_view word);

}  // namespace tidegate::hook
