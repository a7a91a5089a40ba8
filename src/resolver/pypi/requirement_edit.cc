#include "resolver/pypi/requirement_edit.h"

#include <algorithm>
#include <set>

#include "core/pypi/requirement.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/text_file.h"
#include "core/toml.h"
#include "resolver/pypi/formats/file_choice.h"
#include "resolver/pypi/formats/project_text.h"
#include "resolver/pypi/formats/requirements_file.h"
#include "resolver/toml/editor.h"

namespace tidegate::pypi {
namespace {

using KeyPath = TomlEditor::KeyPath;

/// Edits one text for one requirement.
class ManifestEditor {
 public:
  ManifestEditor(std::string text, std::string_view spelling, Requirement requirement,
                 OldVersions old_versions)
      : text_(std::move(text)),
        spelling_(spelling),
        requirement_(std::move(requirement)),
        old_versions_(old_versions) {}

  Result<std::string> EditRequirementsFile() {
    const std::vector<formats::RequirementLine> lines = formats::SplitRequirementLines(text_);
    std::vector<std::string> entries;
    for (const formats::RequirementLine& line : lines) {
      if (Contains(line.option_text, "--hash") || Contains(line.option_text, "--require-hashes")) {
        return Error(Code::kBadInput, "it pins by hash, so another tool writes it")
            .Hint("add the requirement to that tool's input, and run the tool again");
      }
      entries.push_back(line.requirement);
    }
    if (const std::optional<std::size_t> at = TRY(EntryToReplace(entries))) {
      TakeOn(entries[*at]);
      const formats::RequirementLine& line = lines[*at];
      const std::string options = line.options.empty() ? "" : " " + line.option_text;
      text_.replace(line.begin, line.end - line.begin, Trim(spelling_ + options));
    } else {
      // A last line that ends in a backslash would swallow the new one.
      editor_.Append((Trim(text_).ends_with('\\') ? "\n" : "") + spelling_ + "\n");
    }
    return text_;
  }

  Result<std::string> EditPyproject(const Section& section) {
    const JsonDocument before = TRY(ParseToml(text_));
    TRY(CheckEditable(before.root(), section));
    KeyPath path = {"project", "dependencies"};
    if (!section.extra.empty()) path = {"project", "optional-dependencies", section.extra};
    if (!section.group.empty()) path = {"dependency-groups", section.group};
    if (NormalizeName(section.group) == "dev" && !before["dependency-groups"]["dev"] &&
        before["tool"]["uv"]["dev-dependencies"]) {
      path = {"tool", "uv", "dev-dependencies"};
    }
    if (!before["project"] && (path.front() == "project" || before.root().Members().empty())) {
      editor_.AppendTable("[project]\nname = \"app\"\nversion = \"0.1.0\"\n");
    }
    const JsonView list = ListAt(before.root(), path);
    if (list) {
      TRY(PutInList(path, list));
    } else {
      editor_.AddList(path, spelling_);
    }

    // An inline table, for one, cannot be added to from outside.
    const Result<JsonDocument> after = ParseToml(text_);
    if (!after || std::ranges::count(ListAt(after->root(), path).Strings(), spelling_) == 0) {
      return Uneditable(path);
    }
    return text_;
  }

 private:
  static Status CheckEditable(JsonView pyproject, const Section& section) {
    if (!section.group.empty()) return Ok{};
    const char* key = section.extra.empty() ? "dependencies" : "optional-dependencies";
    const JsonView project = pyproject["project"];
    if (pyproject["tool"]["poetry"] && !project["dependencies"]) {
      return Error(Code::kBadInput, "its dependencies are in Poetry's own tables")
          .Hint("use `poetry add`");
    }
    if (std::ranges::count(project["dynamic"].Strings(), key) == 0) return Ok{};
    return Error(Code::kBadInput, "its {} are dynamic", key)
        .Hint("add the requirement to the file that they are read from");
  }

  static Error Uneditable(const KeyPath& path) {
    return Error(Code::kBadInput, "{} is written in a form that cannot be edited", Join(path, "."))
        .Hint("add the requirement by hand, or make it a list under a [table] header");
  }

  /// Also respells the last key of `path` as the file has it.
  static JsonView ListAt(JsonView table, KeyPath& path) {
    for (std::size_t at = 0; at + 1 < path.size(); ++at) table = table[path[at]];
    for (const auto& [key, value] : table.Members()) {
      if (NormalizeName(key) != NormalizeName(path.back())) continue;
      path.back() = key;
      return value;
    }
    return {};
  }

  /// Entries with different markers are for different platforms, and stand side by side.
  Result<std::optional<std::size_t>> EntryToReplace(const std::vector<std::string>& entries) const {
    const std::string marker = requirement_.marker.ToString();
    std::vector<std::size_t> overlapping;
    for (std::size_t at = 0; at < entries.size(); ++at) {
      const Result<Requirement> entry = Requirement::Parse(entries[at]);
      if (!entry || entry->package != requirement_.package) continue;
      const std::string other = entry->marker.ToString();
      if (other == marker) return at;
      if (other.empty() || marker.empty()) overlapping.push_back(at);
    }
    if (overlapping.empty()) return std::nullopt;
    if (overlapping.size() == 1) return overlapping.front();
    return Error(Code::kBadInput, "{} is listed {} times", requirement_.package.name(),
                 overlapping.size())
        .Hint("give the marker of the entry to replace");
  }

  /// Respells the requirement with what the entry that it replaces says besides versions.
  void TakeOn(std::string_view entry) {
    const Requirement old = *Requirement::Parse(entry);
    Requirement merged = requirement_;
    std::set<std::string> extras(old.extras.begin(), old.extras.end());
    extras.insert(merged.extras.begin(), merged.extras.end());
    merged.extras.assign(extras.begin(), extras.end());
    if (old_versions_ == OldVersions::kKeep && merged.specifier.ToString().empty()) {
      if (merged.extras == old.extras && merged.marker.ToString().empty()) {
        spelling_ = entry;
        return;
      }
      merged.specifier = old.specifier;
    }
    if (merged.ToString() != requirement_.ToString()) spelling_ = merged.ToString();
    if (!merged.marker.ToString().empty() || old.marker.ToString().empty()) return;
    // A URL may hold a semicolon too.
    spelling_ +=
        old.url.empty()
            ? std::string(entry.substr(entry.find_last_not_of(" \t", entry.find(';') - 1) + 1))
            : " ; " + old.marker.ToString();
  }

  Status PutInList(const KeyPath& path, JsonView list) {
    if (!list.IsArray()) return Uneditable(path);
    std::vector<std::string> entries;
    for (const JsonView item : list.Items()) entries.push_back(item.Text());
    const std::optional<std::size_t> at = TRY(EntryToReplace(entries));
    if (at) TakeOn(entries[*at]);
    if (!editor_.PutInList(path, entries.size(), at, spelling_)) return Uneditable(path);
    return Ok{};
  }

  std::string text_;
  TomlEditor editor_{text_};
  std::string spelling_;
  Requirement requirement_;
  OldVersions old_versions_;
};

Result<std::string> EditDecoded(std::string_view name, std::string text, std::string_view spelling,
                                const Section& section, OldVersions old_versions) {
  TRY(CheckNoConflictMarkers(text).Hint("finish the merge"));
  ManifestEditor editor(std::move(text), spelling, TRY(Requirement::Parse(spelling)), old_versions);
  const std::string section_name = section.group + section.extra;
  if (!section.group.empty() && !section.extra.empty()) {
    return Error(Code::kBadInput, "a requirement goes in a group or in an extra, not in both");
  }
  if (!section_name.empty() && !PackageId::Parse(kEcosystem, section_name)) {
    return Error(Code::kBadInput, "'{:.100}' is no name for a group or extra", section_name)
        .Hint("use letters, digits and hyphens");
  }
  const ProjectFileKind kind = KindOfProjectFile(name);
  if (kind == ProjectFileKind::kPyproject) return editor.EditPyproject(section);
  if (kind != ProjectFileKind::kRequirements) {
    return Error(Code::kBadInput, "only pyproject.toml and requirements files can be added to")
        .Hint("use the tool that writes it");
  }
  if (section_name.empty()) return editor.EditRequirementsFile();
  return Error(Code::kBadInput, "a requirements file has no groups or extras")
      .Hint("leave out --group and --extra, or use a pyproject.toml");
}

}  // namespace

Result<std::string> WithRequirement(std::string_view name, std::string_view text,
                                    std::string_view requirement, const Section& section,
                                    OldVersions old_versions) {
  std::string decoded = TRY(DecodeText(text).While(name));
  const std::string edited = TRY(
      EditDecoded(name, std::move(decoded), Trim(requirement), section, old_versions).While(name));
  return EncodeLike(text, edited);
}

}  // namespace tidegate::pypi
