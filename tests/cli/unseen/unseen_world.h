#pragma once

#include <fcntl.h>

#include "core/text.h"
#include "core/timestamp.h"
#include "support/catch.h"
#include "support/pypi_index.h"
#include "support/served_world.h"

namespace tidegate::test {

/// An empty home with every rule at its default. Of the names that these tests use, express,
/// lodash, debug, ms, requests and idna are well known.
struct UnseenWorld : ServedWorld {
  explicit UnseenWorld(Runtime runtime = Runtime::kStandIn)
      : ServedWorld(runtime), index(registry().server()) {
    EnforceNameRules();
  }

  /// Past the quarantine, but young.
  static std::string Lately(std::int64_t days = 20) {
    return FormatTimestamp(Now() - (days * kSecondsPerDay));
  }

  void LoadChosen() { SetPolicy("code.load", R"("chosen")"); }
  std::size_t Requests(std::string_view part) { return registry().server().CountRequests(part); }

  /// All that the hook prints.
  std::string Hook(std::string_view script, const std::string& deadline = "200") {
    Command command = CommandFor({"hook", "claude", "--deadline", deadline});
    command.environment.push_back("npm_config_registry=" + registry().url());
    command.environment.push_back("PIP_INDEX_URL=" + index.url());
    command.environment.emplace_back("PIP_CONFIG_FILE=/dev/null");
    const Json event = Json::Object({{"cwd", project().string()},
                                     {"tool_name", "Bash"},
                                     {"permission_mode", "default"},
                                     {"tool_input", Json::Object({{"command", script}})}});
    return Must(RunProcess(command, event.Compact(), 240)).out;
  }

  /// No load gets anywhere until the descriptor is closed, as if each were slow.
  UniqueFd StallLoads() const {
    std::filesystem::create_directories(home() / "vm-slots");
    UniqueFd file(open((home() / "vm-slots/loads").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    struct flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
    REQUIRE(fcntl(file.get(), F_OFD_SETLKW, &whole) == 0);
    return file;
  }

  PypiIndex index;
};

inline std::string ChosenVersion(const Reply& reply, std::string_view name) {
  for (const JsonView package : reply.json["packages"].Items()) {
    if (package["name"].String() == name) return package["version"].Text();
  }
  return "no row";
}

}  // namespace tidegate::test
