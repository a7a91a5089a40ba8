#pragma once

// What the account that runs tidegate has told its own package managers about registries. No file
// of a project is among these, nor any path that is relative, as that would lead into one.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/file.h"

namespace tidegate {

struct Login {
  enum class Reach : std::uint8_t {
    /// What lies below `place`, and the rest of that origin for a registry that does.
    kFolder,
    kOrigin,
    /// Any port of it.
    kHost,
  };

  /// A URL, or "//host/path" for either scheme.
  std::string place;
  Reach reach = Reach::kFolder;
  /// A whole Authorization header's value: a secret. Empty if `unset_variable` is not.
  std::string authorization;
  /// The file or variable that gives it, for messages.
  std::string source;
  /// A variable that the setting refers to, and that has no value.
  std::string unset_variable;
};

struct OperatorSettings {
  /// These URLs have no login. Empty if it is left to the package manager's default.
  std::string registry;
  /// By "@scope".
  std::map<std::string, std::string, std::less<>> scope_registries;
  /// Of two that fit a request equally well, the earlier counts.
  std::vector<Login> logins;
  /// How to give the package manager a login, for a next step.
  std::string_view login_advice;
  /// The authorities that take the place of the system's; empty for none.
  Path ca_file;
  /// The variables on which all this depends.
  std::vector<std::string> variables;

  /// The value of a variable, which is added to those.
  std::optional<std::string> Variable(const std::string& name);
  /// Takes the login from a URL that has one, and gives the URL without.
  std::string TakeLoginFrom(std::string_view url, Login::Reach reach, std::string_view source);
  /// Ignores a file that is not there.
  void SetCaFile(std::string_view path);
};

std::string BasicAuthorization(std::string_view user, std::string_view password);

/// With "~/" expanded. Empty for a relative path.
Path SettingsPath(std::string_view path);
/// Empty if it cannot be read, as the package managers take it.
std::string ReadSettingsFile(const Path& file);

/// Without the `default` entry, which is for no origin in particular.
std::vector<Login> LoginsInNetrc(std::string_view text, std::string_view source);

}  // namespace tidegate
