#pragma once

// A workspace is the folder workspaces/NAME of the home, with two files:
//
//   record.json  the format's version, the quota, the images that have run over it, and the
//                digests of the input files that its changes were made to
//   changes      what its runs changed in /app, as one stream in the form of sandbox/wire.h
//
// Each is replaced whole, so a kill leaves the state before a run or the one after it. The record
// is written before the run, so no file is ever kept without its image being named. Nothing is
// unpacked: no path that a guest chose reaches the host's filesystem.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/digest.h"
#include "core/json_writer.h"
#include "core/timestamp.h"
#include "imagebuild/file_tree.h"
#include "sandbox/changes.h"
#include "store/store.h"

namespace tidegate {

/// The changes of many runs, folded into one list that can be laid over any input.
class KeptChanges {
 public:
  KeptChanges() = default;
  /// Takes what List() gave.
  explicit KeptChanges(const std::vector<Change>& list);

  /// Adds the changes of a run that started with `start`, which is `input` under the earlier ones.
  /// Returns whether any was worth keeping.
  Result<bool> Fold(const std::vector<Change>& changes, const FileTree& input,
                    const FileTree& start);

  /// In the order and form that ParseChanges() accepts.
  std::vector<Change> List() const;

 private:
  struct Entry {
    /// Whether what the input has at this path is gone.
    bool hides_input = false;
    /// Never a removal.
    std::optional<Change> made;
  };

  void Remove(const std::string& path, bool is_in_input);
  void Make(const Change& change);
  void MakeParentsFolders(std::string_view path);
  void ForgetBelow(const std::string& path);

  std::map<std::string, Entry, std::less<>> entries_;
};

struct WorkspaceRecord {
  struct ImageUse {
    std::string image;
    std::int64_t runs = 0;
    Timestamp last_run_at = 0;
  };

  std::string name;
  std::int64_t quota_mib = 1024;
  std::uint64_t size_bytes = 0;
  /// The most recently used is last.
  std::vector<ImageUse> images;
  /// By path, the digest of the input's file when a run last saw it and changed it.
  std::map<std::string, std::string> bases;
};

Json ToJson(const WorkspaceRecord& record);

/// A workspace, locked against every other run until this is destroyed.
class Workspace {
 public:
  /// Creates it if need be, and fails at once if it is in use.
  static Result<Workspace> Open(const Store& store, const std::string& name);

  const WorkspaceRecord& record() const { return record_; }
  std::vector<Change> Changes() const { return kept_.List(); }
  /// The files that it has a version of, and that `input` has changed since a run last saw them.
  Result<std::set<std::string>> DivergedFrom(const FileTree& input) const;

  /// Notes that `image` is about to run. A quota of zero leaves the quota as it is.
  Status BeginRun(const Digest& image, std::int64_t quota_mib);
  /// Takes the arguments of KeptChanges::Fold(). Past the quota it keeps none of them.
  Status Keep(const std::vector<Change>& changes, const FileTree& input, const FileTree& start);

 private:
  Workspace(Path folder, UniqueFd lock) : folder_(std::move(folder)), lock_(std::move(lock)) {}
  Status SaveRecord() const;
  Status NoteBases(const std::vector<Change>& changes, const FileTree& input,
                   const FileTree& start);

  Path folder_;
  UniqueFd lock_;
  WorkspaceRecord record_;
  KeptChanges kept_;
};

Result<std::vector<std::string>> WorkspaceNames(const Store& store);
/// Reads without waiting for a run.
Result<WorkspaceRecord> DescribeWorkspace(const Store& store, const std::string& name);
Status RemoveWorkspace(const Store& store, const std::string& name);

}  // namespace tidegate
