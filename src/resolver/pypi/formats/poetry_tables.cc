#include "resolver/pypi/formats/poetry_tables.h"

#include <algorithm>

#include "core/pypi/traits.h"
#include "core/text.h"
#include "registry-mirror/url.h"
#include "resolver/pypi/formats/project_text.h"
#include "resolver/pypi/formats/pyproject.h"

namespace tidegate::pypi::formats {
namespace {

/// Pairs of a PEP 440 operator and its operand.
using Clauses = std::vector<std::pair<std::string, std::string>>;

Error NotAPoetryConstraint(std::string_view text) {
  return Error(Code::kBadInput, "'{:.100}' is not a version constraint", text)
      .Hint("write it as ^1.2, ~1.2, 1.2.* or >=1,<2");
}

/// The first version past a caret or tilde range.
std::string UpperBound(const Version& version, bool is_caret) {
  const std::string normal = version.ToString();
  const std::size_t start = normal.find('!') + 1;
  std::vector<std::uint64_t> numbers;
  for (const std::string_view part : Split(std::string_view(normal).substr(start), ".")) {
    const std::uint64_t number =
        ParseUnsigned(part.substr(0, part.find_first_not_of("0123456789"))).value_or(0);
    numbers.push_back(number);
    if (numbers.size() == version.precision()) break;
    if (is_caret ? number != 0 || numbers.size() == 3 : numbers.size() == 2) break;
  }
  ++numbers.back();
  std::vector<std::string> parts;
  parts.reserve(numbers.size());
  for (const std::uint64_t number : numbers) parts.push_back(std::to_string(number));
  return normal.substr(0, start) + Join(parts, ".");
}

Result<Clauses> ClausesOf(std::string_view text) {
  Clauses clauses;
  std::string op;
  for (std::string_view word : Words(text, ", \t")) {
    const std::size_t length = std::min(word.find_first_not_of("<>=!~^"), word.size());
    op += word.substr(0, length);
    std::string operand(word.substr(length));
    if (operand.empty()) continue;
    if (operand.ends_with(".x")) operand.back() = '*';
    if (op == "^" || op == "~") {
      const std::optional<Version> version = Version::Parse(operand);
      if (!version) return NotAPoetryConstraint(text);
      clauses.emplace_back(">=", operand);
      clauses.emplace_back("<", UpperBound(*version, op == "^"));
    } else if (operand != "*") {
      if (op.empty() || op == "=") op = "==";
      // Old metadata has ">=3.5.*", which Poetry copies into lockfiles.
      if (op != "==" && op != "!=" && operand.ends_with(".*")) operand.resize(operand.size() - 2);
      clauses.emplace_back(op, operand);
    }
    op.clear();
  }
  if (!op.empty()) return NotAPoetryConstraint(text);
  return clauses;
}

}  // namespace

Result<std::vector<SpecifierSet>> ParsePoetryConstraint(std::string_view text) {
  std::vector<SpecifierSet> alternatives;
  for (const std::string_view side : Words(text, "|")) {
    std::vector<std::string> clauses;
    for (const auto& [op, operand] : TRY(ClausesOf(side))) clauses.push_back(op + operand);
    const std::optional<SpecifierSet> specifier = SpecifierSet::Parse(Join(clauses, ","));
    if (!specifier) return NotAPoetryConstraint(text);
    alternatives.push_back(*specifier);
  }
  if (alternatives.empty()) alternatives.emplace_back();
  return alternatives;
}

Result<Marker> PoetryPythonMarker(std::string_view text) {
  TRY(ParsePoetryConstraint(text));
  std::vector<std::string> alternatives;
  for (const std::string_view side : Words(text, "|")) {
    std::vector<std::string> terms;
    for (const auto& [op, operand] : TRY(ClausesOf(side))) {
      // "3.9" stands for every 3.9.x, and "3" for every 3.x.
      const auto dots = std::ranges::count(operand, '.');
      terms.push_back(fmt::format("{} {} '{}{}'",
                                  dots > 1 || op == ">" ? "python_full_version" : "python_version",
                                  op, operand, dots == 0 && op == "==" ? ".*" : ""));
    }
    if (terms.empty()) return Marker();
    alternatives.push_back(Join(terms, " and "));
  }
  return ParseOptionalMarker(Join(alternatives, " or "));
}

Result<Marker> PoetryMarkerOf(JsonView dependency) {
  Marker marker = TRY(ParseOptionalMarker(dependency["markers"].Text()));
  marker = TRY(BothOf(marker, TRY(PoetryPythonMarker(dependency["python"].Text()))));
  const std::string platform = dependency["platform"].Text();
  if (platform.empty() || platform == "*") return marker;
  return BothOf(marker, TRY(Marker::Parse(fmt::format("sys_platform == '{}'", platform))));
}

std::string PoetryConstraintOf(JsonView dependency) {
  return (dependency.IsObject() ? dependency["version"] : dependency).Text();
}

namespace {

struct PoetryEntry {
  Dependency dependency;
  bool is_optional = false;
};

Result<Dependency> ReadPoetryDependency(const Reading& reading, std::string_view name,
                                        JsonView entry, const std::string& folder) {
  if (!entry.IsObject() && !entry.String()) {
    return Error(Code::kBadInput, "neither a string nor a table").Hint(R"(write it as "^1.2")");
  }
  Dependency dependency{.name = TRY(PackageId::Parse(kEcosystem, name)).name(),
                        .extras = NamesIn(entry["extras"]),
                        .marker = TRY(PoetryMarkerOf(entry))};
  std::ranges::sort(dependency.extras);
  if (entry["git"]) dependency.PointAtRepository("git", entry["git"].Text());
  for (const char* key : {"url", "path", "file"}) {
    if (entry[key]) dependency.PointAt(entry[key].Text(), folder);
  }
  dependency.pin.Read(entry);
  const auto alternatives = TRY(ParsePoetryConstraint(PoetryConstraintOf(entry)));
  if (alternatives.size() == 1) {
    dependency.specifier = alternatives.front();
  } else if (!reading.project.lockfile.ends_with("poetry.lock")) {
    return Error(Code::kBadInput, "a constraint with || can only be used with a poetry.lock")
        .Hint("write it as one range, with != for the gaps");
  }
  return dependency;
}

Result<std::vector<PoetryEntry>> ReadPoetryTable(const Reading& reading, JsonView table,
                                                 const std::string& key,
                                                 const std::string& folder) {
  std::vector<PoetryEntry> entries;
  for (const auto& [name, value] : TRY(EntriesIn(table, key))) {
    if (name == "python") continue;
    for (const JsonView entry : OneOrMany(value)) {
      entries.push_back({TRY(ReadPoetryDependency(reading, name, entry, folder)
                                 .While(fmt::format("{}.{}", key, name))),
                         entry["optional"].IsTrue()});
    }
  }
  return entries;
}

/// Beside [project]'s lists, Poetry's table says where their entries come from.
void TakeSources(const std::vector<PoetryEntry>& entries, const MarkerEnvironment& environment,
                 Dependencies& list) {
  std::map<std::string, const Dependency*> sources;
  for (const auto& [source, unused] : entries) {
    if (source.kind != Dependency::Kind::kRegistry && source.marker.Holds(environment)) {
      sources.emplace(source.name, &source);
    }
  }
  for (Dependency& dependency : list) {
    const auto found = sources.find(dependency.name);
    if (found == sources.end()) continue;
    dependency.kind = found->second->kind;
    dependency.origin = found->second->origin;
    dependency.location = found->second->location;
  }
}

/// It also narrows their versions, for Poetry alone: a wheel says only what [project] does.
void AddPoetryBounds(const std::vector<PoetryEntry>& entries, Declared& declared) {
  for (const auto& [dependency, unused] : entries) {
    if (dependency.kind == Dependency::Kind::kRegistry &&
        !dependency.specifier.ToString().empty()) {
      declared.constraints.push_back({.name = dependency.name,
                                      .specifier = dependency.specifier,
                                      .marker = dependency.marker});
    }
  }
}

Status ReadPoetryMain(const Reading& reading, JsonView poetry, Declared& declared) {
  const auto entries = TRY(ReadPoetryTable(reading, poetry["dependencies"],
                                           "tool.poetry.dependencies", declared.folder));
  const bool has_own_lists = !declared.base.empty() || !declared.extras.empty();
  TakeSources(entries, reading.environment, declared.base);
  for (auto& [name, list] : declared.extras) TakeSources(entries, reading.environment, list);
  if (declared.base.empty()) {
    for (const PoetryEntry& entry : entries) {
      if (!entry.is_optional) declared.base.push_back(entry.dependency);
    }
  }
  if (has_own_lists) AddPoetryBounds(entries, declared);
  for (const auto& [name, list] : TRY(EntriesIn(poetry["extras"], "tool.poetry.extras"))) {
    const std::vector<std::string> listed = NamesIn(list);
    const Names names(listed.begin(), listed.end());
    Dependencies& extra = declared.extras[NormalizeName(name)];
    for (const PoetryEntry& entry : entries) {
      if (names.contains(entry.dependency.name)) extra.push_back(entry.dependency);
    }
  }
  return Ok{};
}

}  // namespace

void TakePoetryDefaults(const Reading& reading, JsonView pyproject, Declared& declared) {
  declared.default_groups.clear();
  if (reading.selection.omit_dev) return;
  for (const auto& [name, unused] : declared.groups) declared.default_groups.insert(name);
  for (const auto& [name, group] : pyproject["tool"]["poetry"]["group"].Members()) {
    if (group["optional"].IsTrue()) declared.default_groups.erase(NormalizeName(name));
  }
}

Status ReadPoetryTables(const Reading& reading, JsonView pyproject, Declared& declared) {
  const JsonView poetry = pyproject["tool"]["poetry"];
  if (!poetry) return Ok{};
  declared.is_package = poetry["package-mode"].Bool().value_or(true);
  TRY(ReadPoetryMain(reading, poetry, declared));

  const auto read_group = [&](std::string_view name, JsonView table,
                              const std::string& key) -> Status {
    Dependencies& group = declared.groups[NormalizeName(name)];
    for (const PoetryEntry& entry : TRY(ReadPoetryTable(reading, table, key, declared.folder))) {
      group.push_back(entry.dependency);
    }
    return Ok{};
  };
  if (const JsonView dev = poetry["dev-dependencies"]) {
    TRY(read_group("dev", dev, "tool.poetry.dev-dependencies"));
  }
  for (const auto& [name, group] : TRY(EntriesIn(poetry["group"], "tool.poetry.group"))) {
    TRY(read_group(name, group["dependencies"],
                   fmt::format("tool.poetry.group.{}.dependencies", name)));
  }

  const std::string python = PoetryConstraintOf(poetry["dependencies"]["python"]);
  const Marker marker = TRY(PoetryPythonMarker(python).While("tool.poetry.dependencies.python"));
  declared.python_demands.emplace_back("Python " + python, marker.Holds(reading.environment));
  for (const JsonView source : TRY(TablesIn(poetry["source"], "tool.poetry.source"))) {
    // The one source that has no URL is the default index.
    if (!source["url"]) continue;
    declared.indexes.push_back(
        {WithoutSecrets(source["url"].Text()), declared.file + ": tool.poetry.source"});
  }
  return Ok{};
}

}  // namespace tidegate::pypi::formats
