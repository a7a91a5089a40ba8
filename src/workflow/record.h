#pragma once

#include <string>

#include "core/json_writer.h"
#include "workflow/context.h"

namespace tidegate {

struct Occasion {
  /// Such as "build".
  std::string command;
  /// The digest of the image that was made or used, if any. Its config lists its packages.
  std::string image;
};

/// Closes a command that judged packages: says in `report` which lists were used, queues what needs
/// review, and logs the verdict. A verdict that cannot be logged turns into an error.
void RecordVerdict(Context& context, const Occasion& occasion, Report& report);

/// Adds an event of this kind to the log, with the members of `details`.
Status LogEvent(Context& context, std::string_view kind, Json details);

/// The name of the account that runs tidegate.
std::string CurrentUser();

}  // namespace tidegate
