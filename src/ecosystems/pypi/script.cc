#include "ecosystems/pypi/script.h"

#include "core/pypi/requirement.h"
#include "core/settings_reader.h"
#include "core/toml.h"
#include "resolver/public_text.h"
#include "resolver/pypi/formats/inline_metadata.h"

namespace tidegate::pypi {
namespace {

/// So that a fault is told of the script, and not of a file that its user never saw.
Status CheckScriptMetadata(JsonView metadata) {
  SettingsReader root(metadata);
  std::vector<std::string> dependencies;
  std::string python;
  root.Read("dependencies", dependencies);
  root.Read("requires-python", python);
  root.Skip("tool");
  if (!SpecifierSet::Parse(python)) root.Reject("requires-python", R"(must be such as ">=3.12")");
  TRY(root.Finish());
  for (const std::string& dependency : dependencies) TRY(Requirement::Parse(dependency));
  return Ok{};
}

}  // namespace

Result<FileTexts> ProjectOfScript(const Path& file, std::string_view text, Progress& progress) {
  const InlineMetadata found = TRY(InlineMetadata::Find(text));
  if (found.has_unclosed && !found.toml) {
    progress.Note(fmt::format(
        "Warning: no `# ///` line closes the `# /// script` block of {}, so it was not read",
        file.string()));
  }
  if (Exists(file.string() + ".lock")) {
    progress.Note(
        fmt::format("Warning: {}.lock is not read; versions are chosen afresh", file.string()));
  }
  constexpr std::string_view kHint = "mend that line of its `# /// script` block";
  const JsonDocument metadata = TRY(ParseToml(found.toml.value_or("")).Hint(kHint));
  TRY(CheckScriptMetadata(metadata.root()).Hint(kHint));

  TomlEntries asked = metadata.root().Members();
  std::erase_if(asked, [](const auto& entry) { return entry.first == "tool"; });
  // Its constraints count, and its sources and indexes are judged, as a project's are.
  TomlEntries uv = metadata["tool"]["uv"].Members();
  std::erase_if(uv, [](const auto& entry) { return entry.first == "package"; });
  return FileTexts{{"pyproject.toml",
                    fmt::format("[project]\nname = \"tidegate-script\"\nversion = \"0\"\n{}\n\n"
                                "[tool.uv]\npackage = false\n{}\n",
                                TomlPairs(asked, "\n"), TomlPairs(uv, "\n"))}};
}

}  // namespace tidegate::pypi
