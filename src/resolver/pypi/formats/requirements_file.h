#pragma once

#include <string>
#include <vector>

#include "resolver/pypi/formats/reading.h"

namespace tidegate::pypi::formats {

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
