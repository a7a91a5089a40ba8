#include "cli/python/python_world.h"

namespace tidegate::test {
namespace {

constexpr std::string_view kPlainProject =
    "[project]\nname = 'mine'\nversion = '1'\ndependencies = ['base']\n";

TEST_CASE("VetFindsADeniedPackageWhereverAPythonProjectAsksForIt") {
  const std::string project(kPlainProject);
  const std::vector<std::pair<std::string, std::string>> places = {
      {"pyproject.toml", project + "[build-system]\nrequires = ['sklearn>=1']\n"},
      {"pyproject.toml", project + "optional-dependencies.plot = ['sklearn']\n"},
      {"pyproject.toml", project + "[dependency-groups]\ndocs = ['sklearn; os_name==\"nt\"']\n"},
      {"requirements.txt", "sklearn\n"},
      {"requirements-dev.txt", "\xEF\xBB\xBF-e .\r\nsklearn==1.0\r\n"},
      {"requirements/test.in", "-r missing.txt\nsklearn\n"},
      {"Pipfile", "[dev-packages]\nsklearn = '*'\n"},
      {"setup.py", "setup(name='mine',  # it's\n install_requires=['base',\n \"sklearn>=1\"])\n"},
      {"setup.py", "TEST_DEPS = base + ('sklearn',)\nsetup(extras_require={'t': TEST_DEPS})\n"},
      {"setup.py", "setup(**{'extras_require': {'a': [], 'b': ['sklearn']}})\n"},
      {"setup.py", "setup(install_requires\t= 'sklearn>=1')\n"},
      {"setup.py", "setup(setup_requires='''\r\n  base\r\n  sklearn\r\n'''.split())\n"},
      {"setup.py", "setup(extras_require={'a': 'base\\nsklearn'})\n"},
      {"doc/requirements.txt", "sklearn\n"},
      {"setup.cfg", "[options]\ninstall_requires = base; sklearn\n"},
      {"setup.cfg", "[options]\n  zip_safe = no\n  setup_requires =\n    sklearn\n"},
      {"setup.cfg", "[options.extras_require] # ours\r\nplot = sklearn\r\n"},
      {"setup.cfg", "[options]\ninstall_requires = file: missing.txt, needs.list\n"},
      {"setup.cfg", "[options]\ninstall_requires =\n  base\n  sklearn  # why\n"}};
  PythonWorld world;
  world.Publish({"base"});
  world.Write("needs.list", "sklearn\n");
  for (const auto& [name, text] : places) {
    INFO(name << ": " << text);
    world.Write("pyproject.toml", project);
    world.Write(name, text);
    CHECK(world.Ask({"vet"}).RulesOf("sklearn") == "hallucinated:deny");
    CHECK(world.Ask({"vet", "--names-only"}).status == 1);
    std::filesystem::remove(world.project() / name);
  }
  CHECK(world.Requests("sklearn") == 0);
}

TEST_CASE("VetPassesAnHonestProjectAndNamesWhatItLeftOut") {
  PythonWorld world;
  world.EnforceNameRules();
  world.Publish({"six"});
  world.Write("pyproject.toml",
              "[project]\nname = 'mine'\nversion = '1'\ndependencies = ['six']\n"
              "optional-dependencies.plot = ['qzx-rare-chart']\n"
              "[build-system]\nrequires = ['hatchling']\n");
  world.Write("requirements-dev.txt", "pytest\n");
  world.Write("setup.py",
              "setup(keywords=['sklearn'], extras_require={'sklearn': read('sklearn')})");
  const ProcessOutput output = world.Run({"vet"});
  CHECK(output.status == 0);
  CHECK_CONTAINS(output.out, "the extra plot; requirements-dev.txt; the build requirements in");
  CHECK_CONTAINS(output.out, "Not judged: what setup.py computes");

  world.Write("requirements-dev.txt", "sklearn\n");
  const Reply chosen = world.Ask({"vet", "--omit", "dev"});
  CHECK(chosen.status == 0);
  CHECK(chosen.RulesOf("sklearn") == "hallucinated:warn");
}

TEST_CASE("VetTakesNeitherAProjectsOwnNameNorAFilesForAPackage") {
  PythonWorld world;
  world.SetPolicy("lists.deny", R"(["pypi:ours", "pypi:requirements-txt"])");
  world.Publish({"base"});
  world.Write("requirements.txt", "base\n");
  world.Write("setup.py",
              "REQUIREMENT_FILES = ['requirements.txt']\n"
              "setup(name='Ours', extras_require={'all': ['ours[plot]']})\n");
  CHECK(world.Run({"vet"}).status == 0);
  world.Write("setup.py", "setup()\n");
  world.Write("setup.cfg", "[metadata]\nname = ours\n[options.extras_require]\nall = ours[plot]\n");
  CHECK(world.Run({"vet"}).status == 0);
  world.Write("setup.cfg", "[metadata]\nname = mine\n[options.extras_require]\nall = ours[plot]\n");
  CHECK(world.Ask({"vet"}).RulesOf("ours") == "denylist:deny");
}

TEST_CASE("VetNamesAnotherIndexInARequirementsFileThatIsNotSelected") {
  PythonWorld world;
  world.Publish({"base"});
  world.Write("requirements.txt", "base\n");
  world.Write("requirements-dev.txt", "--extra-index-url https://other.example/simple\npytest\n");
  CHECK_CONTAINS(world.Run({"vet"}).out, "Not judged: the URLs in requirements-dev.txt");
}

TEST_CASE("BuildAndVetSayThatAProjectsScriptsAreNotRun") {
  World world;
  world.registry().Publish({"left"});
  const auto with_script = [&](std::string_view script) {
    WriteFile(world.project() / "package.json",
              fmt::format(R"({{"dependencies": {{"left": "*"}}, "scripts": {{{}}}}})", script));
  };
  with_script(R"("postinstall": "patch-package")");
  REQUIRE(world.Run({"lock"}).status == 0);
  CHECK_FALSE(Contains(world.Run({"build"}).err, "scripts"));
  with_script(R"("postinstall": "prisma generate")");
  for (const char* command : {"build", "build", "vet"})
    CHECK_CONTAINS(world.Ask({command}).text, "`postinstall` of package.json");
  with_script(R"("prepare": "husky")");
  CHECK_FALSE(Contains(world.Run({"build"}).err, "scripts"));
}

TEST_CASE("VetAndAuditRefuseAReleaseThatTheRegistryHasRemoved") {
  PythonWorld world;
  world.Depend({{"gone"}, {"kept"}, {"pulled"}});
  world.Publish({"base"});
  world.Write("requirements.txt", "base\n");
  REQUIRE(world.Run({"lock"}).status == 0);
  world.Build();
  CHECK(world.Run({"vet"}).status == 0);
  CHECK(world.Run({"audit"}).status == 0);

  const auto answer = [&](const std::string& path, const Response& response) {
    world.registry().server().Handle(path, [response](const Request&) { return response; });
  };
  answer("/kept", {.status = 403});
  for (const char* command : {"vet", "audit"}) {
    const ProcessOutput output = world.Run({command});
    CHECK(output.status == 0);
    CHECK(Split(output.out, "could not ask whether the registry still has 1 package").size() == 2);
  }
  world.SetPolicy("network.metadata_max_age_hours", "0");
  for (const char* command : {"vet", "audit"}) {
    const ProcessOutput output = world.Run({command});
    CHECK(output.status == 4);
    CHECK_CONTAINS(output.out + output.err, "could not ask whether the registry still has");
  }
  CHECK(world.Run({"audit", "--offline"}).status == 0);
  world.SetPolicy("network.metadata_max_age_hours", "24");

  answer("/gone", {.status = 404});
  answer("/pulled", {.body = R"({"name": "pulled", "dist-tags": {}, "versions": {}})"});
  answer("/simple/base/", {.status = 404});
  for (const char* command : {"vet", "audit", "audit"}) {
    const Reply reply = world.Ask({command});
    for (const char* name : {"gone", "pulled", "base"}) {
      INFO(command << " " << name);
      CHECK(reply.RulesOf(name) == "not-found:deny");
    }
  }
  CHECK_CONTAINS(world.Run({"audit", "--offline"}).out, "no registry was asked");
}

}  // namespace
}  // namespace tidegate::test
