#pragma once

// A file that the user names for a result. It may be a stream, such as /dev/stdout.

#include <string_view>

#include "core/file.h"

namespace tidegate {

bool IsStream(const Path& path);
/// Fails now if WriteResultFile() plainly would, before a long run is wasted.
Status CheckResultFile(const Path& path);
/// Replaces a file whole, and a link itself rather than its target.
Status WriteResultFile(const Path& path, std::string_view content);

}  // namespace tidegate
