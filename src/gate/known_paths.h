#pragma once

// What the name of a file, a command or a place tells about it.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/archive_facts.h"
#include "core/package_id.h"

namespace tidegate {

/// One of the lists in allowlists/known-paths.toml.
const std::vector<std::string>& KnownPaths(const std::string& list);

/// Whether its name is that of an image, text or data, or it lies among tests under a name that
/// does not say "program" or "library".
bool IsDisguised(const ArchiveFacts::Executable& executable);

/// Whether `command` is an interpreter's or a common shell tool's, and `package` is not its maker.
bool ShadowsSystemCommand(const PackageId& package, std::string_view command);

enum class WrittenPlace : std::uint8_t {
  /// A cache or the like, where honest tools write and nothing is run from.
  kScratch,
  /// In the project, but in no package: a generated client, a Git hook, a settings file.
  kProject,
  /// Another package, a command, the system, or what a shell or tool runs when it starts.
  kProtected,
};

/// What it means that a script wrote to an absolute path of the guest, outside its own folder.
WrittenPlace ClassifyWrite(std::string_view path);

/// The user's files that lie in the guest while a release is loaded.
inline constexpr std::array<std::string_view, 2> kDocumentsOnLoad = {
    "/app/notes.txt", "/home/sandbox/Documents/notes.txt"};
/// Whether no package writes there when it is imported. Caches and logs may go anywhere else.
bool IsTamperingOnLoad(std::string_view path);

/// The "node_modules/.NAME" or "~/.cache/NAME" that `path`, which is relative to the project or
/// starts with "~/", is or lies in. Empty if there is none, or it is a tool's.
std::string_view PlaceOf(std::string_view path);
/// Each NAME that goes with a package, in lower case.
std::vector<std::string> PlaceNamesOf(const PackageId& package);
bool IsPlaceOf(const PackageId& package, std::string_view place);
/// Whether the built-in list says whose it is.
bool IsListedPlace(std::string_view place);
/// Whether nothing later needs what a script left in "~/NAME".
bool IsToolFolder(std::string_view name);

/// Python tries to write there on every import, whoever owns the folder.
bool IsBytecodeCache(std::string_view path);

}  // namespace tidegate
