#include "resolver/pypi/pylock_writer.h"

#include <algorithm>
#include <map>

#include "core/pypi/marker.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/toml.h"
#include "core/tree_path.h"
#include "resolver/pypi/formats/project_text.h"
#include "resolver/toml/outline.h"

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

std::string SortedTomlList(const std::vector<std::string>& items) {
  std::set<std::string> quoted;
  for (const std::string& item : items) quoted.insert(TomlString(item));
  return "[" + Join(quoted, ", ") + "]";
}

std::string PinInHex(const PinnedSource& source) {
  return source.is_repository ? source.pin : Integrity::Parse(source.pin)->hashes().front().Hex();
}

std::string PylockSource(const PinnedSource& source) {
  const std::string folder =
      source.folder.empty() ? "" : ", subdirectory = " + TomlString(source.folder);
  if (source.is_repository) {
    return fmt::format("vcs = {{ type = \"git\", url = {}, commit-id = \"{}\"{} }}\n",
                       TomlString(source.url), source.pin, folder);
  }
  return fmt::format("archive = {{ url = {}, hashes = {{ {} = \"{}\" }}{} }}\n",
                     TomlString(source.url), Cut(source.pin, "-").first, PinInHex(source), folder);
}

}  // namespace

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

  if (package.source) return text + PylockSource(*package.source);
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

namespace {

/// Its parts. An entry is installed only where `condition` holds, if there is one.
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

}  // namespace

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

namespace {

/// A marker that holds only on the target, or only elsewhere.
std::string PlatformMarker(const Target& target, bool is_target) {
  MarkerEnvironment environment = MarkerEnvironment::Of(target);
  std::vector<std::string> terms;
  for (const char* name : {"sys_platform", "platform_machine", "python_version"}) {
    terms.push_back(
        fmt::format("{} {} '{}'", name, is_target ? "==" : "!=", environment.values[name]));
  }
  return Join(terms, is_target ? " and " : " or ");
}

std::size_t EndOfTomlLine(std::string_view text, std::size_t at) {
  return std::min(text.find('\n', at), text.size() - 1) + 1;
}

/// Sets a key of the first table in `text`, which has `anchor` to put a new key after.
std::string WithTomlKey(std::string text, const std::string& key, std::string_view value,
                        std::string_view anchor) {
  const std::vector<TomlStatement> outline = OutlineToml(text);
  const auto find = [&](std::string_view name) {
    return std::ranges::find_if(outline, [&](const TomlStatement& statement) {
      return statement.path.size() == outline.front().header_size + 1 &&
             statement.path.back() == name;
    });
  };
  if (const auto old = find(key); old != outline.end())
    return text.replace(old->span.begin, old->span.end - old->span.begin, value);
  const auto before = find(anchor);
  return text.insert(EndOfTomlLine(text, (before == outline.end() ? outline[0] : *before).span.end),
                     fmt::format("{} = {}\n", key, value));
}

bool IsSameVersion(const std::string& one, const std::string& other) {
  return Version::Parse(one) == Version::Parse(other);
}

bool PinsFile(JsonView entry, const PylockFile& wanted) {
  std::vector<JsonView> files = entry["wheels"].Items();
  files.push_back(entry["sdist"]);
  return std::ranges::any_of(files, [&](JsonView file) {
    return ToLower(file["hashes"]["sha256"].Text()) == wanted.sha256.Hex();
  });
}

}  // namespace

Result<FormerPylock> FormerPylock::Parse(std::string_view text, const Target& target) {
  FormerPylock former(TRY(ParseToml(text)), target);
  former.original_ = text;
  const JsonView root = former.document_.root();
  const JsonDocument own = TRY(ParseToml(PylockHeader({.target = target})));
  former.serves_others_ = root["created-by"].Text() != own["created-by"].Text() ||
                          root["environments"].Dump() != own["environments"].Dump();
  for (const JsonView table : root["packages"].Items()) {
    const std::string marker = table["marker"].Text();
    former.entries_.push_back({table, NormalizeName(table["name"].Text()),
                               Trim(marker).empty() ? Marker() : TRY(Marker::Parse(marker))});
  }

  const std::string plain = ReplaceAll(text, "\r\n", "\n") + (text.ends_with('\n') ? "" : "\n");
  std::size_t taken = 0;
  std::size_t headers = 0;
  for (const TomlStatement& statement : OutlineToml(plain)) {
    const std::size_t end = EndOfTomlLine(plain, statement.span.end);
    const std::string lines = plain.substr(taken, end - taken);
    taken = end;
    if (statement.path.front() != "packages") {
      (statement.header_size == 0 ? former.header_ : former.trailer_) += lines;
    } else if (statement.header_size > 0) {
      if (statement.path.size() == 1) ++headers;
      if (headers > 0 && headers <= former.entries_.size())
        former.entries_[headers - 1].text += lines;
    }
  }
  former.trailer_ += plain.substr(taken);
  return former;
}

bool FormerPylock::IsForTarget(const Entry& entry) const {
  MarkerEnvironment environment = MarkerEnvironment::Of(target_);
  if (entry.marker.Holds(environment)) return true;
  // With every extra and group that the marker could mean.
  const std::string marker = entry.marker.ToString();
  for (const std::string_view word : Split(marker, "\"")) {
    environment.extras.emplace(word);
    environment.dependency_groups.emplace(word);
  }
  return entry.marker.Holds(environment);
}

bool FormerPylock::IsOnlyForOthers(const LockedPackage& locked) const {
  const std::string name = NormalizeName(locked.name);
  return std::ranges::none_of(entries_, [&](const Entry& entry) {
    const JsonView version = entry.table["version"];
    return entry.name == name && (!version || IsSameVersion(version.Text(), locked.version)) &&
           IsForTarget(entry);
  });
}

bool FormerPylock::IsTargetOnly(const Entry& entry) const {
  return !serves_others_ || entry.table["marker"].Text().starts_with(PlatformMarker(target_, true));
}

/// Whether the entry installs the package's file whenever the package is wanted.
bool FormerPylock::Serves(const Entry& entry, const PylockPackage& package) const {
  const MarkerEnvironment bare = MarkerEnvironment::Of(target_);
  const auto holds_with = [&](std::set<std::string> MarkerEnvironment::* names) {
    return [&, names](const std::string& name) {
      MarkerEnvironment environment = bare;
      (environment.*names).insert(name);
      return entry.marker.Holds(environment);
    };
  };
  if (package.source ? !Contains(entry.text, PinInHex(*package.source))
                     : !PinsFile(entry.table, package.files.front()))
    return false;
  if (package.extras.empty() && package.groups.empty()) return entry.marker.Holds(bare);
  return std::ranges::all_of(package.extras, holds_with(&MarkerEnvironment::extras)) &&
         std::ranges::all_of(package.groups, holds_with(&MarkerEnvironment::dependency_groups));
}

std::string FormerPylock::TextWithoutTarget(const Entry& entry) const {
  if (entry.text.empty()) return "";
  const std::string old = entry.table["marker"].Text();
  const std::string others = PlatformMarker(target_, false);
  const std::string marker = old.empty() ? others : fmt::format("({}) and ({})", old, others);
  return WithTomlKey(entry.text, "marker", TomlString(marker), "version");
}

std::string FormerPylock::HeaderFor(const Pylock& lock) const {
  if (!serves_others_) return PylockHeader(lock);
  std::string header = header_;
  for (const auto& [key, wanted] :
       {std::pair("default-groups", &lock.default_groups),
        std::pair("dependency-groups", &lock.groups), std::pair("extras", &lock.extras)}) {
    std::vector<std::string> names = formats::NamesIn(document_[key]);
    const std::string before = SortedTomlList(names);
    names.insert(names.end(), wanted->begin(), wanted->end());
    if (SortedTomlList(names) != before)
      header = WithTomlKey(std::move(header), key, SortedTomlList(names), "lock-version");
  }
  return header;
}

Result<FormerPylock::Update> FormerPylock::UpdatedTo(const Pylock& lock) const {
  std::map<std::string, const PylockPackage*> unserved;
  for (const PylockPackage& package : lock.packages)
    unserved.emplace(package.release.package.name(), &package);

  Update update;
  std::multimap<std::string, std::string> texts;
  bool can_be_edited = true;
  for (const Entry& entry : entries_) {
    const bool is_resolved_here = !entry.table["directory"] && IsForTarget(entry);
    if (is_resolved_here && IsTargetOnly(entry)) continue;
    can_be_edited = can_be_edited && !entry.text.empty();
    const auto package = unserved.find(entry.name);
    if (!is_resolved_here || (package != unserved.end() && Serves(entry, *package->second))) {
      if (is_resolved_here) unserved.erase(package);
      texts.emplace(entry.name, entry.text);
      continue;
    }
    update.diverging.insert(entry.name);
    texts.emplace(entry.name, TextWithoutTarget(entry));
  }
  const bool is_as_it_was = update.diverging.empty() && unserved.empty() && serves_others_ &&
                            texts.size() == entries_.size();
  if (is_as_it_was) return Update{original_};
  if (!can_be_edited) {
    return Error(Code::kBadInput, "pylock.toml lists its packages in a form that cannot be edited")
        .Hint("update it with the tool that wrote it, or give each a [[packages]] table");
  }
  for (const auto& [name, package] : unserved) {
    texts.emplace(name, PylockEntry(*package, serves_others_ ? PlatformMarker(target_, true) : ""));
    if (serves_others_) update.diverging.insert(name);
  }

  update.text = HeaderFor(lock) + (texts.empty() ? "packages = []\n" : "");
  for (const auto& [name, text] : texts) update.text += text;
  update.text += trailer_;
  if (Contains(original_, "\r\n")) update.text = ReplaceAll(update.text, "\n", "\r\n");
  return update;
}

}  // namespace tidegate::pypi
