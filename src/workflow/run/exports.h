#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/digest.h"
#include "runtime/input/input_folder.h"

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

inline constexpr const char* kNotShown =
    "the input has something there that the command was not shown";

/// Where a run's files came from, which tells the command's changes from the user's.
struct ExportBase {
  const InputFolder& input;
  /// Whether the output folder is the input's own.
  bool is_in_place = false;
  /// Files that the workspace changed, and that the host has changed since.
  std::set<std::string> diverged;
  /// Tidegate's own, which may lie anywhere below the output folder.
  Path home;
};

/// The host folder that takes a sandbox's files. They are untrusted, as is what earlier runs left
/// there, so it is written through descriptors and no link below it is followed.
class OutputFolder {
 public:
  /// Creates it if need be. Whatever changes in it from now on counts as changed during the run.
  static Result<OutputFolder> Open(const Path& path);

  bool Is(const Path& folder) const;

  /// Copies each of `paths` that `app` has. A file that may not be replaced gets the command's
  /// version beside it, which is a failure once all the rest is written. Writes nothing if that is
  /// more than `max_bytes`. The two lists grow as it goes, so that they are true after a failure
  /// too.
  Status Export(const FileTree& app, const ExportBase& base, const std::vector<std::string>& paths,
                std::uint64_t max_bytes, std::vector<ExportedFile>& exported,
                std::vector<Withheld>& withheld) const;

 private:
  OutputFolder(Path path, UniqueFd root, std::int64_t opened_at_ns)
      : path_(std::move(path)), root_(std::move(root)), opened_at_ns_(opened_at_ns) {}

  Path path_;
  UniqueFd root_;
  /// By the filesystem's own clock, which may not be this machine's.
  std::int64_t opened_at_ns_;
};

}  // namespace tidegate
