#pragma once

// The headers of a registry's answers that have a grammar of their own.

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace tidegate::oci {

/// The ways to sign in that a server offers, each with its parameters. Names are in lower case.
using Challenges = std::map<std::string, std::map<std::string, std::string>>;

/// Reads a WWW-Authenticate header, as far as it makes sense.
Challenges ParseChallenges(std::string_view header);

/// The address, perhaps a relative one, that a Link header gives for the next page of a list.
std::optional<std::string> NextPageIn(std::string_view header);

}  // namespace tidegate::oci
