#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/file.h"

namespace tidegate::postgres {

inline constexpr std::string_view kUrlVariable = "TIDEGATE_DATABASE_URL";
/// In the home.
inline constexpr std::string_view kUrlFile = "database-url";

/// Where a fleet's ledger is. It may hold a password, so no error quotes any of it.
class DatabaseUrl {
 public:
  static Result<DatabaseUrl> Parse(std::string_view text);
  /// From the environment, else from the home. Nothing if neither has one.
  static Result<std::optional<DatabaseUrl>> Find(const Path& home);

  const std::string& secret_text() const { return text_; }
  /// Whether it names a Unix socket or loopback, and nothing else.
  bool is_local() const { return is_local_; }

 private:
  DatabaseUrl(std::string_view text, bool is_local) : text_(text), is_local_(is_local) {}
  std::string text_;
  bool is_local_;
};

}  // namespace tidegate::postgres
