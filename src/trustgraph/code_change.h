#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/code_concern.h"
#include "gate/report.h"

namespace tidegate::trust {

/// How a release's code differs from an earlier one's. All of it may quote the package.
struct CodeChange {
  struct File {
    enum class State : std::uint8_t { kAdded, kChanged, kRemoved };

    std::string path;
    State state = State::kChanged;
    /// A unified diff. Empty if the file is removed or no text, or there is too much to show.
    std::string hunks;
    /// Whether it is minified, so that each statement was given a line.
    bool is_split = false;
  };

  Subject package;
  /// Empty if there was no release to compare with.
  std::string before;
  std::vector<CodeConcern> concerns;
  /// The most suspicious first. Empty unless both archives were opened.
  std::vector<File> files;
};

Json ToJson(const CodeChange& change);
/// For a terminal. Unless `is_whole`, only the start of the first few files.
std::string TextOf(const CodeChange& change, bool is_whole);

}  // namespace tidegate::trust
