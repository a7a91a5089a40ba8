#pragma once

#include <string>
#include <vector>

#include "support/archives.h"

namespace tidegate::test {

/// One release of a Python package, to be packed as a wheel or as a source archive.
struct PythonPackage {
  std::string Metadata() const;
  /// "my_package-1.0", as the names of its files and folders start.
  std::string Stem() const;

  std::string WheelName() const { return Stem() + "-" + tag + ".whl"; }
  /// `files` and a .dist-info folder, in which a file of `files` replaces the generated one.
  std::string Wheel() const;

  std::string SourceName() const { return Stem() + ".tar.gz"; }
  /// `files` and a PKG-INFO, below one top folder.
  std::string SourceArchive() const;

  std::string name;
  std::string version = "1.0";
  /// PEP 508, with markers such as `extra == "fast"`.
  std::vector<std::string> requirements;
  std::vector<std::string> extras;
  std::vector<Member> files;
  /// The text of entry_points.txt.
  std::string entry_points;
  std::string tag = "py3-none-any";
  /// More lines for METADATA, each with its line feed.
  std::string metadata;
};

}  // namespace tidegate::test
