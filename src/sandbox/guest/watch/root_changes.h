#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/unique_fd.h"
#include "sandbox/guest/os/root_filesystem.h"
#include "sandbox/guest/watch/evidence_log.h"
#include "sandbox/wire_task.h"

namespace tidegate::guest {

/// Finds what a task has changed anywhere, from the upper layer of the overlay. Being there is no
/// proof: a hard link or a new time copies a file up as it is. So contents are compared.
class RootChanges {
 public:
  /// Remembers what the init itself has written.
  RootChanges(const RootFilesystem& root, const wire::Scope& scope, const EvidenceLog& log);

  /// Reports the changes outside the scope, and samples all but those in /tmp. No process of the
  /// task may be running.
  void Report();

 private:
  struct Entry {
    /// Absolute, as the task sees it.
    std::string path;
    struct stat status;
  };
  struct Furnishing {
    mode_t mode;
    std::string content;
  };

  /// Calls `visit` for each entry of the upper layer, parents first.
  void WalkUpper(const std::function<void(const Entry&)>& visit) const;
  bool Differs(const Entry& entry) const;
  bool DiffersFromLayers(const Entry& entry) const;
  void SampleEntry(const Entry& entry);
  void ReportPath(const std::string& path);

  const RootFilesystem& root_;
  const wire::Scope& scope_;
  const EvidenceLog& log_;
  std::string upper_;
  std::map<std::string, Furnishing> furnishings_;
  /// The last folder that stands for all in it.
  std::string reported_folder_;
  std::uint64_t sampled_bytes_ = 0;
};

/// Writes the files of an observation, and has the kernel tell when a decoy is opened. It watches
/// the files and not their paths, so no link, rename or detour through /proc matters.
class PlantedFiles {
 public:
  PlantedFiles(const std::vector<wire::PlantedFile>& files, const EvidenceLog& log);

  /// Those since the last call. Each decoy tells once, so the kernel's queue cannot overflow.
  void ReportOpened() const;

 private:
  const EvidenceLog& log_;
  UniqueFd events_;
  std::map<int, std::string> decoy_of_watch_;
};

}  // namespace tidegate::guest
