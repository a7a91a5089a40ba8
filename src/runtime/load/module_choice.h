#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/code_concern.h"
#include "runtime/load/installed_code.h"

namespace tidegate {

struct ModuleToLoad {
  enum class Role : std::uint8_t {
    /// Its import must end.
    kEntry,
    /// A command or a suspicious file, which may be a program that waits for work.
    kOther,
    /// The same, but it is left out once those before it have taken long.
    kSpare,
  };

  bool operator==(const ModuleToLoad&) const = default;

  std::string name;
  Role role = Role::kEntry;
};

/// Whether a path in a package is that of a test, an example or a maintainer's tool. Honest ones
/// do, when imported, what no library does.
bool IsBesideTheLibrary(std::string_view path);

/// Its entry points and commands.
std::vector<ModuleToLoad> EntryModules(const ReleaseCode& code);
/// Those, and then a bounded number of the others: the files that `concerns` name, what else it
/// exports, and what is new or has changed since `before`. With no `before`, all is new.
Result<std::vector<ModuleToLoad>> ChooseModules(const ReleaseCode& code, const ReleaseCode* before,
                                                const std::vector<CodeConcern>& concerns);
/// What to import from the release before, to compare it with a load of `later`.
std::vector<ModuleToLoad> MatchingModules(const ReleaseCode& before,
                                          const std::vector<ModuleToLoad>& later);

}  // namespace tidegate
