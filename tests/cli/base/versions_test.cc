#include "cli/base/base_world.h"

namespace tidegate::test {
namespace {

TEST_CASE("ABasesNodeDecidesWhichReleasesAreLocked") {
  BaseWorld world;
  world.registry().Publish({"tool", "1.0.0", R"("engines": {"node": ">=18"})"});
  world.registry().Publish({"tool", "1.1.0", R"("engines": {"node": ">=24"})"});
  world.registry().Publish({"tool", "1.2.0", R"("engines": {"node": ">=26"})"});
  world.Write("package.json", R"({"dependencies": {"tool": "^1"}})");
  CHECK_CONTAINS(world.Ask({"vet"}).text, "1.0.0");

  const Digest pinned = world.StandOn(BaseWorld::Node("24.1.0"));
  CHECK_CONTAINS(world.Ask({"vet"}).text, "1.1.0");
  CHECK_FALSE(Exists(world.project() / "tidegate.lock"));
  REQUIRE(world.Run({"lock"}).status == 0);
  CHECK_CONTAINS(Slurp(world.project() / "package-lock.json"), R"("version": "1.1.0")");
  CHECK_CONTAINS(world.Pins(), pinned.ToString());
  CHECK(world.Run({"lock", "--check"}).status == 0);
  std::filesystem::remove(world.project() / "tidegate.lock");
  CHECK(world.Run({"lock", "--check"}).status == 2);
}

TEST_CASE("ABasesPythonAndLibcDecideMarkersWheelsAndTheEnvironment") {
  BaseWorld world;
  for (const char* tag : {"cp313-cp313-manylinux_2_17_x86_64", "cp311-cp311-manylinux_2_34_x86_64",
                          "cp311-cp311-manylinux_2_28_x86_64", "cp311-cp311-musllinux_1_2_x86_64"})
    world.Publish({.name = "native", .files = {{"native.py", tag}}, .tag = tag});
  world.Publish({"backport"});
  world.Write("requirements.txt", "native\nbackport; python_full_version == '3.11.9'\n");
  const auto wheel_on = [&](const std::vector<Member>& system) {
    world.StandOn(MadeImage().Add(system).Add(PythonFiles("3.11.9")));
    const std::string image = world.Build({"--update-runtime"});
    CHECK(world.PackagesOf(image) == "backport==1.0 native==1.0");
    world.SitePackages(image);
    return Slurp(world.scratch("venv/opt/venv/lib/python3.11/site-packages/native.py"));
  };
  CHECK(wheel_on(SystemFiles()) == "cp311-cp311-manylinux_2_28_x86_64");
  CHECK(wheel_on({{"lib/ld-musl-x86_64.so.1", ""}}) == "cp311-cp311-musllinux_1_2_x86_64");
  CHECK(std::filesystem::read_symlink(world.scratch("venv/opt/venv/bin/python")) ==
        "/usr/local/bin/python3.11");
  CHECK_CONTAINS(Slurp(world.scratch("venv/opt/venv/pyvenv.cfg")), "home = /usr/local/bin\n");
}

TEST_CASE("AnImageListsItsBasesPackagesAndKeepsItsHarmlessVariables") {
  BaseWorld world;
  world.NeedNode();
  MadeImage base = BaseWorld::Node("24.1.0");
  base.environment = {"PATH=.:/app/node_modules/.bin:/usr/local/bin:/bin", "HOME=/root", "TZ=UTC",
                      "NPM_TOKEN=secret", "PIP_INDEX_URL=https://pypi.example/"};
  const Digest pinned = world.StandOn(base);
  const std::string image = world.Build();
  const Reply inspected = world.Ask({"image", "inspect", image});
  std::vector<std::string> packages;
  for (const JsonView package : inspected.json["packages"].Items())
    packages.push_back(package["name"].Text() + "=" + package["version"].Text());
  CHECK(Join(packages, " ") == "libc6=2.28-10 zlib1g=1:1.2.13-1");
  CHECK_CONTAINS(inspected.text, pinned.ToString());
  CHECK_CONTAINS(world.Run({"sbom", image}).out, "pkg:deb/debian/libc6@2.28-10");

  const auto blob = [&](const std::string& digest) {
    return Must(
        JsonDocument::Parse(Slurp(world.home() / "blobs/sha256" / Cut(digest, ":").second)));
  };
  CHECK(Join(blob(blob(image)["config"]["digest"].Text())["config"]["Env"].Strings(), " ") ==
        "PATH=/usr/local/bin:/bin:/app/node_modules/.bin HOME=/home/sandbox LANG=C.UTF-8 TZ=UTC");
}

TEST_CASE("NodeWithNoHeadersIsKnownByItsOwnBytes") {
  BaseWorld world;
  world.NeedNode();
  world.Write(".nvmrc", "24");
  // Astride two of the pieces in which it is read.
  const std::string program = std::string((1 << 20) - 20, 'x') + "/download/release/v22.11.0/node";
  world.StandOn(MadeImage().Add(SystemFiles()).Add({{"bin/node", program, 0755}}));
  CHECK_CONTAINS(world.Run({"build"}).err, "the image has Node 22.11.0");
}

TEST_CASE("AProjectThatItsBaseDoesNotSuitIsToldWhichWould") {
  BaseWorld world;
  world.StandOn(MadeImage().Add(SystemFiles()).Add(PythonFiles("3.11.9")));
  const auto ask_for = [&](std::string_view range, std::vector<std::string> command = {"build"}) {
    world.Write(
        "pyproject.toml",
        fmt::format("[project]\nname = 'app'\nversion = '1'\nrequires-python = '{}'\n", range));
    return world.Run(std::move(command));
  };
  CHECK_CONTAINS(ask_for("==3.12.*").err, R"(take out `base`, or set it to "python:3.12-slim")");
  CHECK_CONTAINS(ask_for("==3.11.4").err, "python:3.11.4-slim");
  CHECK_CONTAINS(ask_for(">=3.9", {"build", "--python", "3.12"}).err, "which the base");
  CHECK(ask_for(">=3.9", {"build", "--python", "3.11"}).status == 0);
}

}  // namespace
}  // namespace tidegate::test
