#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/digest.h"
#include "core/json_reader.h"
#include "gate/pinned_source.h"

namespace tidegate::pypi::formats {

/// What pins a dependency on a git repository or a URL. Each format spreads that differently over
/// the address and the keys beside it.
struct SourcePin {
  /// As pip and uv spell them: "git+URL@COMMIT#subdirectory=a", "URL?subdirectory=a#COMMIT" and
  /// "URL#sha256=HEX".
  static SourcePin Of(std::string_view place, bool is_git);
  /// Takes what a table has of a commit, a subdirectory and hashes, under any format's keys.
  void Read(JsonView table);
  /// Nothing unless it is pinned.
  std::optional<PinnedSource> Source() const;

  bool is_git = false;
  std::string address;
  std::string revision;
  std::string folder;
  std::vector<Hash> hashes;
};

}  // namespace tidegate::pypi::formats
