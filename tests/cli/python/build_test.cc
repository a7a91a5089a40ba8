#include "cli/python/python_world.h"
#include "core/timestamp.h"

namespace tidegate::test {
namespace {

TEST_CASE("BuildsPythonSpecsWithWhatTheyNeedOnTheTarget") {
  PythonWorld world;
  world.Publish({"app",
                 "1.0",
                 {"base>=1", "fast; extra == 'speed'", "winlib; sys_platform == 'win32'",
                  "oldlib; python_version < '3.13'"},
                 {"speed"}});
  world.Publish({"base", "1.0"});
  world.Publish({"base", "2.0"}, {.requires_python = ">=3.14"});
  world.Publish({.name = "base", .version = "3.0", .tag = "cp313-cp313-win_amd64"});
  world.Publish({"fast"}, {.metadata = ""});

  const std::string image = world.Build({"pypi:app[speed]"});
  CHECK(world.PackagesOf(image) == "app==1.0 base==1.0 fast==1.0");
  CHECK(Slurp(world.SitePackages(image) / "base.py") == "VERSION = '1.0'\n");
  CHECK(world.Requests("winlib") + world.Requests("oldlib") == 0);
  CHECK(world.Build({"pypi:app[speed]"}) == image);
  CHECK(world.Requests("fast-1.0") == 1);
}

TEST_CASE("OneImageHoldsBothEcosystems") {
  PythonWorld world;
  world.Depend({{"left"}});
  world.Publish({"right"});
  world.Write("requirements.txt", "right\n");
  const std::string image = world.Build();
  CHECK(Exists(world.Unpack(image) / "node_modules/left/package.json"));
  CHECK(Exists(world.SitePackages(image, 2) / "right.py"));
  CHECK(world.PackagesOf(world.Build({"npm:left", "pypi:right"})) == "right==1.0");
  CHECK(world.PackagesOf(world.Build({"package-lock.json"})).empty());
}

TEST_CASE("TwoEmptyHomesGiveOnePythonImage") {
  PythonWorld world;
  world.Publish({.name = "tool",
                 .requirements = {"base"},
                 .entry_points = "[console_scripts]\ntool = tool:main\n"});
  world.Publish({"base"});
  world.Write("requirements.txt", "tool\n");
  CHECK(world.Build() ==
        world.Build({"--home", world.scratch("other"), "--policy", world.home() / "policy.toml"}));
}

TEST_CASE("ResolvesPythonToTheNewestReleaseThatTheGateAllows") {
  PythonWorld world;
  world.Publish({"p", "1.0"}, {.metadata = ""});
  world.Publish({"p", "2.0"}, {.metadata = "", .uploaded = FormatTimestamp(Now())});
  const Reply reply = world.Ask({"build", "pypi:p"});
  CHECK(reply.RulesOf("p") == "held-back:warn");
  CHECK_CONTAINS(reply.FindingOf("p")["message"].Text(), "wanted 2.0 but chose 1.0");

  CHECK(world.Ask({"build", "pypi:p>=2"}).RulesOf("p") == "too-new:review");
  CHECK(world.Requests("p-2.0") == 0);
}

TEST_CASE("ADeniedPythonDependencyIsNeverRequestedAndIsShownWithItsPath") {
  PythonWorld world;
  world.SetPolicy("lists.deny", R"(["pypi:banned"])");
  world.Publish({"app", "1.0"});
  world.Publish({"app", "2.0", {"banned", "other @ https://files.example/other.whl"}});
  world.Publish({"banned"});
  const Reply reply = world.Ask({"build", "pypi:app", "pypi:absent"});
  CHECK(reply.status == 1);
  CHECK(reply.RulesOf("banned") == "denylist:deny");
  CHECK(reply.RulesOf("other") == "source:deny");
  CHECK(reply.RulesOf("absent") == "not-found:deny");
  CHECK_CONTAINS(world.Run({"vet", "pypi:app"}).out, "pypi:banned (via app@2.0)");
  CHECK(world.Requests("banned") == 0);
}

TEST_CASE("AnUnfamiliarWheelIsFetchedOnlyOnceAnAllowedReleaseVouchesForIt") {
  PythonWorld world;
  world.EnforceNameRules();
  world.Publish({"qzx-rare-helper", "1.0", {"qzx-deeper-helper"}}, {.metadata = ""});
  world.Publish({"qzx-deeper-helper"}, {.metadata = ""});
  world.Publish({"requests", "1.0", {"qzx-rare-helper"}}, {.metadata = ""});
  CHECK(world.Ask({"build", "pypi:qzx-rare-helper"}).RulesOf("qzx-rare-helper") ==
        "unfamiliar:review");
  CHECK(world.Requests(".whl") == 0);
  CHECK(world.PackagesOf(world.Build({"pypi:qzx-rare-helper", "pypi:requests"})) ==
        "qzx-deeper-helper==1.0 qzx-rare-helper==1.0 requests==1.0");
}

TEST_CASE("APythonConflictSaysWhoNeedsWhat") {
  PythonWorld world;
  world.Publish({"a", "1.0", {"shared<2"}});
  world.Publish({"b", "1.0", {"shared>=2"}});
  world.Publish({"shared", "1.0"});
  world.Publish({"shared", "2.0"});
  const ProcessOutput output = world.Run({"build", "pypi:a", "pypi:b"});
  CHECK(output.status == 4);
  CHECK_CONTAINS(output.err, "shared<2");
  CHECK_CONTAINS(output.err, "shared>=2");
  // Vetting asks about each, whether or not they fit together.
  CHECK(world.Run({"vet", "pypi:a", "pypi:b"}).status == 0);
}

TEST_CASE("VettingSpecsThatConflictKeepsWhatASourceBuildFound") {
  PythonWorld world;
  world.SetPolicy("lists.deny", R"(["pypi:banned"])");
  world.Publish({"setuptools", "80.0"});
  world.index.Upload({.name = "pure",
                      .files = {{"pyproject.toml", "[build-system]\nrequires = ['banned']\n"}},
                      .metadata = "Dynamic: Requires-Dist\n"},
                     {.is_source = true});
  world.Publish({"a", "1.0", {"shared<2"}});
  world.Publish({"shared", "1.0"});
  world.Publish({"shared", "2.0"});
  const Reply reply = world.Ask({"vet", "pypi:pure==1.0", "pypi:a", "pypi:shared>=2"});
  CHECK(reply.status == 1);
  CHECK(reply.RulesOf("banned") == "denylist:deny");
}

TEST_CASE("RefusesAWheelThatIsNotWhatTheIndexSays") {
  PythonWorld world;
  world.Publish({"swapped"});
  world.registry().server().Serve("/files/swapped-1.0-py3-none-any.whl",
                                  PythonPackage{"swapped"}.Wheel());
  world.Publish({"liar", "1.0", {"hidden"}}, {.metadata = PythonPackage{"liar"}.Metadata()});
  CHECK(world.Ask({"build", "pypi:swapped"}).RulesOf("swapped") == "integrity:deny");
  CHECK(world.Ask({"build", "pypi:liar"}).RulesOf("liar") == "integrity:deny");
  CHECK(world.CountImages() == 0);
}

TEST_CASE("CodeThatRunsAtStartupNeedsReviewEvenFromACachedLayer") {
  PythonWorld world;
  world.Publish({.name = "hook", .files = {{"hook.pth", "import sys; sys.flag = 1\n"}}});
  world.Publish({.name = "plain", .files = {{"plain.pth", "some/folder\n"}}});
  world.SetPolicy("rules.startup-code", R"("allow")");
  const std::string image = world.Build({"pypi:hook", "pypi:plain"});

  world.SetPolicy("rules.startup-code", R"("review")");
  const Reply reply = world.Ask({"build", "pypi:hook", "pypi:plain"});
  CHECK(reply.RulesOf("hook") == "startup-code:review");
  CHECK(reply.RulesOf("plain").empty());
  CHECK_CONTAINS(reply.FindingOf("hook")["output"].Text(), "sys.flag = 1");
  REQUIRE(world.Run({"review", "approve", "pypi:hook", "--reason", "read it"}).status == 0);
  CHECK(world.Build({"pypi:hook", "pypi:plain"}) == image);
}

TEST_CASE("StricterPolicyOrARevokedApprovalReachesWhatABuildSaw") {
  PythonWorld world;
  world.Publish({.name = "hook", .files = {{"hook.pth", "import sys\n"}}});
  world.SetPolicy("gate.mode", R"("observe")");
  const std::string image = world.Build({"pypi:hook"});
  const auto status_of_use = [&] { return world.Run({"audit"}).status; };

  world.SetPolicy("gate.mode", R"("enforce")");
  CHECK(status_of_use() == 3);
  REQUIRE(world.Run({"review", "approve", "pypi:hook", "--reason", "read it"}).status == 0);
  CHECK(status_of_use() == 0);
  CHECK(world.Build({"pypi:hook"}) == image);
  REQUIRE(world.Run({"review", "revoke", "pypi:hook"}).status == 0);
  CHECK(status_of_use() == 3);
}

TEST_CASE("ReportsWheelsThatDisagreeOnAFile") {
  PythonWorld world;
  world.Publish({.name = "one", .files = {{"cv/core.py", "one"}, {"space/one.py", ""}}});
  world.Publish({.name = "two", .files = {{"cv/core.py", "two"}, {"space/two.py", ""}}});
  const Reply reply = world.Ask({"build", "pypi:one", "pypi:two"});
  CHECK(reply.RulesOf("one") + reply.RulesOf("two") == "file-collision:warn");
  const Path packages = world.SitePackages(reply.json["image"].Text());
  CHECK((Exists(packages / "space/one.py") && Exists(packages / "space/two.py")));
  world.SetPolicy("rules.file-collision", R"("deny")");
  CHECK(world.Run({"audit"}).status == 1);
}

TEST_CASE("ARuntimeLockWithNoPythonServesUntilPythonIsNeeded") {
  PythonWorld world;
  world.Depend({{"left"}});
  world.Build();
  const Path file = world.project() / "tidegate.lock";
  const std::string whole = Slurp(file);
  const auto [before, after] = Cut(whole, R"(  { name = "python3")");
  const std::string without = std::string(before).append(Cut(after, "\n").second);
  WriteFile(file, without);
  CHECK_FALSE(Contains(world.Run({"image", "inspect", world.Build()}).out, "python3"));
  CHECK(Slurp(file) == without);

  world.Write("requirements.txt", "");
  world.Build();
  CHECK(Slurp(file) == whole);
}

TEST_CASE("AStoredPythonImageIsRefusedOnceItsPackageIsDenied") {
  PythonWorld world;
  world.Publish({"p"});
  const std::string image = world.Build({"pypi:p"});
  world.SetPolicy("lists.deny", R"(["pypi:p"])");
  CHECK_CONTAINS(world.Run({"run", image, "--", "true"}).err, "denylist");
}

}  // namespace
}  // namespace tidegate::test
