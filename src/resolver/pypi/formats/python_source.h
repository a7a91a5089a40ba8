#pragma once

// What can be told of Python source without running it.

#include <map>
#include <string>
#include <string_view>

namespace tidegate::pypi::formats {

/// Takes one token: a comment, a string with its quotes, a word or a character.
std::string_view TakePythonToken(std::string_view& text);
bool IsPythonString(std::string_view token);
/// Any other token is returned as it is.
std::string Unquoted(std::string_view token);

/// The call of setup() in a setup.py.
struct SetupCall {
  static SetupCall In(std::string_view script);

  bool HasArguments() const { return has_unknown || !arguments.empty(); }

  /// By keyword: a string, list or dictionary as JSON, or empty for a value that is computed.
  std::map<std::string, std::string> arguments;
  /// Whether it may have any other, as with `**settings`.
  bool has_unknown = false;
};

/// The top-level constants such as `__version__ = "1.2"`, by name.
std::map<std::string, std::string> VersionsAssignedIn(std::string_view module);

}  // namespace tidegate::pypi::formats
