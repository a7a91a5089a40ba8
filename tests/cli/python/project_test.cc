#include "cli/python/python_world.h"
#include "workflow/recipe.h"

namespace tidegate::test {
namespace {

constexpr std::string_view kPyproject = R"([project]
name = "mine"
version = "0.1"
dependencies = ["base"]  # Kept.
optional-dependencies.plot = ["chart"]
scripts.mine = "mine:main"

[dependency-groups]
dev = ["checker"]
docs = ["writer"]

[build-system]
requires = ["never-needed"]
build-backend = "hatchling.build"
)";

void PublishAll(PythonWorld& world) {
  for (const char* name : {"base", "checker", "writer", "shared"}) world.Publish({name});
  world.Publish({"chart", "1.0", {"shared"}});
}

TEST_CASE("SelectsGroupsAndExtrasAlikeWithAndWithoutPylock") {
  PythonWorld world;
  PublishAll(world);
  world.Write("pyproject.toml", kPyproject);
  for (int pass = 0; pass < 2; ++pass) {
    CHECK(world.PackagesOf(world.Build()) == "base==1.0 checker==1.0");
    CHECK(world.PackagesOf(world.Build({"--omit", "dev", "--extra", "plot"})) ==
          "base==1.0 chart==1.0 shared==1.0");
    CHECK(world.PackagesOf(world.Build({"--group", "docs"})) ==
          "base==1.0 checker==1.0 writer==1.0");
    REQUIRE(world.Run({"lock"}).status == 0);
  }
  CHECK(world.Run({"build", "--group", "nope"}).status == 2);
  CHECK(Exists(world.SitePackages(world.Build()) / "../../../bin/mine"));
  CHECK(world.Requests("mine") + world.Requests("never-needed") == 0);
  CHECK(world.Run({"why", "base"}).out == "base@1.0\n  the project needs base\n");
}

TEST_CASE("PylockKeepsItsPinsUntilTheyAreUpdated") {
  PythonWorld world;
  world.Publish({"base", "1.0"});
  world.Write("requirements.txt", "base\n");
  CHECK_CONTAINS(world.Run({"build"}).err, "requirements.txt has no hashes and no lockfile");
  CHECK(world.Run({"lock", "--check"}).status == 2);
  CHECK(world.Run({"lock"}).out == "Wrote pylock.toml\n");
  const std::string first = Slurp(world.project() / "pylock.toml");

  world.Publish({"base", "2.0"});
  world.SetPolicy("network.metadata_max_age_hours", "0");
  CHECK(world.Run({"lock"}).out == "Up to date\n");
  CHECK(Slurp(world.project() / "pylock.toml") == first);
  CHECK(world.PackagesOf(world.Build()) == "base==1.0");
  REQUIRE(world.Run({"lock", "--update", "pypi:Base"}).status == 0);
  CHECK(world.PackagesOf(world.Build()) == "base==2.0");

  world.Write("requirements.txt", "base<2\n");
  const ProcessOutput stale = world.Run({"build"});
  CHECK(stale.status == 2);
  CHECK_CONTAINS(stale.err, "the project needs base<2, but pylock.toml pins 2.0");
}

TEST_CASE("AddEditsPyprojectAndPylockOrNeither") {
  PythonWorld world;
  PublishAll(world);
  world.Publish({"extra-one", "3.1"});
  world.Write("pyproject.toml", kPyproject);
  CHECK(world.Run({"add", "pypi:extra-one", "pypi:absent"}).status == 1);
  CHECK(Slurp(world.project() / "pyproject.toml") == kPyproject);
  CHECK_FALSE(Exists(world.project() / "pylock.toml"));

  REQUIRE(world.Run({"add", "--group", "docs", "pypi:extra-one"}).status == 0);
  CHECK(Slurp(world.project() / "pyproject.toml") ==
        ReplaceAll(kPyproject, R"("writer")", R"("writer", "extra-one>=3.1")"));
  CHECK(world.Run({"lock", "--check"}).status == 0);
}

TEST_CASE("AddStartsAPythonProjectInAnEmptyFolder") {
  PythonWorld world;
  world.Publish({"base"});
  REQUIRE(world.Run({"add", "pypi:base"}).status == 0);
  CHECK(world.PackagesOf(world.Build()) == "base==1.0");
  CHECK_FALSE(Exists(world.project() / "package.json"));
}

TEST_CASE("HoldsWheelsToTheHashesOfARequirementsFile") {
  PythonWorld world;
  const std::string hash = world.Publish({"base", "1.0"});
  world.Publish({"base", "2.0"});
  world.Write("requirements.txt", fmt::format("base==1.0 --hash=sha256:{} --hash=sha256:{}\n",
                                              std::string(64, 'a'), hash));
  CHECK(world.PackagesOf(world.Build()) == "base==1.0");
  world.Write("requirements.txt", fmt::format("base==2.0 --hash=sha256:{}\n", hash));
  CHECK(world.Ask({"build"}).RulesOf("base") == "integrity:deny");
  CHECK(world.Requests("base-2.0") == 0);
}

TEST_CASE("LockDoesNotAdoptAReplacedFile") {
  PythonWorld world;
  world.SetPolicy("network.metadata_max_age_hours", "0");
  world.Publish({"base"});
  world.Write("requirements.txt", "base\n");
  REQUIRE(world.Run({"lock"}).status == 0);
  world.Publish({.name = "base", .files = {{"base.py", "changed"}}});
  CHECK(world.Ask({"lock"}).RulesOf("base") == "integrity:deny");
  CHECK(world.Ask({"build"}).RulesOf("base") == "integrity:deny");
}

TEST_CASE("LockAndRecipeKeepTheRightHashOnAnIndexThatListsNone") {
  PythonWorld world;
  const std::string hash = world.Publish({"base"});
  world.registry().server().Handle("/simple/base/", [](const Request&) {
    return Response{.body = "<a href=/files/base-1.0-py3-none-any.whl data-upload-time=2020-01-01>",
                    .headers = {{"Content-Type", "text/html"}}};
  });
  world.Write("requirements.txt", "base\n");
  world.Write("pylock.toml", fmt::format(R"(lock-version = "1.0"
[[packages]]
name = "base"
version = "1.0"
wheels = [
  {{ name = "base-1.0-cp313-cp313-win_amd64.whl", hashes.sha256 = "{}" }},
  {{ name = "base-1.0-py3-none-any.whl", hashes.sha256 = "{}" }},
]
)",
                                         std::string(64, '0'), hash));
  const Digest image = Must(Digest::Parse(world.Build()));
  const Recipe recipe = Must(Recipe::Load(Must(Store::Open(world.home())), image));
  CHECK_CONTAINS(recipe.files.at("pylock.toml"), hash);
  REQUIRE(world.Run({"lock"}).status == 0);
  CHECK_CONTAINS(Slurp(world.project() / "pylock.toml"), hash);
}

TEST_CASE("APlantedPackageInAPythonLockfileVouchesForNothing") {
  PythonWorld world;
  world.Publish({"six"});
  world.Publish({"requests", "1.0", {"qzx-rare-helper"}});
  world.Publish({"qzx-rare-helper"});
  world.Write("requirements.txt", "six\nrequests\n");
  REQUIRE(world.Run({"lock"}).status == 0);
  world.EnforceNameRules();
  world.Write("requirements.txt", "six\n");
  CHECK(world.Ask({"vet"}).RulesOf("qzx-rare-helper") == "unfamiliar:review");
  CHECK(world.Ask({"vet", "pypi:qzx-rare-helper"}).status == 3);

  // Once a project really needs the dependant, the home remembers that for every command.
  world.Write("requirements.txt", "six\nrequests\n");
  CHECK(world.Run({"vet"}).status == 0);
  CHECK(world.Ask({"vet", "pypi:qzx-rare-helper"}).status == 0);
}

TEST_CASE("RefusesAnIndexThatPolicyDoesNotApprove") {
  PythonWorld world;
  HttpServer other;
  world.Publish({"base"});
  world.Write("requirements.txt", fmt::format("--extra-index-url {}simple\nbase\n", other.url()));
  const ProcessOutput output = world.Run({"build"});
  CHECK(output.status == 1);
  CHECK_CONTAINS(output.err, "another index");
  CHECK(other.requests().empty());
  world.Write("requirements.txt", fmt::format("-i {}simple\nbase\n", world.registry().url()));
  CHECK(world.Run({"build"}).status == 0);
}

TEST_CASE("AProjectForAnotherPythonIsToldBeforeAnyDownload") {
  PythonWorld world;
  world.Write("package.json", R"({"dependencies": {"left": "*"}})");
  world.Write("pyproject.toml",
              "[project]\nname = 'old'\nrequires-python = '<3.12'\ndependencies = ['base']\n");
  const ProcessOutput output = world.Run({"build"});
  CHECK(output.status == 2);
  CHECK_CONTAINS(output.err, "the image has Python 3.13");
  CHECK(world.Requests("") == 0);
}

TEST_CASE("VetsThePythonNamesOfAProjectWithNoNetwork") {
  PythonWorld world;
  world.Write("requirements.txt", "requests\nsklearn; sys_platform == 'darwin'\n");
  const Reply reply = world.Ask({"vet", "--names-only"});
  CHECK(reply.RulesOf("sklearn") == "hallucinated:deny");
  CHECK(reply.json["packages"].Items().size() == 2);
  CHECK(world.Requests("") == 0);
}

}  // namespace

}  // namespace tidegate::test
