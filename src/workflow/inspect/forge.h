#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/spool.h"
#include "workflow/context.h"
#include "workflow/inspect/repository.h"

namespace tidegate {

/// By clean path.
using FileContents = std::map<std::string, Content>;

struct Checkout {
  /// The commit or tag that was found.
  std::string ref;
  FileContents files;
};

/// The first of `refs` that the repository has, if the policy approves its forge. No hash pins what
/// a forge sends, so it is only ever compared: nothing of it is kept, run or put in an image.
Result<Checkout> FetchCheckout(Context& context, const Repository& repository,
                               const std::vector<std::string>& refs, Spool& spool);

}  // namespace tidegate
