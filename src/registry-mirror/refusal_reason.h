#pragma once

#include <string>
#include <vector>

#include "registry-mirror/http_exchange.h"

namespace tidegate {

/// What a server's JSON or plain text says of its refusal, such as " (DENIED: over quota)", to put
/// after the status. Empty if it says nothing.
///
/// A server may echo what it was sent, so words that hold part of one of `secrets`, or of a token
/// in the URL, are hidden. A secret may be given as a whole Authorization header's value.
std::string ReasonFor(const HttpResponse& refusal, const std::vector<std::string>& secrets);

}  // namespace tidegate
