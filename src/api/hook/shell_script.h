#pragma once

// Reads shell text as bash would, but runs and expands nothing. Control flow is flattened: every
// command that could run is listed, in the order in which it is written.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"

namespace tidegate::hook {

/// Of substitutions, subshells, wrappers and `sh -c`, each.
inline constexpr int kMostNesting = 32;
inline constexpr std::size_t kMostScriptBytes = 1 << 20;

struct Word {
  /// Without its quotes. An expansion stays as it was written.
  std::string text;
  /// False if only running the script would tell its value.
  bool is_known = true;
};

struct Step {
  enum class Kind : std::uint8_t { kCommand, kEnterSubshell, kLeaveSubshell };
  Kind kind = Kind::kCommand;
  /// Each is "NAME=value".
  std::vector<Word> assignments;
  std::vector<Word> words;
  /// The files that its output is redirected to.
  std::vector<Word> outputs;
  /// Its here-document or here-string.
  std::optional<Word> input;
  /// If it reads a pipe, the index of the first step that may write to it.
  std::optional<std::size_t> piped_from;
};

/// A substitution's steps come before those of the command that holds it.
Result<std::vector<Step>> ReadScript(std::string_view text);

bool IsAssignment(std::string_view word);

}  // namespace tidegate::hook
