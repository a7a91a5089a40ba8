#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/hook/shell/script.h"
#include "core/file.h"
#include "core/npm/traits.h"
#include "core/package_id.h"
#include "resolver/package_manager.h"
#include "resolver/pypi/formats/python_project.h"

namespace tidegate::hook {

/// A registry, an index or a folder of archives that an installer is pointed at.
struct ChosenRegistry {
  Ecosystem ecosystem = npm::kEcosystem;
  std::string url;
  /// The file or inherited variable that names it; empty if the command does.
  std::string origin;
  /// Whether it takes the place of the installer's default one.
  bool is_main = false;
  /// If set, it serves only these names, or for "@scope/" the names that start so.
  std::optional<std::vector<std::string>> names;
};

/// An installer's command as it was typed, to be given back with releases pinned.
struct TypedCommand {
  /// How it can be told to take a release of a package that it does not name.
  enum class Pinning : std::uint8_t {
    kNone,
    kOperand,
    /// As an operand, once its subcommand is changed to `add`.
    kAdd,
    kPackageFlag,
    kWithFlag,
    kUpgradeFlag,
  };
  struct Operand {
    std::string typed;
    /// What comes before the version once it is pinned, such as "pandas[excel]==".
    std::string stem;
  };

  /// Its text in the script, and where the search for that starts. Empty within a loop.
  std::string source;
  std::size_t offset = 0;
  std::vector<Word> words;
  /// The position in `words` after the subcommand, or after a program that has none.
  std::size_t flags_at = 0;
  /// By the package's name.
  std::map<std::string, Operand> operands;
  Pinning pinning = Pinning::kNone;
};

/// What one command puts into one project or environment.
struct Install {
  PackageManager installer;
  /// As `tidegate vet` takes them.
  std::vector<std::string> specs;
  /// The lockfile that the installer reads, or else the manifest. Empty if there is no project.
  Path project;
  Selection selection;
  /// Set for what is most likely not fetched.
  bool names_only = false;
  /// Set for a command of `npx` that an earlier install in the script may bring.
  bool may_be_installed_first = false;
  std::vector<ChosenRegistry> registries;
  TypedCommand typed;
};

/// What a shell command would take from a registry.
struct Installs {
  bool empty() const { return list.empty() && registries.empty() && doubts.empty(); }

  std::vector<Install> list;
  /// Those that it sets for later commands.
  std::vector<ChosenRegistry> registries;
  /// Why it may take more than `list`, or other releases. Each is a sentence.
  std::vector<std::string> doubts;
  /// Whether an installer looks into a folder that is not known.
  bool needs_folder = false;
  /// If not, the script reads the same whatever folder it starts in.
  bool has_used_first_folder = false;
};

/// Reads `script` as if it ran in `folder`, which is empty if it is not known, with `environment`
/// as "NAME=value". Fails if it may install something, and does not show what.
Result<Installs> FindInstalls(std::string_view script, const Path& folder,
                              const std::vector<std::string>& environment = {});

}  // namespace tidegate::hook
