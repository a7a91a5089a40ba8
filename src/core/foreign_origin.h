#pragma once

#include <cstdint>
#include <string>

namespace tidegate {

/// Where a dependency comes from, if not from a registry.
struct ForeignOrigin {
  enum class Kind : std::uint8_t { kOther, kGit, kUrl };

  static ForeignOrigin Git() { return {"a git dependency", Kind::kGit}; }
  static ForeignOrigin Url() { return {"a URL dependency", Kind::kUrl}; }

  /// Whether a project can pin it to a commit or a hash, for a reviewer to approve.
  bool CanBePinned() const { return kind != Kind::kOther; }

  /// They follow "it is".
  std::string words;
  Kind kind = Kind::kOther;
};

}  // namespace tidegate
