#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/file.h"

namespace tidegate {

/// The most that an archive of this size may unpack to before it counts as a bomb.
std::uint64_t UnpackedLimit(std::uint64_t archive_bytes);

/// Unwraps gzip as node-tar does: several members are joined, zeros may follow them, and bytes that
/// are not gzip at all pass unchanged. Checks each CRC. Fails with Code::kUnsafeArchive.
Status Gunzip(std::string_view compressed, const Sink& sink);

/// What the last four bytes claim of the size, which is true of the usual archive.
std::uint64_t AnnouncedSize(std::string_view compressed);
/// For the usual archive, one gzip member of modest size; nothing for any other.
std::optional<std::string> GunzipInOneCall(std::string_view compressed);

}  // namespace tidegate
