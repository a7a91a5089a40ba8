#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tidegate {

/// What a file's first bytes say that it is. Archive readers tell it while those bytes are at hand.
enum class FileKind : std::uint8_t { kOther, kElf, kPe, kMachO, kCompressed };

/// As much as SniffFile() looks at.
inline constexpr std::size_t kSniffedBytes = 64;

FileKind SniffFile(std::string_view head);

}  // namespace tidegate
