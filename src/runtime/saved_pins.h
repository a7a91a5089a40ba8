#pragma once

#include "pipeline/context.h"
#include "resolver/runtime_lock.h"

namespace tidegate {

/// What a command pinned. Whatever it says nothing about stays as tidegate.lock has it.
struct NewPins {
  SystemPins runtime;
  InterpreterPins interpreters;
  std::optional<SystemPins> compiler;
  std::optional<BorrowedHashes> borrowed_hashes;
  BuildToolPins python_build_tools;
  std::map<std::string, std::string> script_downloads;
  std::map<std::string, std::string> file_hashes;
  std::optional<ManagerPins> managers;
  /// Drops the old pins of the compiler, the build tools, downloads, files and package managers.
  bool is_renewal = false;
};

/// Writes tidegate.lock, unless it already holds these pins.
Status SavePins(Context& context, const Path& lock_file, const NewPins& pins);

/// Fails, naming the first pin that differs, if SavePins() would change the file.
Status CheckPinsAreSaved(const Path& lock_file, const NewPins& pins);

/// Replaces a tidegate.lock, or the one that it is a link to.
Status WriteRuntimeLock(const Path& lock_file, std::string_view text);

}  // namespace tidegate
