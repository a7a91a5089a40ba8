#include "ecosystems/npm/project_scopes.h"

#include "core/limits.h"
#include "core/secrets.h"
#include "core/text.h"

namespace tidegate::npm {

Status AddProjectScopes(const ProjectFiles& files, const ManagerSettings& settings,
                        ProjectLimits& limits) {
  const auto add = [&](std::string_view scope, std::string_view url) {
    Consume(scope, "@");
    if (!url.empty()) limits.scope_registries[fmt::format("@{}", scope)] = WithoutLoginOrQuery(url);
  };
  // A Setting has lost what stands before its key.
  for (const std::string_view file : {".npmrc", ".yarnrc"}) {
    if (settings.tool() == Tool::kYarnBerry) break;
    const std::string text = TRY(files.read(file, limits::kManifestBytes)).value_or("");
    for (const std::string_view line : NonEmptyLines(text)) {
      const std::vector<std::string_view> words = Words(line, " \t=\"'");
      if (words.size() > 1 && words[0].starts_with('@') && words[0].ends_with(":registry"))
        add(Cut(words[0], ":").first, words[1]);
    }
  }
  for (const Setting& setting : settings.FindAll("npm-scopes scopes")) {
    for (const auto& [scope, value] : setting.table.Members()) {
      for (const JsonView url : {value, value["url"], value["npmRegistryServer"]})
        add(scope, url.Text());
    }
  }
  return Ok{};
}

}  // namespace tidegate::npm
