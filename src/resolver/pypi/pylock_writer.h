#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/digest.h"
#include "core/json_reader.h"
#include "core/package_id.h"
#include "core/target.h"
#include "resolver/pypi/formats/python_project.h"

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
  /// If set, it has no files.
  std::optional<PinnedSource> source;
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
std::string PylockEntry(const PylockPackage& package, std::string_view condition = {});

/// Whether two such texts say the same but for where files are served, a BOM or line endings.
bool PinsTheSame(std::string_view one, std::string_view other);

/// A pylock.toml that is about to be locked again.
///
/// Only one platform is resolved here, and the file may serve many. So what it installs anywhere
/// else stays exactly as it is: an entry that the target no longer wants gets a marker that
/// excludes the target, and a new entry one that names it.
class FormerPylock {
 public:
  /// `text` must have been read as a project's lockfile already.
  static Result<FormerPylock> Parse(std::string_view text, const Target& target);

  /// Whether only other platforms install this release.
  bool IsOnlyForOthers(const LockedPackage& locked) const;

  struct Update {
    std::string text;
    /// The packages that other platforms now get otherwise than the target does.
    std::set<std::string> diverging;
  };
  Result<Update> UpdatedTo(const Pylock& lock) const;

 private:
  struct Entry {
    JsonView table;
    std::string name;
    Marker marker;
    /// Whole lines, from the comments above it to its last key.
    std::string text;
  };

  FormerPylock(JsonDocument document, Target target)
      : document_(std::move(document)), target_(std::move(target)) {}
  bool IsForTarget(const Entry& entry) const;
  bool Serves(const Entry& entry, const PylockPackage& package) const;
  bool IsTargetOnly(const Entry& entry) const;
  std::string TextWithoutTarget(const Entry& entry) const;
  std::string HeaderFor(const Pylock& lock) const;

  JsonDocument document_;
  Target target_;
  std::string original_;
  bool serves_others_ = true;
  std::string header_;
  std::vector<Entry> entries_;
  /// The tables after or among the packages.
  std::string trailer_;
};

}  // namespace tidegate::pypi
