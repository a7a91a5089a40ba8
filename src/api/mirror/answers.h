#pragma once

// What both doors share: an answer is made once, and given again while the service's generation
// stays the same. Refusals are never kept, since a voucher may arrive at any moment.

#include <functional>
#include <optional>

#include "api/http/message.h"
#include "api/service.h"
#include "workflow/mirror/checked_archive.h"
#include "workflow/mirror/inquiry.h"

namespace tidegate::api {

struct Offered {
  static Offered Text(std::string_view content_type, std::string text);

  std::string_view content_type;
  mirror::Payload payload;
};

struct Question {
  enum class Kind : std::uint8_t {
    /// It gets an ETag and a gzip form.
    kListing,
    /// It is logged, for each caller.
    kFile,
  };

  Ecosystem ecosystem;
  Kind kind;
  /// What the answer depends on besides the request's path and origin.
  int form = 0;
};

/// Gives nothing if the inquiry's report says why.
using Offerer = std::function<std::optional<Offered>(mirror::Inquiry&, mirror::CheckedArchives&)>;

Result<Response> AnswerFromMirror(Service& service, const Request& request, Question question,
                                  const Offerer& offer);

/// The package of this name. Nothing if there can be none, which the report then says.
std::optional<PackageId> NamedPackage(mirror::Inquiry& inquiry, Ecosystem ecosystem,
                                      std::string_view name);

}  // namespace tidegate::api
