#pragma once

#include <string>
#include <string_view>

#include "core/file.h"

namespace tidegate::test {

/// A fresh folder that is removed with all that it holds.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const Path& path() const { return path_; }
  Path operator/(const Path& name) const { return path_ / name; }

 private:
  Path path_;
};

/// Creates the file's folder too.
void WriteFile(const Path& path, std::string_view content);
std::string Slurp(const Path& path);
/// Flips one bit in the middle of a file, giving the path a new inode.
void FlipBit(const Path& path);

}  // namespace tidegate::test
