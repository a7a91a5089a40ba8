#include "runtime/load/module_choice.h"

#include "core/text.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

ReleaseCode CodeWith(const std::map<std::string, std::string>& files) {
  ReleaseCode code{.entries = {"index.js"}};
  for (const auto& [path, text] : files) code.modules[path] = {path, Content(text)};
  return code;
}

std::string NamesOf(const std::vector<ModuleToLoad>& modules) {
  std::vector<std::string> names;
  names.reserve(modules.size());
  for (const ModuleToLoad& module : modules) names.push_back(module.name);
  return Join(names, " ");
}

TEST_CASE("SuspiciousThenNewThenChangedModulesAreChosenButNoTests") {
  const ReleaseCode before = CodeWith({{"changed.js", "a"}, {"same.js", "a"}, {"odd.js", "a"}});
  const ReleaseCode now = CodeWith({{"index.js", "a"},
                                    {"changed.js", "b"},
                                    {"new.js", "longer"},
                                    {"odd.js", "b"},
                                    {"same.js", "a"},
                                    {"a.test.js", "a"},
                                    {"examples/a.js", "a"}});
  const CodeConcern concern{.places = {{"examples/a.js"}, {"src/odd.js"}, {"absent.js"}}};
  CHECK(NamesOf(Must(ChooseModules(now, &before, {concern}))) ==
        "index.js odd.js new.js changed.js");
}

TEST_CASE("ManyChangedModulesDoNotCrowdOutASuspiciousOne") {
  std::map<std::string, std::string> files = {{"z.js", std::string(1 << 20, ' ')}};
  for (int number = 0; number < 500; ++number) files[fmt::format("m{}.js", number)] = "a";
  const std::vector<ModuleToLoad> chosen =
      Must(ChooseModules(CodeWith(files), nullptr, {{.places = {{"z.js"}}}}));
  CHECK(chosen.size() == 18);
  CHECK(chosen.at(1) == ModuleToLoad{"z.js", ModuleToLoad::Role::kOther});
}

}  // namespace

}  // namespace tidegate::test
