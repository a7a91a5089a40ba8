#include "ecosystems/npm/scripts.h"

#include <algorithm>

#include "core/text.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

Result<std::vector<TaskStep>> StepsWithConfig(std::string_view config) {
  npm::PackageDescription package;
  package.scripts = {{"install", "true"}};
  package.manifest_json = fmt::format(R"({{"config": {}}})", config);
  return npm::ScriptSteps("node_modules/a", package, {}, {});
}

TEST_CASE("AScriptGetsItsPackagesConfigAsVariables") {
  const std::vector<TaskStep> steps =
      Must(StepsWithConfig(R"({"port": 80, "quiet": false, "hosts": [{"name": "a"}]})"));
  for (const char* variable : {"npm_package_config_port=80",
                               "npm_package_config_quiet=", "npm_package_config_hosts_0_name=a"}) {
    CHECK(std::ranges::count(steps.at(0).environment, variable) == 1);
  }
}

TEST_CASE("AConfigWhoseVariablesWouldFillMemoryIsRefused") {
  for (const char* item : {"1", "[]"}) {
    const std::string config = fmt::format(R"({{"{}": [{}]}})", std::string(10'000, 'k'),
                                           Join(std::vector(10'000, item), ","));
    CHECK_CONTAINS(MustFail(StepsWithConfig(config)).message(), "of variables");
  }
}

}  // namespace
}  // namespace tidegate::test
