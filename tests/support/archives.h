#pragma once

// Archives for tests, written by libarchive and zlib so that our readers meet another's writer.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tidegate::test {

struct Member {
  enum class Kind : std::uint8_t { kFile, kDirectory, kSymlink, kHardLink };

  std::string path;
  /// A file's bytes, or a link's target.
  std::string content;
  int mode = 0644;
  Kind kind = Kind::kFile;
};

enum class Format : std::uint8_t { kPax, kGnuTar, kUstar, kAr, kZip };

std::string MakeArchive(const std::vector<Member>& members, Format format = Format::kPax);
std::string Gzip(std::string_view bytes);

}  // namespace tidegate::test
