#pragma once

#include <string>
#include <vector>

#include "resolver/npm/selection.h"
#include "resolver/pypi/formats/python_project.h"
#include "resolver/pypi/requirement_edit.h"
#include "workflow/open_project.h"

namespace tidegate {

struct LockRequest {
  Path project;
  npm::ResolveOptions options;
  /// With no group or extra, all are locked.
  Selection selection;
  /// Write nothing, and fail if the lockfile would change.
  bool check = false;
};

struct AddRequest {
  Path project;
  std::vector<std::string> specs;
  /// Such as "devDependencies". Empty keeps a name where it is, or adds it to "dependencies".
  std::string section;
  Section python_section;
  /// As in PackageSource.
  bool is_confined = false;
  /// The groups that will not be built, and so are not judged.
  Omit omit;
};

struct LockOutcome {
  Report report;
  /// The files that were changed. There are none if the report blocks.
  std::vector<Path> written;
};

/// Both resolve the project and judge the whole result before they write anything.
LockOutcome Lock(Context& context, const LockRequest& request);
LockOutcome Add(Context& context, const AddRequest& request);

}  // namespace tidegate
