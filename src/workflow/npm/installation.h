#pragma once

#include <map>
#include <string>

#include "core/survey.h"
#include "imagebuild/npm/node_modules.h"
#include "imagebuild/oci_image.h"
#include "workflow/npm/tree_check.h"

namespace tidegate::npm {

/// A tree whose archives have all been verified and put in place.
struct Installation {
  NodeModules modules;
  /// By path, every package whose files are there, bundled or smuggled ones too.
  std::map<std::string, ImagePackage> packages;
  /// Of the archives that were opened.
  std::map<Release, Survey> surveys;
};

/// Fetches, verifies and lays out the admitted releases. Whatever an archive carries inside it
/// passes the gate too. The result is whole only if `report` does not block afterwards.
Installation Install(Context& context, const LockTree& tree, const CheckedTree& checked,
                     Spool& spool, Report& report);

}  // namespace tidegate::npm
