#pragma once

// Paths inside archives and images. They are relative, separated by "/", and never touch the host.

#include <optional>
#include <string>
#include <string_view>

#include "core/result.h"

namespace tidegate {

/// Drops empty and "." components. Refuses "..", NUL bytes, and paths past the limits.
Result<std::string> CleanPath(std::string_view path);

/// Where `relative` leads from the folder `base`, by text alone. Nothing if it is absolute or
/// climbs out of the root.
std::optional<std::string> ResolvePath(std::string_view base, std::string_view relative);
/// The link text that leads from the folder `base` to `target`. Both are clean paths.
std::string RelativePath(std::string_view base, std::string_view target);

std::string JoinPath(std::string_view folder, std::string_view name);
/// Empty for a name at the root.
std::string_view ParentOf(std::string_view path);
std::string_view BaseName(std::string_view path);
/// Whether `path` is `folder` or lies below it.
bool IsWithin(std::string_view path, std::string_view folder);

}  // namespace tidegate
