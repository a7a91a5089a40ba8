#pragma once

#include <string_view>

#include "core/json_writer.h"
#include "store/store.h"

namespace tidegate::api {

/// {image, tags, built_at, observed}.
Json SummaryOf(const ImageRecord& record);

/// By tag, digest or its prefix. Code::kNotFound if there is none.
Result<ImageRecord> FindImage(const Store& store, std::string_view reference);

}  // namespace tidegate::api
