#pragma once

// Sorts out which of the things that were seen in a load are one release's own, and new.

#include <functional>
#include <string>
#include <string_view>

#include "core/behaviour.h"

namespace tidegate {

/// What was seen while modules were imported.
struct Deeds {
  /// Keeps only the writes that are tampering.
  static Deeds Of(Behaviour all);

  /// Whether any rule would speak.
  bool IsAny() const;
  bool HasSecrets() const { return !seen.keys_read.empty() || !seen.leaks.empty(); }
  /// Returns whether there were any.
  bool DropWrites(const std::function<bool(std::string_view path)>& is_dropped);
  /// Drops what `other` has too.
  void Drop(const Deeds& other);
  /// The same for the release before, whose version may show in what it did. Secrets stay if the
  /// network was tried at all, since what is sent may be encrypted.
  void DropAsBefore(Deeds before, std::string_view its_version, std::string_view version);

  Behaviour seen;
  /// As in ScriptFacts.
  std::string hang;
};

}  // namespace tidegate
