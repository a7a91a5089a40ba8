#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/digest.h"
#include "core/file.h"
#include "support/archives.h"
#include "support/http_server.h"

namespace tidegate::test {

Member Link(std::string path, std::string target);
Member Folder(std::string path, int mode = 0755);

/// Files that pass for Debian 12, and for Node and Python as their official images have them.
std::vector<Member> SystemFiles();
std::vector<Member> NodeFiles(const std::string& version);
std::vector<Member> PythonFiles(const std::string& version);

/// A container image, under an index that also lists other platforms.
struct MadeImage {
  struct Layer {
    std::string blob;
    Digest diff_id;
    std::string media_type;
  };

  /// `compression` is "gzip", "zstd" or empty.
  MadeImage& Add(const std::vector<Member>& members, const std::string& compression = "gzip");

  /// Returns the digest of the index.
  Digest Serve(HttpServer& registry, const std::string& repository, const std::string& tag) const;
  /// With no index, and the tag "base".
  void WriteLayout(const Path& folder) const;

  std::vector<Layer> layers;
  std::vector<std::string> environment = {"PATH=/usr/local/sbin:/usr/local/bin:/usr/bin:/bin"};
  std::string architecture = "amd64";
};

}  // namespace tidegate::test
