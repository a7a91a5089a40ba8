#include "runtime/load/module_choice.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate {
namespace {

using Role = ModuleToLoad::Role;

constexpr std::size_t kMostOfARole = 16;
/// Of the changed modules together. Large ones are mostly other builds of the entry point.
constexpr std::uint64_t kMostChangedBytes = limits::kMiB / 2;

/// Adds the first few that are not there yet.
void AddModules(const std::vector<std::string>& names, Role role,
                std::vector<ModuleToLoad>& chosen) {
  const std::size_t most = chosen.size() + kMostOfARole;
  for (const std::string& name : names) {
    if (chosen.size() == most) return;
    if (std::ranges::count(chosen, name, &ModuleToLoad::name) == 0) chosen.push_back({name, role});
  }
}

std::vector<std::string> ModulesNamedBy(const std::vector<CodeConcern>& concerns,
                                        const ReleaseCode& code) {
  std::vector<std::string> names;
  for (const CodeConcern& concern : concerns) {
    for (const CodePlace& place : concern.places) {
      // What was read may be a source archive, which has its modules further down.
      std::string_view path = place.path;
      while (!path.empty() && !code.modules.contains(std::string(path)))
        path = Cut(path, "/").second;
      if (!path.empty() && !IsBesideTheLibrary(place.path))
        names.push_back(code.modules.at(std::string(path)).name);
    }
  }
  return names;
}

Result<bool> HaveSameBytes(const Content& one, const Content& other) {
  return one.size() == other.size() && TRY(one.ReadAll()) == TRY(other.ReadAll());
}

/// New ones first, and small ones first among those.
Result<std::vector<std::string>> ChangedModules(const ReleaseCode& code,
                                                const ReleaseCode* before) {
  std::set<std::tuple<bool, std::uint64_t, std::string>> ranked;
  for (const auto& [path, module] : code.modules) {
    if (module.content.size() == 0 || module.content.size() > kMostChangedBytes ||
        IsBesideTheLibrary(path))
      continue;
    const bool was_there = before != nullptr && before->modules.contains(path);
    if (!was_there || !TRY(HaveSameBytes(module.content, before->modules.at(path).content)))
      ranked.emplace(was_there, module.content.size(), module.name);
  }
  std::vector<std::string> names;
  std::uint64_t total_bytes = 0;
  for (const auto& [was_there, size_bytes, name] : ranked) {
    if (total_bytes + size_bytes > kMostChangedBytes) continue;
    total_bytes += size_bytes;
    names.push_back(name);
  }
  return names;
}

}  // namespace

bool IsBesideTheLibrary(std::string_view path) {
  constexpr std::string_view kFolders =
      "test tests __tests__ testing testdata spec specs e2e fixture fixtures __fixtures__ "
      "__mocks__ example examples _examples sample samples demo demos bench benchmark benchmarks "
      "doc docs script scripts template templates";
  constexpr std::string_view kNames =
      "test tests conftest example demo bench benchmark setup __main__ gulpfile gruntfile install "
      "preinstall postinstall";
  const std::string lower = ToLower(path);
  const std::string_view name = BaseName(lower);
  const std::string_view stem = Cut(name, ".").first;
  return IsAmong(stem, kNames) || stem.starts_with("test_") || stem.ends_with("_test") ||
         Contains(name, ".test.") || Contains(name, ".spec.") || Contains(name, ".config.") ||
         std::ranges::any_of(Words(ParentOf(lower), "/"),
                             [&](std::string_view folder) { return IsAmong(folder, kFolders); });
}

std::vector<ModuleToLoad> EntryModules(const ReleaseCode& code) {
  std::vector<std::string> libraries = code.entries;
  for (const std::string& command : code.commands) {
    // A library that is its own command is imported once, and may be a server.
    std::erase(libraries, command);
  }
  std::vector<ModuleToLoad> chosen;
  AddModules(libraries, Role::kEntry, chosen);
  AddModules(code.commands, Role::kOther, chosen);
  return chosen;
}

Result<std::vector<ModuleToLoad>> ChooseModules(const ReleaseCode& code, const ReleaseCode* before,
                                                const std::vector<CodeConcern>& concerns) {
  std::vector<ModuleToLoad> chosen = EntryModules(code);
  AddModules(ModulesNamedBy(concerns, code), Role::kOther, chosen);
  const std::vector<std::string> changed = TRY(ChangedModules(code, before));
  const std::set<std::string> has_changed(changed.begin(), changed.end());
  std::vector<std::string> exported = code.exported;
  std::ranges::stable_partition(
      exported, [&](const std::string& name) { return has_changed.contains(name); });
  AddModules(exported, Role::kSpare, chosen);
  AddModules(changed, Role::kSpare, chosen);
  return chosen;
}

std::vector<ModuleToLoad> MatchingModules(const ReleaseCode& before,
                                          const std::vector<ModuleToLoad>& later) {
  std::vector<ModuleToLoad> chosen = EntryModules(before);
  for (const ModuleToLoad& module : later) {
    // One that it lacks only fails to import.
    if (std::ranges::count(chosen, module.name, &ModuleToLoad::name) == 0)
      chosen.push_back({module.name, Role::kOther});
  }
  return chosen;
}

}  // namespace tidegate
