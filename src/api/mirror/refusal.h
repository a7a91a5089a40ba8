#pragma once

// How a reason reaches the person at a stock client. docs/reference/mirror.md has what each client
// shows.

#include "api/http/message.h"
#include "workflow/mirror/inquiry.h"

namespace tidegate::api {

struct MirrorRefusal {
  /// The gravest finding in the inquiry's report.
  static MirrorRefusal Of(const mirror::Inquiry& inquiry);

  /// In the form that this request's client prints.
  Response For(const Request& request, Ecosystem ecosystem, bool is_listing) const;

  /// 403, 404 if the registry has no such thing, or 503 if it could not be checked.
  int status = 0;
  std::string reason;
};

/// A problem document, with `reason` also as "error" and in the status line.
Response MirrorProblem(int status, std::string_view reason);
/// For the URL that spells a reason out, to which bun is sent.
Response RepeatRefusal();

std::string WhyWithheld(const PackageId& package, const mirror::Withheld& withheld);

}  // namespace tidegate::api
