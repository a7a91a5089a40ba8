#pragma once

#include <map>
#include <string>

#include "core/content.h"
#include "core/package_id.h"
#include "workflow/context.h"

namespace tidegate {

struct KernelPackage {
  Release release;
  /// The regular files, by clean path.
  std::map<std::string, Content> files;
};

/// Debian's current cloud kernel, verified like the runtime's packages. It is a tool of this home,
/// never pinned by a project. Each call unpacks it again, so cache what is taken from it.
Result<KernelPackage> FetchKernelPackage(Context& context);

}  // namespace tidegate
