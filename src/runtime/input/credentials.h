#pragma once

// The credentials that are known to lie about in projects' folders.

#include <cstdint>
#include <string>
#include <string_view>

namespace tidegate {

enum class CredentialFile : std::uint8_t {
  kNone,
  /// It exists to hold logins, as .netrc does.
  kLogins,
  /// It is secret unless the project shares it, as with .env or a key for tests.
  kPrivate,
  /// Secret in the same way, but only if it holds a private key.
  kMaybeKey,
  /// A package manager's settings, manifest or lockfile, which a command may need for the rest.
  kSettings,
};

/// Goes by the path alone.
CredentialFile KindOfCredentialFile(std::string_view path);

bool HoldsPrivateKey(std::string_view text);

/// A kSettings file without its tokens and passwords, and without those in its URLs. A
/// reference to a variable is no secret, and stays.
std::string RedactedSettings(std::string_view path, std::string_view text);

}  // namespace tidegate
