#pragma once

#include "api/http/message.h"
#include "api/service.h"
#include "core/json_writer.h"

namespace tidegate::api {

/// {image, tags, built_at, observed}.
Json SummaryOf(const ImageRecord& record);

/// By tag, digest or its prefix. Code::kNotFound if there is none.
Result<ImageRecord> FindImage(const Store& store, std::string_view reference);

/// Checks the blob against its digest, and the image against today's policy, before any byte is
/// sent.
Result<Response> SendBlob(Service& service, const Request& request);

}  // namespace tidegate::api
