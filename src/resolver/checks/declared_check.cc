#include "resolver/checks/declared_check.h"

#include <algorithm>

#include "core/text.h"
#include "core/timestamp.h"

namespace tidegate {

std::vector<DeclaredCheck> ReadDeclaredChecks(SettingsReader& root) {
  std::vector<SettingsReader> tables = root.Tables("check");
  std::vector<DeclaredCheck> checks;
  if (tables.size() > kMostDeclaredChecks) {
    root.Reject("check", fmt::format("may be given at most {} times", kMostDeclaredChecks));
    return checks;
  }
  for (SettingsReader& table : tables) {
    DeclaredCheck check;
    table.Read("name", check.name);
    table.Read("command", check.command);
    table.Read("timeout_seconds", check.timeout_seconds, 1, kSecondsPerDay);
    if (check.name.empty() || !IsAlphanumericOr(check.name, " ._-")) {
      table.Reject("name", "must be given, in letters, digits, spaces and . _ -");
    } else if (std::ranges::count(checks, check.name, &DeclaredCheck::name) > 0) {
      table.Reject("name", fmt::format("another check is already named '{}'", check.name));
    }
    if (check.command.empty() || check.command.front().empty()) {
      table.Reject("command", R"(must be a program and its arguments, like ["node", "--version"])");
    }
    checks.push_back(std::move(check));
  }
  return checks;
}

Json ToJson(const std::vector<DeclaredCheck>& checks) {
  Json list = Json::Array();
  for (const DeclaredCheck& check : checks) {
    list.Push(Json::Object({{"name", check.name},
                            {"command", check.command},
                            {"timeout_seconds", check.timeout_seconds}}));
  }
  return list;
}

}  // namespace tidegate
