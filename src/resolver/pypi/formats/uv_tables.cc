#include "core/pypi/traits.h"
#include "core/text.h"
#include "resolver/pypi/formats/project_text.h"
#include "resolver/pypi/formats/pyproject.h"
#include "resolver/pypi/formats/tool_settings.h"

namespace tidegate::pypi::formats {
namespace {

constexpr std::string_view kOtherUvKeys =
    "build-backend conflicts constraint-dependencies default-groups dev-dependencies "
    "exclude-dependencies override-dependencies package sources workspace";

/// Applies [tool.uv.sources]. A project's own entry for a name hides the workspace's.
class UvSources {
 public:
  UvSources(const MarkerEnvironment& environment, JsonView own, JsonView shared,
            const std::string& folder)
      : environment_(environment) {
    for (const auto& [table, base] : {std::pair(own, folder), std::pair(shared, std::string())}) {
      for (const auto& [name, sources] : table["sources"].Members()) {
        sources_.try_emplace(NormalizeName(name), sources, base);
      }
      for (const JsonView index : table["index"].Items()) indexes_.insert(index["name"].Text());
    }
  }

  Status Apply(Dependencies& list, std::string_view extra, std::string_view group) const {
    for (Dependency& dependency : list) {
      const auto found = sources_.find(dependency.name);
      if (found == sources_.end()) continue;
      const auto& [sources, base] = found->second;
      for (const JsonView source : OneOrMany(sources)) {
        if (source["extra"] && NormalizeName(source["extra"].Text()) != extra) continue;
        if (source["group"] && NormalizeName(source["group"].Text()) != group) continue;
        TRY(ApplyOne(source, base, dependency).While("tool.uv.sources." + found->first));
      }
    }
    return Ok{};
  }

 private:
  Status ApplyOne(JsonView source, const std::string& base, Dependency& dependency) const {
    if (!TRY(ParseOptionalMarker(source["marker"].Text())).Holds(environment_)) return Ok{};
    if (source["git"]) {
      dependency.PointAtRepository("git", source["git"].Text());
      dependency.pin.Read(source);
    } else if (source["url"] || source["path"]) {
      dependency.PointAt(source[source["url"] ? "url" : "path"].Text(), base);
      dependency.pin.Read(source);
    } else if (source["workspace"].IsTrue()) {
      // Members are known by name. One that is not there must not be looked up on an index.
      dependency.kind = Dependency::Kind::kMember;
    } else if (!source["index"]) {
      return Error(Code::kBadInput, "it has none of workspace = true, path, git, url and index");
    } else if (!indexes_.contains(source["index"].Text())) {
      return Error(Code::kBadInput, "no index is named '{}'", source["index"].Text())
          .Hint("declare it in [[tool.uv.index]]");
    }
    return Ok{};
  }

  const MarkerEnvironment& environment_;
  /// With the folder that their paths start at.
  std::map<std::string, std::pair<JsonView, std::string>> sources_;
  Names indexes_;
};

Status ReadDefaultGroups(JsonView value, Declared& declared) {
  if (!value) return Ok{};
  declared.default_groups.clear();
  if (value.Text() == "all") {
    for (const auto& [name, unused] : declared.groups) declared.default_groups.insert(name);
    return Ok{};
  }
  TRY(StringsIn(value, "tool.uv.default-groups"));
  for (const std::string& name : NamesIn(value)) {
    if (!declared.groups.contains(name)) {
      return Error(Code::kBadInput, "tool.uv.default-groups names '{}', which is no group", name);
    }
    declared.default_groups.insert(name);
  }
  return Ok{};
}

void ReadConflicts(JsonView sets, Declared& declared) {
  for (const JsonView set : sets.Items()) {
    Names& parts = declared.conflicts.emplace_back();
    for (const JsonView item : set.Items()) {
      if (item["package"] && NormalizeName(item["package"].Text()) != declared.name) continue;
      for (const char* kind : {"extra", "group"}) {
        if (item[kind])
          parts.insert(fmt::format("{} '{}'", kind, NormalizeName(item[kind].Text())));
      }
    }
  }
}

void ReadExclusions(JsonView list, Declared& declared) {
  const std::vector<std::string> names = NamesIn(list);
  declared.excluded.insert(names.begin(), names.end());
  if (names.size() < list.Items().size())
    declared.ignored.push_back(declared.file + ": the tables in tool.uv.exclude-dependencies");
}

}  // namespace

Status ReadUvTables(const Reading& reading, JsonView pyproject, JsonView root, Declared& declared) {
  const JsonView uv = pyproject["tool"]["uv"];
  if (const auto is_package = uv["package"].Bool()) declared.is_package = is_package;
  TRY(ReadDefaultGroups(uv["default-groups"], declared));
  ReadConflicts(uv["conflicts"], declared);
  ReadExclusions(uv["exclude-dependencies"], declared);
  TRY(ReadDependencyList(uv["constraint-dependencies"], "tool.uv.constraint-dependencies",
                         declared.folder, declared.constraints));
  TRY(ReadDependencyList(uv["override-dependencies"], "tool.uv.override-dependencies",
                         declared.folder, declared.overrides));

  TRY(EntriesIn(uv["sources"], "tool.uv.sources"));
  const UvSources sources(reading.environment, uv, root["tool"]["uv"], declared.folder);
  TRY(sources.Apply(declared.base, "", ""));
  TRY(sources.Apply(declared.overrides, "", ""));
  for (auto& [name, list] : declared.extras) TRY(sources.Apply(list, name, ""));
  for (auto& [name, list] : declared.groups) TRY(sources.Apply(list, "", name));

  for (const auto& [key, value] : uv.Members()) {
    const std::string place = fmt::format("{}: tool.uv.{}", declared.file, key);
    const bool is_setting = declared.folder.empty() && (key == "pip" || IsAmong(key, kUvLimitKeys));
    if (IsAmong(key, kUvIndexKeys)) {
      AddUvIndexes(value, place, declared.indexes);
    } else if (!is_setting && !IsAmong(key, kOtherUvKeys)) {
      declared.ignored.push_back(place);
    }
  }
  return Ok{};
}

}  // namespace tidegate::pypi::formats
