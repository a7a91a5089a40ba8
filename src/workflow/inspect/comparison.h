#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/survey.h"
#include "workflow/inspect/forge.h"

namespace tidegate {

/// An archive's files, as they would be installed or built.
struct OpenedArchive {
  enum class Kind : std::uint8_t { kNpm, kWheel, kSource };

  Kind kind = Kind::kNpm;
  FileContents files;
  Survey survey;
};

struct FileDifference {
  std::string path;
  /// Otherwise the repository has it, with other content.
  bool is_only_in_archive = false;
  bool is_install_time = false;
  bool is_executable = false;
};

struct Comparison {
  /// Install-time files first, then native code, then the rest, each by path.
  std::vector<FileDifference> differences;
  std::size_t matching_files = 0;
};

/// `folder` is the package's place in the repository. Line endings do not count, nor does the
/// metadata that Python's build tools write.
Result<Comparison> Compare(const OpenedArchive& archive, const FileContents& repository,
                           const std::string& folder);

}  // namespace tidegate
