#pragma once

// Keeps untrusted text as text, in each place where the mirror puts it.

#include <string>
#include <string_view>

namespace tidegate::api {

/// One bounded line of printable ASCII, fit for a header or a terminal.
std::string SafeLine(std::string_view text);
/// For an element's text, or an attribute in double quotes.
std::string HtmlEscaped(std::string_view text);

}  // namespace tidegate::api
