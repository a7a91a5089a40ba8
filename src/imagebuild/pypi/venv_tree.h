#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "imagebuild/pypi/venv.h"

namespace tidegate::pypi {

/// The files of a virtual environment, in which the first to claim a place keeps it. Locations are
/// relative to the environment's root.
class VenvTree {
 public:
  /// Starts with the interpreter's links and pyvenv.cfg, which belong to `interpreter`. `python` is
  /// "python3.13", and `program` its path. It keeps pointers to `interpreter`, and to each owner
  /// and file given later.
  VenvTree(const Release& interpreter, std::string_view python, const std::string& program);

  /// Whether `location` now holds the file's bytes. If not, a collision is noted.
  bool Claim(const Release& owner, const std::string& location, const WheelFile& file);
  /// Changes the bytes at a location that was claimed.
  void Rewrite(const std::string& location, Content content);

  Venv::Finished Finish() &&;

 private:
  struct Holder {
    const Release* owner;
    /// Null for the environment's own files.
    const WheelFile* file;
  };

  void PutOwn(const std::string& location, FileTree node);
  /// Who has a file above `location`, or files below it. Null if nobody has.
  const Release* OwnerInTheWay(const std::string& location) const;

  const Release& interpreter_;
  FileTree root_;
  std::map<std::string, Holder, std::less<>> holders_;
  /// By winner and loser.
  std::map<std::pair<Release, Release>, std::set<std::string>> lost_;
};

}  // namespace tidegate::pypi
