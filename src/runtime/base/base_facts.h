#pragma once

#include <string>
#include <vector>

#include "core/package_id.h"
#include "core/result.h"
#include "core/target.h"
#include "imagebuild/file_tree.h"
#include "runtime/base/guest_environment.h"

namespace tidegate {

/// What a base image holds, as far as its files and its config tell.
struct BaseFacts {
  /// Learns them from a flattened image's files and its config's `environment`, and runs nothing.
  /// Code::kBadInput if it has no C library that packages are built for.
  static Result<BaseFacts> Of(const FileTree& root, const std::vector<std::string>& environment);
  /// For the ledger, and back again.
  std::string Serialize() const;
  static Result<BaseFacts> Deserialize(std::string_view text);

  /// A version of Node or its installer that is not known is empty. With no Python, its version is
  /// the default one, and `layout` says that there is none.
  Target target;
  RuntimeLayout layout;
  /// What dpkg says is installed. Sorted.
  std::vector<Release> packages;
};

}  // namespace tidegate
