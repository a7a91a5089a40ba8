#pragma once

#include <cstdint>
#include <string_view>

#include "core/content.h"
#include "core/file.h"

namespace tidegate {

/// Passes the content of an xz, zstd, bzip2 or gzip stream to `sink`; other bytes pass unchanged.
/// Fails once it has grown past `max_bytes`.
Status Decompress(std::string_view compressed, std::uint64_t max_bytes, const Sink& sink);
/// The same for a stream that is too large for memory.
Status Decompress(const Content& compressed, std::uint64_t max_bytes, const Sink& sink);
Result<std::string> DecompressToString(std::string_view compressed, std::uint64_t max_bytes);

/// Calls `visit` with the name and content of each file in a zip or ar archive, in stored order.
using MemberVisitor = std::function<Status(std::string_view name, std::string_view content)>;
Status ForEachMember(std::string_view archive, std::uint64_t max_member_bytes,
                     const MemberVisitor& visit);
/// The same for an archive in a seekable file, which is never held in memory whole.
Status ForEachMemberOfFile(int fd, std::uint64_t max_member_bytes, const MemberVisitor& visit);

}  // namespace tidegate
