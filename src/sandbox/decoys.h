#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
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

/// Those of allowlists/decoys.toml, each with a new secret.
std::vector<Decoy> MakeDecoys();

/// Finds secrets, or long enough parts of them, plainly or in base64 or hex. It passes over case
/// and over all but letters and digits, so that wrapped lines and the labels of a DNS name hide
/// nothing.
class LeakFinder {
 public:
  /// The last 20 letters and digits of a stream, six bits each. 0 at its start.
  __extension__ using Window = unsigned __int128;

  explicit LeakFinder(const std::vector<std::string>& secrets);

  /// The indexes of the secrets that show in the next piece of a stream.
  std::set<std::size_t> Find(std::string_view piece, Window& window) const;

 private:
  std::map<Window, std::size_t> secret_of_;
  /// By the low bits of a window, which spares nearly every look into the map.
  std::vector<bool> may_match_;
};

}  // namespace tidegate
