#include "resolver/npm/lockfiles/format.h"

namespace tidegate::npm {

std::string_view UpdateCommand(LockFormat format) {
  switch (format) {
    case LockFormat::kPnpm:
      return "pnpm install --lockfile-only";
    case LockFormat::kYarnClassic:
      return "yarn install --ignore-scripts";
    case LockFormat::kYarnBerry:
      return "yarn install --mode=update-lockfile";
    case LockFormat::kBun:
      return "bun install --lockfile-only";
    case LockFormat::kPackageLock:
    case LockFormat::kPackageLock1:
      break;
  }
  return "tidegate lock";
}

std::string MissingHashHint(LockFormat format) {
  if (IsNpmFormat(format)) return "run `tidegate lock --fill-hashes`";
  return "delete this entry from the lockfile and run `" + std::string(UpdateCommand(format)) +
         "`, which writes it again with its hash";
}

}  // namespace tidegate::npm
