#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "resolver/pypi/formats/reading.h"

namespace tidegate::pypi::formats {

/// A line of a requirements file with its continuations joined and its comment removed.
struct RequirementLine {
  /// What comes before the first word that starts with "-".
  std::string requirement;
  /// The rest, as written and as words without their quotes.
  std::string option_text;
  std::vector<std::string> options;
  std::size_t number = 0;
  /// Where its first and last characters that are not spaces or comment lie in the file.
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// Leaves out lines that say nothing.
std::vector<RequirementLine> SplitRequirementLines(std::string_view text);

/// A requirement that may start with "-e". A path starts at the folder `base`.
Result<Dependency> ParseMaybeEditable(std::string_view text, std::string_view base);

/// A requirements file together with those that it includes.
struct RequirementsFile {
  struct Entry {
    Dependency dependency;
    std::vector<Hash> hashes;
    /// Such as "requirements.txt: line 3".
    std::string place;
    bool is_constraint = false;
  };

  static Result<RequirementsFile> Read(const ProjectFiles& files, const std::string& path);
  /// Adds its pins to what is locked. Refuses a requirement that lacks a pin or a hash.
  Status Lock(Reading& reading) const;

  Declared declared;
  std::vector<Entry> entries;
  bool is_hashed = false;
};

}  // namespace tidegate::pypi::formats
