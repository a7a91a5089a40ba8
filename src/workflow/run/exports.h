#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/digest.h"
#include "imagebuild/file_tree.h"

namespace tidegate {

struct ExportedFile {
  std::string path;
  std::uint64_t size_bytes = 0;
  bool executable = false;
  /// A file has a digest, and a link a target.
  std::optional<Digest> digest;
  std::string link_target;
};

/// A path that was asked for, and did not leave the sandbox.
struct Withheld {
  std::string path;
  std::string reason;
};

/// The host folder that takes a sandbox's files. They are untrusted, as is what earlier runs left
/// there, so it is written through descriptors and no link below it is followed.
class OutputFolder {
 public:
  /// Creates it if need be.
  static Result<OutputFolder> Open(const Path& path);

  /// Copies each of `paths` that `app` has, over what is there. Writes nothing if that is more than
  /// `max_bytes`. The two lists grow as it goes, so that they are true after a failure too.
  Status Export(const FileTree& app, const std::vector<std::string>& paths, std::uint64_t max_bytes,
                std::vector<ExportedFile>& exported, std::vector<Withheld>& withheld) const;

 private:
  OutputFolder(Path path, UniqueFd root) : path_(std::move(path)), root_(std::move(root)) {}
  Result<UniqueFd> EnterFolder(std::string_view path) const;
  Result<ExportedFile> Place(const std::string& path, const FileTree& node) const;

  Path path_;
  UniqueFd root_;
};

}  // namespace tidegate
