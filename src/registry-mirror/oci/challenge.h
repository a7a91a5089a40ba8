#pragma once

#include <map>
#include <string>
#include <string_view>

namespace tidegate::oci {

/// The ways to sign in that a server offers, each with its parameters. Names are in lower case.
using Challenges = std::map<std::string, std::map<std::string, std::string>>;

/// Reads a WWW-Authenticate header, as far as it makes sense.
Challenges ParseChallenges(std::string_view header);

}  // namespace tidegate::oci
