#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "resolver/project_files.h"

namespace tidegate::pypi {

enum class ProjectFileKind : std::uint8_t {
  kOther,
  kRequirements,
  kPyproject,
  kPipfile,
  kSetup,
  kUvLock,
  kPoetryLock,
  kPdmLock,
  kPipfileLock,
  kPylock,
};

ProjectFileKind KindOfProjectFile(std::string_view path);

/// Which of a folder's files make up its Python side.
struct FileChoice {
  /// `named` is the file that the user named, or empty. Code::kNotFound if there is no such side.
  static Result<FileChoice> Make(const ProjectFiles& files, const std::string& named);

  /// Either may be empty.
  std::string manifest;
  std::string lockfile;
  /// Whether `manifest` is a requirements.txt, and the folder's own package is installed with it.
  bool has_own_package = false;
  /// The files that lost, as "file: reason".
  std::vector<std::string> ignored;
};

}  // namespace tidegate::pypi
