#pragma once

#include "cli/python/python_world.h"
#include "support/outside_data.h"

namespace tidegate::test {

/// A world with a second server, which policy does not approve, and the real package managers.
struct TamperingWorld : PythonWorld {
  static bool HasClients() {
    return Needs(Exists(Clients() / "installed"), "the clients that scripts/test installs");
  }

  /// With empty caches, nothing installed yet, and the fixture registry as its own.
  void RunClient(const std::string& client, std::vector<std::string> arguments) {
    const Path own_home = scratch("client");
    for (const char* name : {"node_modules", ".yarn", ".venv", "site"}) {
      std::filesystem::remove_all(project() / name);
    }
    std::filesystem::remove_all(own_home);
    WriteFile(own_home / ".npmrc",
              "audit=false\nupdate-notifier=false\nregistry=" + registry().url());
    std::vector<std::string> settings = {"HOME=" + own_home.string(),
                                         "DO_NOT_TRACK=1",
                                         "UV_NO_CONFIG=1",
                                         "npm_config_registry=" + registry().url(),
                                         "UV_DEFAULT_INDEX=" + index.url(),
                                         "UV_PYTHON=" + (Clients() / "venv/bin/python").string()};
    const std::map<std::string, std::vector<std::string>> own_variables = {
        {"yarn",
         {"YARN_REGISTRY=" + registry().url(), "YARN_DISABLE_SELF_UPDATE_CHECK=true",
          "YARN_CACHE_FOLDER=" + (own_home / "cache").string()}},
        {"berry",
         {"YARN_NPM_REGISTRY_SERVER=" + registry().url(), "YARN_ENABLE_TELEMETRY=0",
          "YARN_UNSAFE_HTTP_WHITELIST=127.0.0.1", "YARN_NODE_LINKER=node-modules"}}};
    if (const auto own = own_variables.find(client); own != own_variables.end()) {
      settings.insert(settings.end(), own->second.begin(), own->second.end());
    }
    const ProcessOutput output =
        RunTool((Clients() / "bin" / client).string(), std::move(arguments), project(), settings);
    INFO(client << ": " << output.out << output.err);
    REQUIRE(output.status == 0);
  }

  void Edit(const Path& name, std::string_view from, std::string_view to) const {
    const std::string text = Slurp(project() / name);
    INFO(text);
    REQUIRE(Contains(text, from));
    Write(name, ReplaceAll(text, from, to));
  }

  bool Has(const Path& name) const { return Exists(project() / name); }

  void CheckPasses(std::vector<std::string> arguments = {"vet"}) const {
    const Reply reply = Ask(std::move(arguments));
    INFO(reply.text);
    CHECK(reply.status == 0);
  }

  /// Both `vet`, under this rule, and the hook for this command.
  void CheckRefuses(std::string_view name, std::string_view rule, std::string_view command) const {
    CHECK_CONTAINS(Ask({"vet"}).RulesOf(name), rule);
    std::vector<std::string> scripts = {std::string(command)};
    // A tool that edits the lockfile keeps the rest of it.
    if (!command.starts_with("uv"))
      scripts.push_back(fmt::format("{} remove nothing", command.substr(0, command.find(' '))));
    for (const std::string& script : scripts) {
      CAPTURE(script);
      const Json event = Json::Object({{"cwd", project().string()},
                                       {"tool_name", "Bash"},
                                       {"tool_input", Json::Object({{"command", script}})}});
      CHECK_CONTAINS(Run({"hook", "claude"}, event.Compact()).out, "tidegate refuses this install");
    }
  }

  NpmRegistry elsewhere;
};

}  // namespace tidegate::test
