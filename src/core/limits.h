#pragma once

#include <cstddef>
#include <cstdint>

/// Bounds on untrusted input. Each lies above real use; docs/reference/limits.md lists them for
/// users.
namespace tidegate::limits {

inline constexpr std::uint64_t kMiB = 1 << 20;
inline constexpr std::uint64_t kGiB = 1 << 30;

inline constexpr std::uint64_t kProjectFileBytes = 64 * kMiB;
inline constexpr std::uint64_t kManifestBytes = 8 * kMiB;
inline constexpr std::uint64_t kMetadataBytes = 256 * kMiB;
inline constexpr std::size_t kPackagesInTree = 100'000;

/// What one verdict may show, and leave in the ledger.
inline constexpr std::size_t kQuotedNameBytes = 300;
inline constexpr std::size_t kMessageBytes = 4096;
inline constexpr std::size_t kErrorBytes = 65'536;
inline constexpr std::size_t kLikeFindings = 20;
inline constexpr std::size_t kStoredFindings = 2000;
inline constexpr std::size_t kLoggedPackagesBytes = kMiB;

inline constexpr std::uint64_t kArchiveBytes = 512 * kMiB;
inline constexpr std::uint64_t kUnpackedBytes = 2 * kGiB;
/// Wheels are streamed, and those with GPU libraries are larger than any other archive.
inline constexpr std::uint64_t kWheelBytes = 8 * kGiB;
inline constexpr std::uint64_t kUnpackedWheelBytes = 16 * kGiB;
/// Past kAlwaysUnpackedBytes, an archive may grow to at most this many times its size.
inline constexpr std::uint64_t kCompressionRatio = 100;
inline constexpr std::uint64_t kAlwaysUnpackedBytes = 64 * kMiB;
inline constexpr std::size_t kArchiveEntries = 250'000;

inline constexpr std::size_t kPathBytes = 2048;
inline constexpr std::size_t kFileNameBytes = 255;
inline constexpr std::size_t kPathDepth = 128;

inline constexpr std::uint64_t kScriptChangesBytes = 2 * kGiB;
inline constexpr std::uint64_t kInputBytes = 8 * kGiB;
inline constexpr std::size_t kInputEntries = 1'000'000;

}  // namespace tidegate::limits
