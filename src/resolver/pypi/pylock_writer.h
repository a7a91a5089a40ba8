#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/hash.h"
#include "core/package_id.h"
#include "core/target.h"

namespace tidegate::pypi {

struct PylockFile {
  std::string filename;
  /// With no credential.
  std::string url;
  Hash sha256;
};

struct PylockPackage {
  Release release;
  /// Wheels, a source archive, or both.
  std::vector<PylockFile> files;
  /// What brings it in. With neither, it is always installed.
  std::vector<std::string> extras;
  std::vector<std::string> groups;
};

struct Pylock {
  Target target;
  std::vector<std::string> extras;
  std::vector<std::string> groups;
  std::vector<std::string> default_groups;
  std::vector<PylockPackage> packages;
};

/// PEP 751 text, the same bytes whatever the order of the lists.
std::string WritePylock(const Pylock& lock);
/// Whether two such texts say the same but for where files are served, a BOM or line endings.
bool PinsTheSame(std::string_view one, std::string_view other);

}  // namespace tidegate::pypi
