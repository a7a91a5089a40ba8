#pragma once

// The first pass over a file, and for most files the only one. It finds where the functions are and
// which names each uses, so that only those that could matter are parsed and followed.

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "verifier/code/token.h"

namespace tidegate::code {

struct Outline {
  struct Body {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    /// Its range in `names`.
    std::uint32_t first_name = 0;
    std::uint32_t end_name = 0;
  };
  /// Stands among the names for whatever makes code worth following.
  static constexpr Name kLead = 1;
  /// The same, but only in a package that can reach the network.
  static constexpr Name kNetworkLead = 2;

  /// Null if none starts there.
  const Body* BodyAt(std::uint32_t begin) const;
  const Body* TableAt(std::uint32_t begin) const;

  /// In order.
  std::vector<Body> bodies;
  /// The long lists and objects that only hold constants of no interest, by `begin`.
  std::vector<Body> tables;
  /// Every identifier, and the stem of every relative path, in order.
  std::vector<Name> names;
  /// The paths that it imports which do not end as code does.
  std::vector<std::string_view> odd_imports;
  bool imports_tests = false;
  bool has_lead = false;
  bool has_network = false;
  bool has_keys = false;
  /// Each is an offset plus 1, or 0 for none.
  std::uint32_t obfuscation = 0;
  std::uint32_t wallet_address = 0;
  std::uint32_t unread = 0;
};

/// The hosts and addresses that a package names.
using Addresses = std::set<std::string, std::less<>>;
inline constexpr std::size_t kMostAddresses = 500;

Outline OutlineOf(const std::string& text, Language language, Addresses& addresses);

/// Whether it is in a folder of tests, or named like one. Tests do all that attacks do.
bool IsTestPath(std::string_view path);

/// "b" for "./a/b.js", and "a" for "a/index.js".
Name StemOf(std::string_view path);

}  // namespace tidegate::code
