#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/json_reader.h"

namespace tidegate {

/// Reads a table of a settings file strictly. A key that is left out keeps its default. Finish()
/// reports the first value of the wrong type, or else a key that nobody asked for, so that a
/// misspelt setting never passes for a default.
class SettingsReader {
 public:
  explicit SettingsReader(JsonView root);

  SettingsReader Table(std::string_view key);
  std::vector<SettingsReader> Tables(std::string_view key);
  std::vector<std::string> Keys() const;

  void Read(std::string_view key, std::string& value);
  void Read(std::string_view key, bool& value);
  void Read(std::string_view key, std::vector<std::string>& value);
  void Read(std::string_view key, std::int64_t& value, std::int64_t min, std::int64_t max);
  /// Accepts `key` and all below it, unread.
  void Skip(std::string_view key);
  /// Records that the value of `key` is wrong.
  void Reject(std::string_view key, std::string_view reason);

  /// Covers the whole file, whichever of its tables it is called on.
  Status Finish() const;

 private:
  struct Progress {
    JsonView root;
    std::set<std::string, std::less<>> asked;
    std::set<std::string, std::less<>> skipped;
    std::optional<Error> first_error;
  };
  SettingsReader(std::shared_ptr<Progress> progress, JsonView table, std::string prefix);
  JsonView Take(std::string_view key);
  Status CheckAllAsked(JsonView table, const std::string& prefix) const;

  std::shared_ptr<Progress> progress_;
  JsonView table_;
  std::string prefix_;
};

}  // namespace tidegate
