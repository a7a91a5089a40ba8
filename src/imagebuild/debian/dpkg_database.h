#pragma once

#include "imagebuild/file_tree.h"
#include "verifier/debian/deb_archive.h"

namespace tidegate::debian {

/// The /var/lib/dpkg of a system whose packages were laid out without dpkg.
class DpkgDatabase {
 public:
  enum class State : std::uint8_t {
    /// dpkg runs none of its scripts.
    kInstalled,
    /// `dpkg --configure` has yet to run its scripts.
    kUnpacked,
  };

  Status Add(const DebArchive& package, State state);
  void PutInto(FileTree& root) &&;

 private:
  FileTree folder_;
  std::string status_;
};

}  // namespace tidegate::debian
