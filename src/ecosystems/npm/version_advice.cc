#include "ecosystems/npm/version_advice.h"

#include <algorithm>
#include <array>

#include "core/json_reader.h"
#include "core/limits.h"
#include "core/npm/semver.h"
#include "core/text.h"

namespace tidegate::npm {
namespace {

struct NodeDemand {
  std::string source;
  std::string range;
};

/// The major version that a version manager's file names. Empty for "lts/*" and its like.
std::string MajorNamedBy(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, const char*>, 6> kCodenames = {{
      {"lts/fermium", "14"},
      {"lts/gallium", "16"},
      {"lts/hydrogen", "18"},
      {"lts/iron", "20"},
      {"lts/jod", "22"},
      {"lts/krypton", "24"},
  }};
  for (const auto& [codename, number] : kCodenames) {
    if (ToLower(text) == codename) return number;
  }
  Consume(text, "v");
  const std::string_view number = Cut(text, ".").first;
  return ParseUnsigned(number) ? std::string(number) : "";
}

/// A file that cannot be read asks for nothing: this is only advice.
std::vector<NodeDemand> NodeDemandsOf(const ProjectFiles& files) {
  const auto read = [&](const char* name) {
    const auto text = files.read(name, limits::kManifestBytes);
    return text ? (*text).value_or("") : "";
  };
  std::vector<NodeDemand> demands;
  for (const char* name : {".nvmrc", ".node-version"}) {
    const std::string text = read(name);
    for (const std::string_view line : NonEmptyLines(text)) {
      const std::string asked(Trim(Cut(line, "#").first));
      // Only a number is ever quoted, whatever the file is a link to.
      if (const std::string number = MajorNamedBy(asked); !number.empty())
        demands.push_back({name, number});
      if (!asked.empty()) break;
    }
  }
  if (const Result<JsonDocument> manifest = JsonDocument::Parse(read("package.json"))) {
    const std::string range = (*manifest)["engines"]["node"].Text();
    if (!range.empty() && Range::Parse(range)) demands.push_back({"package.json", range});
  }
  return demands;
}

}  // namespace

Status CheckNodeFits(const ProjectFiles& files, const ProjectRuntime& runtime, Report& report) {
  if (runtime.layout.node.empty()) return BaseLacks(*runtime.base, "Node", "node:24-slim");
  const std::string& version = runtime.target.node_version;
  if (version.empty()) {
    report.Note("The version of the base's Node is unknown, so no package's engines were checked.");
    return Ok{};
  }
  const std::vector<NodeDemand> demands = NodeDemandsOf(files);
  const auto unmet = std::ranges::find_if(
      demands, [&](const NodeDemand& demand) { return !Satisfies(version, demand.range); });
  if (unmet == demands.end()) return Ok{};
  std::string numbers;
  for (const NodeDemand& demand : demands) numbers += demand.range + " ";
  const std::string tag = FirstTagThatFits(
      {"24", "22", "20", "18", "16", "14"}, numbers, [&](const std::string& other) {
        return std::ranges::all_of(
            demands, [&](const NodeDemand& demand) { return Satisfies(other, demand.range); });
      });
  report.Note(fmt::format("Warning: {} asks for Node {:.100}, but the image has Node {}; {}.",
                          unmet->source, unmet->range, version,
                          tag.empty() ? "no version suits all of .nvmrc, .node-version and engines"
                                      : AdviseBase("node", tag)));
  return Ok{};
}

}  // namespace tidegate::npm
