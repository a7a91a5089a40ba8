#include "cli/trust/format.h"

namespace tidegate::cli {

Result<std::string> ChooseFormat(const Invocation& invocation, const std::string& given,
                                 std::string_view usual) {
  if (!invocation.options().json) return given.empty() ? std::string(usual) : given;
  if (given.empty() || given == "json") return std::string("json");
  return Error(Code::kBadInput, "--json and --format {} ask for different things", given)
      .Hint("leave out one of them");
}

}  // namespace tidegate::cli
