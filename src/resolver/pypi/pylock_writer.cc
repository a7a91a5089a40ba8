#include "resolver/pypi/pylock_writer.h"

#include <algorithm>
#include <set>

#include "core/pypi/marker.h"
#include "core/text.h"
#include "core/toml.h"
#include "core/tree_path.h"

namespace tidegate::pypi {
namespace {

/// A spelling of `value` that leaves out where files are served, but not their names.
std::string WithoutPlaces(JsonView value, bool is_file) {
  std::vector<std::string> parts;
  for (const JsonView item : value.Items()) parts.push_back(WithoutPlaces(item, is_file));
  for (const auto& [key, member] : value.Members()) {
    if (key == "url" && is_file && !value["name"]) {
      parts.push_back("name=" + TomlString(PercentDecoded(BaseName(member.Text()))));
    } else if (key != "index" && (key != "url" || !is_file)) {
      const bool holds_files = key == "wheels" || key == "sdist";
      parts.push_back(fmt::format("{}={}", key, WithoutPlaces(member, holds_files)));
    }
  }
  std::ranges::sort(parts);
  return parts.empty() ? value.Dump() : "(" + Join(parts, ",") + ")";
}

}  // namespace

std::string SortedTomlList(const std::vector<std::string>& items) {
  std::set<std::string> quoted;
  for (const std::string& item : items) quoted.insert(TomlString(item));
  return "[" + Join(quoted, ", ") + "]";
}

std::string PylockEntry(const PylockPackage& package, std::string_view condition) {
  std::string text =
      fmt::format("\n[[packages]]\nname = {}\nversion = {}\n",
                  TomlString(package.release.package.name()), TomlString(package.release.version));
  std::set<std::string> terms;
  for (const auto& extra : package.extras) terms.insert(fmt::format("'{}' in extras", extra));
  for (const auto& group : package.groups) {
    terms.insert(fmt::format("'{}' in dependency_groups", group));
  }
  std::string marker = Join(terms, " or ");
  if (!condition.empty())
    marker = terms.empty() ? std::string(condition) : fmt::format("{} and ({})", condition, marker);
  if (!marker.empty()) text += fmt::format("marker = {}\n", TomlString(marker));

  std::set<std::string> wheels;
  std::set<std::string> sources;
  for (const PylockFile& file : package.files) {
    (file.filename.ends_with(".whl") ? wheels : sources)
        .insert(fmt::format("{{ name = {}, url = {}, hashes = {{ sha256 = \"{}\" }} }}",
                            TomlString(file.filename), TomlString(file.url), file.sha256.Hex()));
  }
  // The format has room for one source archive. A .tar.gz sorts before a .zip.
  if (!sources.empty()) text += fmt::format("sdist = {}\n", *sources.begin());
  if (!wheels.empty()) text += fmt::format("wheels = [\n    {},\n]\n", Join(wheels, ",\n    "));
  return text;
}

std::string PylockHeader(const Pylock& lock) {
  MarkerEnvironment environment = MarkerEnvironment::Of(lock.target);
  return fmt::format(
      "lock-version = \"1.0\"\n"
      "created-by = \"tidegate\"\n"
      "requires-python = \"=={}.*\"\n"
      "environments = [\"sys_platform == '{}' and platform_machine == '{}'\"]\n"
      "extras = {}\ndependency-groups = {}\ndefault-groups = {}\n",
      environment.values["python_version"], environment.values["sys_platform"],
      environment.values["platform_machine"], SortedTomlList(lock.extras),
      SortedTomlList(lock.groups), SortedTomlList(lock.default_groups));
}

std::string WritePylock(const Pylock& lock) {
  std::set<std::string> entries;
  for (const PylockPackage& package : lock.packages) entries.insert(PylockEntry(package));
  return PylockHeader(lock) + (entries.empty() ? "packages = []\n" : Join(entries, ""));
}

bool PinsTheSame(std::string_view one, std::string_view other) {
  const Result<JsonDocument> first = ParseToml(one);
  const Result<JsonDocument> second = ParseToml(other);
  return first && second &&
         WithoutPlaces(first->root(), false) == WithoutPlaces(second->root(), false);
}

}  // namespace tidegate::pypi
