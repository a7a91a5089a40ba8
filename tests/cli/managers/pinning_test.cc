// Which package manager an image gets, with stand-ins that are never run.

#include "cli/python/python_world.h"
#include "core/digest.h"
#include "core/timestamp.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

NpmPackage StandInPnpm(const std::string& version, const std::string& fields = "") {
  return {"pnpm",
          version,
          R"("bin": {"pnpm": "bin/pnpm.cjs", "tsc": "bin/pnpm.cjs"})" + fields,
          {{"bin/pnpm.cjs", "// " + version}}};
}

struct ManagerWorld : PythonWorld {
  ManagerWorld() {
    Declare("");
    Write("pnpm-lock.yaml", "lockfileVersion: '9.0'\nimporters:\n  .: {}\n");
  }

  void Declare(const std::string& manager) const {
    Write("package.json",
          manager.empty() ? "{}" : fmt::format(R"({{"packageManager": "{}"}})", manager));
  }

  /// All but the runtime's packages.
  std::string ReleasesIn(const std::string& image) const {
    const Reply reply = Ask({"image", "inspect", image});
    std::vector<std::string> releases;
    for (const JsonView package : reply.json["packages"].Items()) {
      if (package["ecosystem"].Text() != "deb")
        releases.push_back(package["name"].Text() + "@" + package["version"].Text());
    }
    return Join(releases, " ");
  }

  Path Tools(const std::string& image, std::size_t layer = 2) const {
    std::filesystem::remove_all(scratch("tools"));
    ExtractErofs(LayerOf(image, layer), scratch("tools"));
    return scratch("tools/opt/tools");
  }

  /// Of a build that must succeed.
  std::string Notes() const {
    const Reply reply = Ask({"build"});
    REQUIRE(reply.status == 0);
    return Join(reply.json["notes"].Strings(), "\n");
  }

  void WriteEmptyPythonLock(const std::string& name) const {
    std::filesystem::remove(project() / "package.json");
    std::filesystem::remove(project() / "pnpm-lock.yaml");
    Write("pyproject.toml", "[project]\nname = 'app'\nversion = '1'\n");
    Write(name,
          name == "uv.lock"
              ? "version = 1\n[[package]]\nname = 'app'\nversion = '1'\nsource = {virtual = '.'}\n"
              : "package = []\n[metadata]\nlock-version = '2.1'\npython-versions = '*'\n");
  }
};

TEST_CASE("AManagerIsPinnedListedAndJudgedAgain") {
  ManagerWorld world;
  world.registry().Publish(StandInPnpm("10.1.0", R"(, "scripts": {"postinstall": "exit 1"})"));
  const std::string image = world.Build();
  CHECK(world.ReleasesIn(image) == "pnpm@10.1.0");
  const Path tools = world.Tools(image);
  CHECK(Slurp(tools / "bin/pnpm") == "// 10.1.0");
  CHECK_FALSE(Exists(tools / "bin/tsc"));
  CHECK(Contains(world.Run({"sbom", image}).out, "pkg:npm/pnpm@10.1.0"));
  CHECK(world.Ask({"diff", ".", image}).json["packages"]["added"].Items().empty());

  world.registry().Publish(StandInPnpm("10.2.0"));
  CHECK(world.Build({"--frozen", "--home", world.scratch("other"), "--policy",
                     world.home() / "policy.toml"}) == image);

  world.SetPolicy("lists.deny", R"(["npm:pnpm@10.1.0"])");
  CHECK(world.Ask({"run", image, "--", "true"}).RulesOf("pnpm") == "denylist:deny");
  CHECK(world.Ask({"audit"}).status != 0);
  CHECK(world.Ask({"build"}).RulesOf("pnpm") == "denylist:deny");
  world.Write("tidegate.toml", "package_manager = false\n");
  CHECK(world.ReleasesIn(world.Build()).empty());
}

TEST_CASE("AManagerIsHeldToTheHashesInPackageJsonAndTheLock") {
  ManagerWorld world;
  const std::string archive = TarballOf(StandInPnpm("10.1.0"));
  world.registry().Publish(StandInPnpm("10.1.0"), archive);
  world.Declare("pnpm@10.1.0+sha512." + Hash::Of(HashAlgorithm::kSha512, "another").Hex());
  const Reply refused = world.Ask({"build"});
  CHECK(refused.json["verdict"].Text() == "deny");
  CHECK(
      Contains(refused.json["error"]["message"].Text(), "pnpm@10.1.0: package.json pins sha512."));

  WriteFile(world.scratch("pnpm.tgz"), archive);
  world.Declare("pnpm@10.1.0+sha224." +
                RunTool("sha224sum", {world.scratch("pnpm.tgz")}).out.substr(0, 56));
  CHECK(world.ReleasesIn(world.Build()) == "pnpm@10.1.0");

  world.Write("tidegate.lock", ReplaceAll(Slurp(world.project() / "tidegate.lock"),
                                          IntegrityOf(archive), IntegrityOf("another")));
  CHECK(world.Ask({"build"}).RulesOf("pnpm") == "integrity:deny");
}

TEST_CASE("AManagerThatCannotBeHadIsNamedAndStopsNoBuild") {
  ManagerWorld world;
  world.Declare("pnpm@10.1.0");
  SECTION("The registry lacks it, and later has it") {
    world.SetPolicy("lists.allow", R"(["npm:pnpm"])");
    CHECK(world.Notes().starts_with("The image lacks pnpm 10.1.0: npm:pnpm@10.1.0 (not-found: "));
    world.registry().Publish(StandInPnpm("10.1.0"));
    CHECK(world.ReleasesIn(world.Build()) == "pnpm@10.1.0");
  }
  SECTION("It waits for review") {
    NpmPackage fresh = StandInPnpm("10.1.0");
    fresh.published = FormatTimestamp(Now());
    world.registry().Publish(fresh);
    CHECK(Contains(world.Notes(), "npm:pnpm@10.1.0 waits for review (too-new: "));
    CHECK(world.Requests(".tgz") == 0);
    world.Write("tidegate.toml", "package_manager = true\n");
    CHECK(world.Ask({"build"}).RulesOf("pnpm") == "too-new:review");
  }
  SECTION("The operator denies it") {
    world.registry().Publish(StandInPnpm("10.1.0"));
    world.SetPolicy("lists.deny", R"(["npm:pnpm"])");
    CHECK(Contains(world.Notes(), "npm:pnpm@10.1.0 is denied (denylist: "));
    CHECK(world.ReleasesIn(world.Build()).empty());
    CHECK(world.Requests("pnpm") == 0);
  }
  SECTION("It needs another Node") {
    world.registry().Publish(StandInPnpm("10.0.0"));
    world.registry().Publish(StandInPnpm("10.1.0", R"(, "engines": {"node": ">=99"})"));
    CHECK(
        Contains(world.Notes(),
                 "The image has pnpm@10.0.0 in place of pnpm 10.1.0: pnpm@10.1.0 needs Node >=99"));
  }
}

TEST_CASE("ALockFromBeforeManagersKeepsItsImage") {
  ManagerWorld world;
  world.registry().Publish(StandInPnpm("10.1.0"));
  world.Write("tidegate.toml", "package_manager = false\n");
  const std::string image = world.Build();
  const std::string lock =
      ReplaceAll(Slurp(world.project() / "tidegate.lock"), "\n[package_managers]\n", "");
  world.Write("tidegate.lock", lock);
  world.Write("tidegate.toml", "");
  CHECK(Contains(world.Notes(), "The image lacks pnpm: tidegate.lock does not pin it."));
  CHECK(Contains(world.Run({"build"}).err, "Nothing has changed"));
  CHECK(world.Build({"--frozen"}) == image);
  CHECK(Slurp(world.project() / "tidegate.lock") == lock);
  CHECK(world.Requests("pnpm") == 0);

  SECTION("Until it is renewed") {
    CHECK(world.ReleasesIn(world.Build({"--update-runtime"})) == "pnpm@10.1.0");
  }
  SECTION("Until tidegate.toml asks") {
    world.Write("tidegate.toml", "package_manager = true\n");
    CHECK(Contains(world.Run({"build", "--frozen"}).err, "tidegate.lock does not pin pnpm"));
    CHECK(world.ReleasesIn(world.Build()) == "pnpm@10.1.0");
    CHECK(Slurp(world.project() / "tidegate.lock").starts_with(lock));
  }
}

TEST_CASE("ANativeManagerRunsFromItsPlatformsPackage") {
  ManagerWorld world;
  world.EnforceNameRules();
  world.registry().Publish(StandInPnpm("12.0.0", R"(, "optionalDependencies":
      {"@pnpm/exe.linux-x64": "12.0.0", "@pnpm/exe.darwin-arm64": "12.0.0"})"));
  world.registry().Publish({"@pnpm/exe.linux-x64", "12.0.0", "", {{"pnpm", "native"}}});
  world.Declare("pnpm@12.0.0");
  const std::string image = world.Build();
  CHECK(world.ReleasesIn(image) == "@pnpm/exe.linux-x64@12.0.0 pnpm@12.0.0");
  CHECK(Slurp(world.Tools(image) / "bin/pnpm") == "native");
  CHECK(world.Run({"audit"}).status == 0);
}

TEST_CASE("AnotherNpmComesInOnlyIfTheProjectNamesOne") {
  ManagerWorld world;
  std::filesystem::remove(world.project() / "pnpm-lock.yaml");
  world.registry().Publish(
      {"npm",
       "10.9.0",
       R"("bin": {"npm": "cli.js", "npx": "cli.js"})",
       {{"cli.js", ""},
        {"node_modules/abbrev/package.json", R"({"name": "abbrev", "version": "2.0.0"})"}}});
  CHECK(world.ReleasesIn(world.Build()).empty());
  CHECK_FALSE(Contains(Slurp(world.project() / "tidegate.lock"), "package_managers"));
  world.Declare("npm@10.9.0");
  const std::string image = world.Build({"--update-runtime"});
  CHECK(world.ReleasesIn(image) == "abbrev@2.0.0 npm@10.9.0");
  CHECK(Exists(world.Tools(image) / "bin/npx"));
}

TEST_CASE("PoetryHasAnEnvironmentOfItsOwn") {
  ManagerWorld world;
  world.WriteEmptyPythonLock("poetry.lock");
  world.Publish({"cleo", "1.0"});
  world.Publish({.name = "poetry",
                 .version = "2.1.0",
                 .requirements = {"cleo"},
                 .entry_points = "[console_scripts]\npoetry = poetry:main\n"});
  const std::string image = world.Build();
  CHECK(world.ReleasesIn(image) == "cleo@1.0 poetry@2.1.0");
  CHECK_FALSE(Exists(world.SitePackages(image) / "cleo.py"));
  const Path tools = world.Tools(image);
  CHECK(Exists(tools / "poetry/lib/python3.13/site-packages/cleo.py"));
  CHECK(Slurp(tools / "bin/poetry").starts_with("#!/opt/tools/poetry/bin/python -I\nimport sys\n"));

  world.Publish({"cleo", "2.0"});
  const std::vector<std::string> elsewhere = {"--home", world.scratch("other"), "--policy",
                                              world.home() / "policy.toml"};
  CHECK(world.Build(elsewhere) == image);
  world.SetPolicy("lists.deny", R"(["pypi:cleo==1.0"])");
  CHECK(world.Ask({"build"}).RulesOf("cleo") == "denylist:deny");
}

TEST_CASE("AManagerGoesRoundADependencyThatWaitsForReview") {
  ManagerWorld world;
  world.EnforceNameRules();
  world.WriteEmptyPythonLock("poetry.lock");
  world.Publish({"requests2"});
  world.Publish({"cleo", "1.0"});
  world.Publish({"cleo", "2.0", {"requests2"}});
  world.Publish({.name = "poetry",
                 .version = "2.1.0",
                 .requirements = {"cleo"},
                 .entry_points = "[console_scripts]\npoetry = poetry:main\n"});
  CHECK(world.ReleasesIn(world.Build()) == "cleo@1.0 poetry@2.1.0");
}

TEST_CASE("UvComesInTheVersionThatTheProjectRequires") {
  ManagerWorld world;
  world.WriteEmptyPythonLock("uv.lock");
  for (const std::string version : {"0.8.0", "0.9.0"}) {
    world.Publish({.name = "uv",
                   .version = version,
                   .files = {{"uv-" + version + ".data/scripts/uv", version}}});
  }
  CHECK(Slurp(world.Tools(world.Build()) / "bin/uv") == "0.9.0");
  world.Write("pyproject.toml",
              "[project]\nname = 'app'\nversion = '1'\n[tool.uv]\nrequired-version = '<0.9'\n");
  CHECK(Slurp(world.Tools(world.Build()) / "bin/uv") == "0.8.0");
}

}  // namespace
}  // namespace tidegate::test
