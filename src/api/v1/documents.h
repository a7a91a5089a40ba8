#pragma once

#include <optional>

#include "api/http/message.h"
#include "api/v1/operations.h"

namespace tidegate::api {

/// A response from Problem(), as a document.
Document ProblemDocument(Response problem);
/// The refusal, if the caller lacks the permission.
std::optional<Document> Unless(const Caller& caller, Permission permission);

}  // namespace tidegate::api
