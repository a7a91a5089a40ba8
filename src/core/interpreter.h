#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>

#include "core/result.h"
#include "core/target.h"

namespace tidegate {

/// Node or Python: a program that an image can have in another version than Debian's.
struct Interpreter {
  /// "22" for Node 22.11.0, and "3.12" for Python 3.12.4.
  std::string SeriesOf(std::string_view version) const;
  bool Supports(std::string_view version) const;

  /// Its option, and its key in requests, tidegate.toml and tidegate.lock.
  std::string_view name;
  std::string_view title;
  /// Its package in conda-forge, and the folder that this is laid out in.
  std::string_view package;
  std::string_view prefix;
  std::string Target::* version_in;
  /// The oldest series that an image can have, and the oldest that a dependency may hold it to.
  std::string_view oldest;
  std::string_view oldest_unasked;
  /// What is tried if Debian's does not suit, in order. Any other series must be named.
  std::string_view known_series;
};

inline constexpr Interpreter kNode = {.name = "node",
                                      .title = "Node",
                                      .package = "nodejs",
                                      .prefix = "/opt/node",
                                      .version_in = &Target::node_version,
                                      .oldest = "12",
                                      .oldest_unasked = "18",
                                      .known_series = "22 24 26 20 18 16 14 12"};
inline constexpr Interpreter kPython = {.name = "python",
                                        .title = "Python",
                                        .package = "python",
                                        .prefix = "/opt/python",
                                        .version_in = &Target::python_version,
                                        .oldest = "3.8",
                                        .oldest_unasked = "3.9",
                                        .known_series = "3.13 3.14 3.12 3.11 3.10 3.15 3.9 3.8"};
inline constexpr std::array<const Interpreter*, 2> kInterpreters = {&kNode, &kPython};

/// Whether the first numbers of `version` are those of `numbers`: 3.12.4 starts with 3.12.
bool StartsWithNumbers(std::string_view version, std::string_view numbers);

/// The versions that were asked for, such as "22" or "3.12.4", by the interpreters' names. One
/// that is missing or empty is left to the project.
using AskedVersions = std::map<std::string, std::string, std::less<>>;

/// Fails with Code::kBadInput for text that is no version, or one that is too old.
Status CheckAskedVersions(const AskedVersions& asked);

}  // namespace tidegate
