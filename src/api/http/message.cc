#include "api/http/message.h"

#include <map>

#include "core/json_writer.h"

namespace tidegate::api {
namespace {

std::string_view FieldOf(const Fields& fields, std::string_view name) {
  for (const auto& [key, value] : fields) {
    if (key == name) return value;
  }
  return {};
}

std::string_view TitleOf(int status) {
  static const std::map<int, std::string_view> titles = {{400, "Bad Request"},
                                                         {401, "Unauthorized"},
                                                         {403, "Forbidden"},
                                                         {404, "Not Found"},
                                                         {405, "Method Not Allowed"},
                                                         {406, "Not Acceptable"},
                                                         {409, "Conflict"},
                                                         {411, "Length Required"},
                                                         {413, "Content Too Large"},
                                                         {415, "Unsupported Media Type"},
                                                         {421, "Misdirected Request"},
                                                         {429, "Too Many Requests"},
                                                         {500, "Internal Server Error"},
                                                         {502, "Bad Gateway"},
                                                         {503, "Service Unavailable"}};
  const auto found = titles.find(status);
  return found == titles.end() ? "Error" : found->second;
}

int StatusFor(Code code) {
  switch (code) {
    case Code::kBadInput:
      return 400;
    case Code::kNotFound:
      return 404;
    case Code::kUnavailable:
      return 502;
    default:
      return 500;
  }
}

}  // namespace

std::string_view Request::Header(std::string_view name) const {
  return FieldOf(headers, name);
}

std::string_view Request::Query(std::string_view name) const {
  return FieldOf(query, name);
}

std::string_view Request::Parameter(std::string_view name) const {
  return FieldOf(parameters, name);
}

Response Problem(int status, std::string_view detail, std::string_view next_step) {
  Json problem = Json::Object({{"type", "about:blank"},
                               {"title", TitleOf(status)},
                               {"status", status},
                               {"detail", detail}});
  if (!next_step.empty()) problem.Add("next_step", next_step);
  return {status, "application/problem+json", problem.Compact()};
}

Response Problem(const Error& error) {
  return Problem(StatusFor(error.code()), error.message(), error.hint());
}

}  // namespace tidegate::api
