#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/json_reader.h"
#include "core/json_writer.h"

namespace tidegate {

/// A line of a package's code. The text is the publisher's, and is cut short.
struct CodePlace {
  bool operator==(const CodePlace&) const = default;

  std::string path;
  std::uint32_t line = 0;
  std::string text;
};

/// Something that a release's code can do and the release before could not; or, if there is none to
/// compare with, a dangerous pair of things.
struct CodeConcern {
  enum class Weight : std::uint8_t {
    /// Honest updates do this too. It is only a reason to load the release and watch it.
    kNotable,
    kSuspicious,
    /// Secrets are seen to flow to the network, which they did not before.
    kSecrets,
  };

  bool operator==(const CodeConcern&) const = default;

  Weight weight = Weight::kNotable;
  /// Follows the version, as in "1.0.1 now sends process.env to a host that 1.0.0 did not name".
  std::string deed;
  /// The most telling first.
  std::vector<CodePlace> places;
  /// Whether honest releases of large packages raise the like now and then.
  bool is_doubtful = false;
};

Json ToJson(const std::vector<CodeConcern>& concerns);
std::vector<CodeConcern> ConcernsFromJson(JsonView json);

}  // namespace tidegate
