#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/unique_fd.h"
#include "sandbox/guest/watch/evidence_log.h"
#include "sandbox/wire_task.h"

namespace tidegate::guest {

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
