#include "core/text.h"
#include "support/catch.h"
#include "support/served_world.h"
#include "workflow/project.h"

namespace tidegate::test {
namespace {

TEST_CASE("AServerJudgesUnselectedRequirementsWithoutSeeingSetupPysCode") {
  ServedWorld world;
  const std::string token = world.Token("agent");
  world.Start();
  WriteFile(world.project() / "requirements.txt", "");
  WriteFile(world.project() / "needs.txt", "sklearn\n");
  for (const auto& [name, text] : std::multimap<std::string, std::string>{
           {"setup.cfg", "[options]\ninstall_requires = file: needs.txt\n"},
           {"requirements-dev.txt", "sklearn\n"},
           {"setup.cfg", "[options]\ninstall_requires =\n  sklearn\n[upload]\npassword = hush\n"},
           {"setup.py", "KEY = 'hush'\nsetup(install_requires=['sklearn>=1'])\n"}}) {
    INFO(name);
    WriteFile(world.project() / name, text);
    Command command = world.CommandFor({"vet"});
    command.environment.push_back("TIDEGATE_SERVER=" + world.url());
    command.environment.push_back("TIDEGATE_TOKEN=" + token);
    const ProcessOutput output = Must(RunProcess(command));
    CHECK(output.status == 1);
    CHECK_CONTAINS(output.out, "sklearn");
    const auto sent =
        Must(CollectProjectFiles(Must(ProjectLocation::Of(world.project())), {}, true));
    CHECK_FALSE(Contains(sent.at(name), "hush"));
    std::filesystem::remove(world.project() / name);
  }
}

}  // namespace
}  // namespace tidegate::test
