#include "resolver/project_settings.h"

#include <algorithm>
#include <array>

#include "core/limits.h"
#include "core/settings_reader.h"
#include "core/text.h"
#include "core/text_file.h"
#include "core/toml.h"
#include "resolver/debian/closure.h"

namespace tidegate {
namespace {

constexpr std::array kKnownKeys = {"version", "bytecode", "compiler", "package_manager",
                                   "runtime", "rules",    "check"};

void ReadRuntime(SettingsReader runtime, ProjectSettings& settings) {
  settings.base = debian::kRuntimeBase;
  runtime.Read("base", settings.base);
  runtime.Read("compiler_base", settings.compiler_base);
  runtime.Read("packages", settings.system_packages);
  for (const Interpreter* each : kInterpreters)
    runtime.Read(each->name, settings.runtimes[std::string(each->name)]);
  if (settings.base.empty())
    runtime.Reject("base", R"(must name an image, such as "node:24-slim")");
  if (settings.base == debian::kRuntimeBase) settings.base.clear();
  if (!settings.base.empty() && !settings.system_packages.empty()) {
    runtime.Reject("packages", "cannot be added to a base image; name a base that has them");
  }
  if (settings.base.empty() && !settings.compiler_base.empty()) {
    runtime.Reject("compiler_base", "is for a base image; the Debian runtime has its own compiler");
  }
}

Status ReadTidegateToml(std::string_view text, ProjectSettings& settings) {
  TRY(CheckNoConflictMarkers(text));
  const JsonDocument document = TRY(ParseToml(text));
  SettingsReader root(document.root());
  std::int64_t version = 1;
  root.Read("version", version, 1, 1);

  root.Read("bytecode", settings.bytecode);
  root.Read("compiler", settings.always_compiler);
  if (document["package_manager"]) root.Read("package_manager", settings.package_manager.emplace());
  ReadRuntime(root.Table("runtime"), settings);

  SettingsReader rules = root.Table("rules");
  for (const std::string& key : rules.Keys()) {
    std::string name;
    rules.Read(key, name);
    const std::optional<Rule> rule = RuleNamed(key);
    const std::optional<Verdict> verdict = SettableVerdictNamed(ToLower(name));
    if (rule && verdict) {
      settings.rules[*rule] = *verdict;
    } else {
      rules.Reject(key, R"(must be a rule, set to "warn", "review" or "deny")");
    }
  }

  settings.checks = ReadDeclaredChecks(root);

  for (const std::string& key : root.Keys()) {
    if (std::ranges::count(kKnownKeys, key) > 0) continue;
    root.Skip(key);
    settings.ignored.push_back("tidegate.toml: " + key);
  }
  TRY(root.Finish());
  return CheckAskedVersions(settings.runtimes);
}

}  // namespace

Result<ProjectSettings> ProjectSettings::Load(const ProjectFiles& files) {
  ProjectSettings settings;
  settings.text = TRY(files.read("tidegate.toml", limits::kMiB));
  TRY(ReadTidegateToml(settings.text.value_or(""), settings)
          .While(files.NameOf("tidegate.toml"))
          .Hint("mend that line; docs/reference/formats.md describes the file"));
  return settings;
}

}  // namespace tidegate
