#pragma once

#include <string_view>

namespace tidegate {

/// A function of `library`, which is loaded first if need be, and stays. Null if either is missing.
void* FindFunction(const char* library, const char* name);
/// Throws instead, with advice to install `package`.
void* RequireFunction(const char* library, const char* name, std::string_view package);

}  // namespace tidegate
