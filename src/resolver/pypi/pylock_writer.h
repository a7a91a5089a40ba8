#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/digest.h"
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
  /// Wheels, a source archive, or both. The target installs the first.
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
/// Its parts. An entry is installed only where `condition` holds, if there is one.
std::string PylockHeader(const Pylock& lock);
std::string PylockEntry(const PylockPackage& package, std::string_view condition = {});
std::string SortedTomlList(const std::vector<std::string>& items);

/// Whether two such texts say the same but for where files are served, a BOM or line endings.
bool PinsTheSame(std::string_view one, std::string_view other);

}  // namespace tidegate::pypi
