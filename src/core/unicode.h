#pragma once

#include <string>
#include <string_view>

namespace tidegate {

/// Decodes UTF-8 as Node does: a malformed byte becomes U+FFFD.
std::u32string DecodeUtf8(std::string_view text);
std::string EncodeUtf8(std::u32string_view text);
bool IsAscii(std::string_view text);
bool IsUtf8(std::string_view text);
/// With U+FFFD for each malformed byte.
std::string WithValidUtf8(std::string text);

/// Makes untrusted text safe for one line of a terminal. Control characters, and those that hide
/// or reorder text, are spelled as escapes.
std::string Printable(std::string_view text);

}  // namespace tidegate
