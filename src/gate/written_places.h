#pragma once

#include <cstdint>
#include <string_view>

namespace tidegate {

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

/// Python tries to write there on every import, whoever owns the folder.
bool IsBytecodeCache(std::string_view path);

}  // namespace tidegate
