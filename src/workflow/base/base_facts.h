#pragma once

#include <string>
#include <vector>

#include "core/package_id.h"
#include "core/result.h"
#include "core/target.h"
#include "workflow/guest_environment.h"

namespace tidegate {

/// What a base image holds, as far as its files and its config tell.
struct BaseFacts {
  /// For the ledger, and back again.
  std::string Serialize() const;
  static Result<BaseFacts> Deserialize(std::string_view text);

  /// A version of Node or npm that is not known is empty. With no Python, its version is the
  /// default one, and `layout` says that there is none.
  Target target;
  RuntimeLayout layout;
  /// What dpkg says is installed. Sorted.
  std::vector<Release> packages;
};

}  // namespace tidegate
