#pragma once

// What a string in code names: a host, an address, a file of credentials, a command.

#include <cstdint>
#include <string>
#include <string_view>

#include "verifier/code/taint.h"

namespace tidegate::code {

/// Stands in a text for a part that is not known.
inline constexpr char kUnknownPart = '\x01';

/// The weakest evidence first.
enum class AddressKind : std::uint8_t { kNone, kBareHost, kMail, kWallet, kUrl };

struct TextClues {
  Taint taint = 0;
  AddressKind kind = AddressKind::kNone;
  /// Lies within the text. For a URL, its host.
  std::string_view address;
};

/// Takes constant time: of a long text, only the start is looked at.
TextClues CluesIn(std::string_view text);

/// The host of the next URL that leads off the machine, or nothing. Moves `text` past it.
std::string_view TakeUrlHost(std::string_view& text);
/// In lower case, and without "www.".
std::string NormalHost(std::string_view host);
/// Whether a path ends in an extension that is not one of code.
bool IsNamedLikeData(std::string_view path);
bool IsIpAddress(std::string_view host);
/// Whether a variable of the environment is named like a secret.
bool IsTokenName(std::string_view name);

}  // namespace tidegate::code
