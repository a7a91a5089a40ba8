#pragma once

#include <string>
#include <string_view>

namespace tidegate::postgres {

/// Turns each ? or ?N outside quotes into $N, numbered as SQLite numbers them.
std::string WithNumberedParameters(std::string_view sql);

/// PostgreSQL's text holds neither NUL nor malformed UTF-8, and packages write both. Such bytes are
/// stored as U+0001 and two hex digits. bytea would need none of this, but psql shows it as hex.
std::string ToStoredText(std::string_view bytes);
std::string FromStoredText(std::string_view stored);

}  // namespace tidegate::postgres
