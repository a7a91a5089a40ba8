#pragma once

#include "api/http/message.h"
#include "pipeline/context.h"

namespace tidegate::api {

/// Answers npm's bulk audit, a JSON object of names and their versions that may be gzipped. With no
/// feed it declines, since an empty answer would read as a clean bill.
Result<Response> AuditFromFeeds(const Context& context, std::string_view body);

}  // namespace tidegate::api
