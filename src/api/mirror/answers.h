#pragma once

// What the ecosystems' routes share: an answer is made once, and given again while the service's
// generation stays the same. Refusals are never kept, since an allowed dependant may arrive at any
// moment.

#include <chrono>
#include <functional>
#include <optional>

#include "api/http/message.h"
#include "api/mirror/refusal.h"
#include "api/service.h"
#include "ecosystems/mirror.h"

namespace tidegate::api {

struct Served {
  static Served Text(std::string_view content_type, std::string text);

  std::string_view content_type;
  Payload payload;
};

/// How a client is kept waiting for a load. It gives up on an answer that is slow to start, so it
/// is sent back to the same URL, as often as it will follow.
struct Patience {
  std::chrono::seconds for_an_answer{10};
  std::uint64_t redirects = 8;
};

struct Question {
  enum class Kind : std::uint8_t {
    /// It gets an ETag and a gzip form.
    kListing,
    /// It is logged, for each caller.
    kFile,
  };

  /// Puts a 403 in the form that the client prints.
  Response (*refuse)(const Request& request, const std::string& reason, Kind kind);
  Kind kind;
  /// What the answer depends on besides the request's path and origin.
  int form = 0;
  Patience patience;
};

/// Gives nothing if the request's report says why.
using Serve = std::function<std::optional<Served>(MirrorRequest&, CheckedArchives&)>;

Result<Response> AnswerFromMirror(Service& service, const Request& request, Question question,
                                  const Serve& serving);

/// The package of this name. Nothing if there can be none, which the report then says.
std::optional<PackageId> NamedPackage(MirrorRequest& asking, Ecosystem ecosystem,
                                      std::string_view name);

}  // namespace tidegate::api
