#include "workflow/npm/script_steps.h"

#include <algorithm>

#include "core/json_reader.h"
#include "core/limits.h"
#include "core/npm/install_path.h"
#include "core/text.h"
#include "workflow/base/guest_environment.h"

namespace tidegate::npm {
namespace {

/// As much as Linux lets a program start with.
constexpr std::size_t kVariablesBytes = 2 * limits::kMiB;

/// Counts as it goes: a name is repeated for all below it, so a small manifest can fill any memory.
Status Flatten(const std::string& name, JsonView value, std::vector<std::string>& environment,
               std::size_t& size_bytes) {
  size_bytes += name.size();
  if (value && !value.IsObject() && !value.IsArray()) {
    const bool is_plain = value.String() || value.Bool() == false;
    const std::string text = is_plain ? value.Text() : value.Dump();
    size_bytes += text.size();
    environment.push_back(name + "=" + text);
  }
  if (size_bytes > kVariablesBytes) {
    return Error(Code::kUnsafeArchive,
                 "`config` and `engines` in its package.json make more than {} of variables",
                 HumanSize(kVariablesBytes))
        .Hint("no honest package needs that; do not use this release");
  }
  for (const auto& [key, member] : value.Members()) {
    TRY(Flatten(fmt::format("{}_{}", name, key), member, environment, size_bytes));
  }
  for (std::size_t index = 0; const JsonView item : value.Items()) {
    TRY(Flatten(fmt::format("{}_{}", name, index++), item, environment, size_bytes));
  }
  return Ok{};
}

bool RunsAnyOf(const PackageDescription& package,
               std::initializer_list<std::string_view> programs) {
  return std::ranges::any_of(package.scripts, [&](const InstallScript& script) {
    const std::vector<std::string_view> words = Words(script.command, " \t;&|()");
    return std::ranges::find_first_of(words, programs) != words.end();
  });
}

bool DownloadsAddon(const PackageDescription& package) {
  return RunsAnyOf(package, {"node-pre-gyp", "prebuild-install"});
}

std::string SearchPath(const std::string& path, const RuntimeLayout& layout) {
  std::string search_path;
  for (const std::string_view folder : LookupFolders(path)) {
    search_path += fmt::format("/app/{}:", PathInNodeModules(folder, ".bin"));
  }
  if (!layout.node_gyp_folder.empty()) search_path += layout.node_gyp_folder + ":";
  return search_path + layout.search_path;
}

}  // namespace

bool CallsForCompiler(const PackageDescription& package) {
  return DownloadsAddon(package) || RunsAnyOf(package, {"node-gyp"});
}

Result<std::vector<TaskStep>> ScriptSteps(const std::string& path,
                                          const PackageDescription& package, const Target& target,
                                          const RuntimeLayout& layout) {
  std::vector<std::string> shared = {
      "PATH=" + SearchPath(path, layout),
      std::string(kGuestHome),
      std::string(kGuestLocale),
      "INIT_CWD=/app",
      "NODE=" + layout.node,
      "npm_command=ci",
      "npm_config_local_prefix=/app",
      "npm_config_node_gyp=" + layout.node_gyp,
      // With the headers at hand, node-gyp has none to download.
      "npm_config_nodedir=" + layout.node_headers,
      std::string(kGuestBytecodeCache),
      fmt::format("npm_config_user_agent=npm/{} node/v{} {} {} workspaces/false",
                  target.node_installer_version, target.node_version, target.os, target.cpu),
      "npm_execpath=" + layout.node_installer,
      "npm_node_execpath=" + layout.node,
      fmt::format("npm_package_json=/app/{}/package.json", path),
      "npm_package_name=" + package.manifest.name,
      "npm_package_version=" + package.manifest.version,
  };
  // For what a base image lacks.
  std::erase_if(shared,
                [](std::string_view variable) { return Cut(variable, "=").second.empty(); });
  // Not for all: node-gyp-build and sharp would then pass over the binaries that they ship.
  if (DownloadsAddon(package) && layout.has_compiler)
    shared.emplace_back("npm_config_build_from_source=true");
  if (const Result<JsonDocument> json = JsonDocument::Parse(package.manifest_json)) {
    std::size_t size_bytes = 0;
    TRY(Flatten("npm_package_config", (*json)["config"], shared, size_bytes));
    TRY(Flatten("npm_package_engines", (*json)["engines"], shared, size_bytes));
  }
  for (const auto& [name, file] : package.manifest.bins) {
    shared.push_back(fmt::format("npm_package_bin_{}={}", name, file));
  }

  std::vector<TaskStep> steps;
  for (const auto& [event, command] : package.scripts) {
    TaskStep& step =
        steps.emplace_back(TaskStep{{"/bin/sh", "-c", command}, layout.WithVariables(shared)});
    step.environment.push_back("npm_lifecycle_event=" + event);
    step.environment.push_back("npm_lifecycle_script=" + command);
  }
  return steps;
}

}  // namespace tidegate::npm
