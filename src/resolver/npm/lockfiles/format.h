#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tidegate::npm {

enum class LockFormat : std::uint8_t {
  kPackageLock,
  kPackageLock1,
  kPnpm,
  kYarnClassic,
  kYarnBerry,
  kBun,
};

constexpr bool IsNpmFormat(LockFormat format) {
  return format == LockFormat::kPackageLock || format == LockFormat::kPackageLock1;
}

/// Whether entries state their os and cpu.
constexpr bool RecordsPlatforms(LockFormat format) {
  return format != LockFormat::kPackageLock1 && format != LockFormat::kYarnClassic;
}

/// Whether the packages that arrive inside another's archive have entries that say so.
constexpr bool RecordsBundles(LockFormat format) {
  return IsNpmFormat(format) || format == LockFormat::kBun;
}

/// The command that brings such a lockfile up to date.
std::string_view UpdateCommand(LockFormat format);
/// The next step for an entry that has no usable hash.
std::string MissingHashHint(LockFormat format);

}  // namespace tidegate::npm
