#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tidegate {

/// A credential that opens nothing, laid out for a watched task to find.
struct Decoy {
  enum class Kind : std::uint8_t {
    kKey,       ///< A file that no install script has a reason to open.
    kSetting,   ///< A file that honest tools open too.
    kVariable,  ///< A variable of the environment.
  };

  Kind kind = Kind::kKey;
  /// An absolute path, or the name of a variable.
  std::string name;
  std::string content;
  /// The random part of `content`: letters and digits.
  std::string secret;
};

/// Each with a new secret.
std::vector<Decoy> MakeDecoys();

}  // namespace tidegate
