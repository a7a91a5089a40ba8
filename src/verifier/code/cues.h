#pragma once

// The words and spellings that make the code around them worth following.

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "verifier/code/token.h"

namespace tidegate::code {

/// Why a word, or a string that spells it, makes the code around it worth following.
enum class Cue : std::uint8_t {
  kNone,
  kLead,
  kNetwork,
  kNetworkLead,
  /// Only as a string.
  kModule,
  kNetworkModule,
  /// Only if it is no member.
  kFunction,
  kRequire,
  /// Only if it is indexed or passed on, so that any of its members may be meant.
  kNamespace,
  kEnvironment,
  kLoop,
  kExit,
  kDefinition,
  kImport,
  kTests,
  /// Only if it is given a constant.
  kDecoder,
  /// Only if it is called.
  kRequest,
};

class CueTable {
 public:
  static const CueTable& Of(Language language);

  Cue Find(Name name) const {
    for (std::size_t slot = name % kSlots; cues_[slot] != Cue::kNone; slot = (slot + 1) % kSlots) {
      if (names_[slot] == name) return cues_[slot];
    }
    return Cue::kNone;
  }

 private:
  explicit CueTable(std::initializer_list<std::pair<Cue, std::string_view>> rows);

  static constexpr std::size_t kSlots = 8192;
  std::array<Cue, kSlots> cues_ = {};
  std::array<Name, kSlots> names_ = {};
};

// `after` is the text that follows a word or a string, without one space.

bool IsGivenConstant(std::string_view after);
/// Whether the head of a loop could be true for ever. A variable counts only if `is_eager`.
bool MayBeEndless(Name word, std::string_view after, bool is_eager);
bool IsReversedOrDecoded(std::string_view after);

}  // namespace tidegate::code
