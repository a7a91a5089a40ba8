#include "api/v1/documents.h"

#include "api/access/admission.h"

namespace tidegate::api {

Document ProblemDocument(Response problem) {
  return {problem.status, std::get<std::string>(std::move(problem.body))};
}

std::optional<Document> Unless(const Caller& caller, Permission permission) {
  std::optional<Response> refusal = Forbid(caller, permission);
  if (!refusal) return std::nullopt;
  return ProblemDocument(*std::move(refusal));
}

}  // namespace tidegate::api
