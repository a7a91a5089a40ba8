#pragma once

#include "api/http/message.h"
#include "api/service.h"

namespace tidegate::api {

/// By tag, digest or its prefix. Code::kNotFound if there is none.
Result<ImageRecord> FindImage(const Store& store, std::string_view reference);

/// Checks the blob against its digest, and the image against today's policy, before any byte is
/// sent.
Result<Response> SendBlob(Service& service, const Request& request);

}  // namespace tidegate::api
