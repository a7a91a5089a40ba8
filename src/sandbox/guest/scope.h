#pragma once

#include <string_view>

#include "sandbox/wire_task.h"

namespace tidegate::guest {

/// Whether a change to `path`, relative to the scope's folder, is sent back.
bool IsInScope(const wire::Scope& scope, std::string_view path);
/// Whether `folder`, relative too, is on the way to one of the scope's `only_paths`.
bool LeadsIntoScope(const wire::Scope& scope, std::string_view folder);

/// Whether the absolute `path` is neither the task's to change nor temporary.
bool IsElsewhere(const wire::Scope& scope, std::string_view path);

}  // namespace tidegate::guest
