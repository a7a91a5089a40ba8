#include "api/route.h"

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

}  // namespace tidegate::api
