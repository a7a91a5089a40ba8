#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/digest.h"
#include "core/integrity.h"
#include "core/interpreter.h"
#include "core/package_id.h"
#include "core/timestamp.h"

namespace tidegate {

struct RuntimePin {
  Release release;
  Hash sha256;

  bool operator==(const RuntimePin&) const = default;
};

/// The packages of each interpreter that is not Debian's, by its name. Each list has PinOf() it.
using InterpreterPins = std::map<std::string, std::vector<RuntimePin>, std::less<>>;

/// The interpreter's own package; null if it is not there.
const RuntimePin* PinOf(const Interpreter& interpreter, const std::vector<RuntimePin>& pins);

/// Subresource Integrity values by "name@version".
using BorrowedHashes = std::map<std::string, std::string>;

/// The archives of a project's package managers, and of what those need.
using ManagerPins = std::map<Release, Integrity>;

/// What each source archive is built with, by its name.
using BuildToolPins = std::map<std::string, std::vector<RuntimePin>>;

/// One root filesystem: a container image by its digest, or else Debian packages.
struct SystemPins {
  /// Index dates move daily, and the old ones still find the same pins.
  bool IsSameButForDates(const SystemPins& other) const;

  std::string base;
  /// It can choose only among the images of the repository that tidegate.toml names.
  std::optional<Digest> digest;
  /// Sorted, with no repeats.
  std::vector<std::string> extra_packages;
  /// The dates of the indexes that listed the pins, by which a snapshot mirror finds them again.
  Timestamp index_date = 0;
  std::optional<Timestamp> security_index_date;
  /// Sorted, one for each name.
  std::vector<RuntimePin> packages;
};

/// The content of tidegate.lock. It comes from a project, so being well formed is all that can be
/// said for it. It names no upstream, and has one line a package, so that it merges well.
struct RuntimeLock {
  /// Fails with Code::kBadInput. An unknown key is an error, so that a rewrite never drops one.
  static Result<RuntimeLock> Parse(std::string_view text);
  /// Refuses only a file that declares another version of the format, which must not be replaced.
  static Status CheckVersion(std::string_view text);
  /// Reads that table alone, so that it survives a renewal of the rest.
  static Result<BorrowedHashes> ParseBorrowedHashes(std::string_view text);
  std::string ToString() const;

  SystemPins runtime;
  InterpreterPins interpreters;
  /// What native code is compiled in. No image holds it.
  std::optional<SystemPins> compiler;
  /// The registry's hashes for releases whose own lockfile has none that can be checked.
  BorrowedHashes borrowed_hashes;
  BuildToolPins python_build_tools;
  /// What scripts were served: Subresource Integrity values by URL. None is fetched on this word.
  std::map<std::string, std::string> script_downloads;
  /// By file name, for archives to which neither their registry nor a lockfile gives a hash.
  std::map<std::string, std::string> file_hashes;
  /// Nothing if the file was written without a thought of them, and its image must stay as it is.
  std::optional<ManagerPins> managers;
};

}  // namespace tidegate
