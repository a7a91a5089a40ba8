#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/progress.h"
#include "core/spool.h"
#include "imagebuild/host_folder.h"

namespace tidegate {

/// Why the command is not shown a path as the host has it.
enum class Hidden : std::uint8_t {
  kIgnored,
  kCredentials,
  /// The file is shown without the credentials in it.
  kRedacted,
};

std::string_view NameOf(Hidden reason);

/// What a sandbox sees of a host folder.
struct InputFolder : HostFolder {
  /// Leaves out what git ignores, known credentials and tidegate's `home`, and says so. `includes`
  /// are globs of ignored paths to show after all; credentials need one that spells their name.
  static Result<InputFolder> Read(const Path& folder, const std::vector<std::string>& includes,
                                  const Path& home, Spool& spool, Progress& progress);

  /// All of these are also in `left_out`.
  std::map<std::string, Hidden> hidden;
};

}  // namespace tidegate
