#pragma once

// How a reason reaches the person at a stock client, as text and nothing else.

#include <string>
#include <string_view>

#include "api/http/message.h"
#include "ecosystems/mirror.h"

namespace tidegate::api {

/// One bounded line of printable ASCII, fit for a header or a terminal.
std::string SafeLine(std::string_view text);

struct MirrorRefusal {
  /// The gravest finding in the request's report.
  static MirrorRefusal Of(const MirrorRequest& asking);

  /// 403, 404 if the registry has no such thing, or 503 if it could not be checked.
  int status = 0;
  std::string reason;
};

/// A problem document, with `reason` also as "error" and in the status line.
Response MirrorProblem(int status, std::string_view reason);

std::string WhyWithheld(const PackageId& package, const WithheldRelease& withheld);

/// Whether the client is this one, as in "pip/". Some must be told a reason in a way of their own.
/// This decides only the wording of an answer, so a false User-Agent gains nothing.
inline bool IsFrom(const Request& request, std::string_view agent) {
  return request.Header("user-agent").starts_with(agent);
}

}  // namespace tidegate::api
