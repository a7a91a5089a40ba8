#include "workflow/base/version_advice.h"

#include <algorithm>
#include <array>

#include "core/json_reader.h"
#include "core/limits.h"
#include "core/npm/range.h"
#include "core/pypi/version.h"
#include "core/text.h"
#include "workflow/pypi/project_check.h"

namespace tidegate {
namespace {

/// The releases to suggest first, for a range that leaves the choice open.
constexpr std::array kUsualNodes = {"24", "22", "20", "18", "16", "14"};
constexpr std::array kUsualPythons = {"3.14", "3.13", "3.12", "3.11", "3.10", "3.9", "3.8"};

std::string LineToAdd(std::string_view image, std::string_view tag) {
  return fmt::format(R"(put base = "{}:{}-slim" under [runtime] in tidegate.toml)", image, tag);
}

/// The first of `usual`, or else of the numbers in `demand`, that `fits` as a full version. A tag
/// with fewer than three numbers stands for the newest release that starts with it.
template <typename Tags, typename Fits>
std::string FirstTagThatFits(const Tags& usual, std::string_view demand, const Fits& fits) {
  constexpr std::size_t kMostTried = 16;
  std::vector<std::string> tags(usual.begin(), usual.end());
  for (std::string_view word : Words(demand, " <>=~^!|,'\"vx*")) {
    while (word.ends_with('.')) word.remove_suffix(1);
    if (!word.empty() && IsDigit(word.front()) && tags.size() < kMostTried) tags.emplace_back(word);
  }
  for (const std::string& tag : tags) {
    std::string newest = tag;
    while (std::ranges::count(newest, '.') < 2) newest += ".999";
    if (IsAlphanumericOr(tag, ".") && fits(newest)) return tag;
  }
  return {};
}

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
    for (const std::string_view line : Words(WithoutBom(text), "\r\n")) {
      const std::string asked(Trim(Cut(line, "#").first));
      // Only a number is ever quoted, whatever the file is a link to.
      if (const std::string number = MajorNamedBy(asked); !number.empty())
        demands.push_back({name, number});
      if (!asked.empty()) break;
    }
  }
  if (const Result<JsonDocument> manifest = JsonDocument::Parse(read("package.json"))) {
    const std::string range = (*manifest)["engines"]["node"].Text();
    if (!range.empty() && npm::Range::Parse(range)) demands.push_back({"package.json", range});
  }
  return demands;
}

Error Lacks(const BaseImage& base, std::string_view what, std::string_view example) {
  return Error(Code::kBadInput, "the project needs {}, which the base {} does not have on its PATH",
               what, base.name)
      .Hint(fmt::format("choose a base that has it, such as {}; a project with both npm and Python "
                        "packages needs one that has both",
                        example));
}

}  // namespace

Status CheckNodeFits(const ProjectFiles& files, const ProjectRuntime& runtime, Report& report) {
  if (runtime.layout.node.empty()) return Lacks(*runtime.base, "Node", "node:24-slim");
  const std::string& version = runtime.target.node_version;
  if (version.empty()) {
    report.Note("The version of the base's Node is unknown, so no package's engines were checked.");
    return Ok{};
  }
  const std::vector<NodeDemand> demands = NodeDemandsOf(files);
  const auto unmet = std::ranges::find_if(
      demands, [&](const NodeDemand& demand) { return !npm::Satisfies(version, demand.range); });
  if (unmet == demands.end()) return Ok{};
  std::string numbers;
  for (const NodeDemand& demand : demands) numbers += demand.range + " ";
  const std::string tag = FirstTagThatFits(kUsualNodes, numbers, [&](const std::string& other) {
    return std::ranges::all_of(
        demands, [&](const NodeDemand& demand) { return npm::Satisfies(other, demand.range); });
  });
  report.Note(fmt::format("Warning: {} asks for Node {:.100}, but the image has Node {}; {}.",
                          unmet->source, unmet->range, version,
                          tag.empty() ? "no version suits all of .nvmrc, .node-version and engines"
                                      : LineToAdd("node", tag)));
  return Ok{};
}

Status CheckPythonFits(const ProjectFiles& files, const std::string& file,
                       const pypi::PythonProject& project, const ProjectRuntime& runtime) {
  if (runtime.layout.python.empty())
    return Lacks(*runtime.base, "CPython 3.8 or later", "python:3.13-slim");
  const Status fits = pypi::CheckPython(project, runtime.target);
  if (fits) return Ok{};
  // Many files can have a say, in several syntaxes, so each version is tried on their readers.
  const std::string tag =
      FirstTagThatFits(kUsualPythons, *project.python_mismatch, [&](const std::string& other) {
        if (!other.starts_with("3.") || !pypi::Version::Parse(other)) return false;
        const auto tried = pypi::PythonProject::Load(files, file, {}, {.python_version = other});
        return tried && !tried->python_mismatch;
      });
  if (tag.empty()) return fits.error();
  return Error(Code::kBadInput, "{}", fits.error().message())
      .Hint(fmt::format("{}; or, {}", LineToAdd("python", tag), fits.error().hint()));
}

}  // namespace tidegate
