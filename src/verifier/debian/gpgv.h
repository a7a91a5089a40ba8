#pragma once

#include <string>
#include <string_view>

#include "core/file.h"

namespace tidegate::debian {

/// The text that the signatures of a clear-signed message cover, as gpgv gives it.
///
/// At least one signature must be good and from a key in `keyring` that is neither expired nor
/// revoked, and none may be bad; otherwise it fails with Code::kIntegrity. Signatures from unknown
/// keys are ignored, because Debian signs with several and an older keyring knows only some.
Result<std::string> SignedTextOf(std::string_view message, const Path& keyring);

}  // namespace tidegate::debian
