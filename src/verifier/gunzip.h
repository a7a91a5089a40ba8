#pragma once

#include <cstdint>
#include <string_view>

#include "core/file.h"

namespace tidegate {

/// The most that an archive of this size may unpack to before it counts as a bomb.
std::uint64_t UnpackedLimit(std::uint64_t archive_bytes);

/// Unwraps gzip as npm does: several members are joined, zeros may follow them, and bytes that are
/// not gzip at all pass unchanged. Checks each CRC. Fails with Code::kUnsafeArchive.
Status Gunzip(std::string_view compressed, const Sink& sink);

}  // namespace tidegate
