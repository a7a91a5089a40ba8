#pragma once

// A project's package manager, as its ecosystem offers it for an image. It is there to run the
// project's commands: the packages are installed already, and it is set to install none.

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gate/report.h"
#include "imagebuild/file_tree.h"
#include "imagebuild/oci_image.h"
#include "pipeline/admitted.h"
#include "resolver/runtime_lock.h"

namespace tidegate {

/// Outside /app, which a run's input covers, and apart from the project's own packages.
inline constexpr std::string_view kManagersFolder = "/opt/tools";

struct Manager {
  Release release;
  /// Its own archive, and those of what it needs.
  ManagerPins pins;
  std::vector<AdmittedArchive> archives;
  /// The packages inside those archives.
  std::vector<Release> carried;
  /// Which of all these needs which.
  std::vector<std::pair<Release, Release>> links;

  /// Its name in kManagersFolder, and what is in there.
  std::string folder;
  FileTree files;
  /// Paths in `files`, by the names that they get on PATH.
  std::map<std::string, std::string> commands;
  /// As "NAME=value".
  std::vector<std::string> variables;
  /// As in ImageContents.
  std::vector<std::string> skipped_scripts;
  /// What it will not be able to do, as a sentence. May be empty.
  std::string caveat;
};

/// One way to give a project its package manager.
struct ManagerOffer {
  /// For a reader: "yarn 4.9.2", or "uv".
  std::string title;
  /// Whether tidegate.lock pins a release that is such a one.
  bool is_pinned = false;
  /// Has it admitted, and runs no script. Nothing if the report says why it cannot be had.
  /// Code::kBadInput if it would not run in the image, and Code::kIntegrity if the project gives
  /// another hash for it.
  std::function<Result<std::optional<Manager>>(Report&)> fetch;
};

}  // namespace tidegate
