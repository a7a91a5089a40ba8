#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/code_concern.h"
#include "core/content.h"
#include "core/json_reader.h"
#include "core/json_writer.h"
#include "core/result.h"
#include "verifier/code/deed.h"

namespace tidegate {

/// What the JavaScript and Python in one archive can do. It depends on the archive's bytes alone,
/// so it is stored by their hash.
struct CodeFacts {
  /// Raised whenever reading changes, so that stored facts are read again.
  static constexpr int kReaderVersion = 4;

  bool operator==(const CodeFacts&) const = default;

  Json ToJson() const;
  /// Fails for the facts of another version of the reader.
  static Result<CodeFacts> FromJson(JsonView json);
  /// Whether any comparison could give a concern. If not, the release before is never fetched.
  bool IsWorthComparing() const;

  std::vector<CodeDeed> deeds;
  /// The hosts, mail addresses and wallet addresses in its strings. Sorted.
  std::vector<std::string> addresses;
};

/// `files` are by clean path in the package. Tells each one's language itself. Fails only if a
/// file cannot be read from the disk. Thread-safe.
Result<CodeFacts> ReadCode(const std::map<std::string, Content>& files);

/// The gravest first. With no `before`, by pairs alone. `is_new_major` says that no range leads
/// from `before` to it unasked.
std::vector<CodeConcern> CompareCode(const CodeFacts& now, const CodeFacts* before,
                                     std::string_view before_version, bool is_new_major = false);

}  // namespace tidegate
