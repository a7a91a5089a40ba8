#include "api/route.h"

#include <fmt/core.h>

#include "core/text.h"

namespace tidegate::api {

std::optional<Fields> Route::Match(std::string_view path) const {
  Fields parameters;
  std::string_view rest = pattern;
  while (true) {
    const auto [literal, variable] = Cut(rest, "{");
    if (!Consume(path, literal)) return std::nullopt;
    if (variable.empty()) break;
    const auto [name, after] = Cut(variable, "}");
    const bool takes_all = name.ends_with("...");
    const std::string_view value = takes_all ? path : Cut(path, "/").first;
    if (value.empty() && !takes_all) return std::nullopt;
    parameters.emplace_back(Cut(name, ".").first, PercentDecoded(value));
    path.remove_prefix(value.size());
    rest = after;
  }
  if (!path.empty()) return std::nullopt;
  return parameters;
}

Response Unauthorized(std::string_view detail) {
  Response response =
      Problem(401, detail, "send a token that the operator made with `tidegate token create`");
  response.headers = {{"WWW-Authenticate", R"(Bearer realm="tidegate")"},
                      {"WWW-Authenticate", R"(Basic realm="tidegate")"}};
  return response;
}

std::optional<Response> Forbid(const Caller& caller, Permission permission) {
  if (caller.May(permission)) return std::nullopt;
  if (caller.role == Role::kAnonymous)
    return Unauthorized("with no token, one may only vet and use the mirror");
  return Problem(403,
                 fmt::format("this needs the role {}, and the token has {}",
                             RoleName(LeastRoleFor(permission)), RoleName(caller.role)),
                 "ask someone who has that role");
}

}  // namespace tidegate::api
