#include <array>

#include "runtime/conda/channel_world.h"
#include "support/catch.h"
#include "support/pypi_index.h"

namespace tidegate::test {
namespace {

std::string PyprojectAsking(std::string_view range) {
  return fmt::format("[project]\nname = 'app'\nversion = '1'\nrequires-python = '{}'\n", range);
}

std::string NotesOf(const Reply& reply) {
  return Join(reply.json["notes"].Strings(), "\n");
}

TEST_CASE("NodeIsChosenByTheProjectsFiles") {
  const std::vector<std::array<std::string, 3>> cases = {
      {"package.json", "{}", "20.19.2 from Debian"},
      {"package.json", R"({"engines": {"node": ">=18"}})", "20.19.2 from Debian"},
      {"package.json", R"({"engines": {"node": ">=22"}})", "22.22.3 from conda-forge"},
      {"package.json", R"({"engines": {"node": "^18 || >=24"}})", "24.16.0 from conda-forge"},
      {"package.json", R"({"engines": {"node": "23.1.0"}})", "23.1.0 from conda-forge"},
      {".nvmrc", "\xEF\xBB\xBF# ours\r\nv22.11.0\r\n", "22.11.0 from conda-forge"},
      {".nvmrc",
       std::string("\xFF\xFE"
                   "2\0"
                   "4\0\n\0",
                   8),
       "24.16.0 from conda-forge"},
      {".nvmrc", "22.12.0", "22.22.3 from conda-forge"},
      {".nvmrc", "lts/Krypton\n", "24.16.0 from conda-forge"},
      {".nvmrc", "system\n", "20.19.2 from Debian"},
      {".node-version", "20\n", "20.20.2 from conda-forge"},
      {".tool-versions", "ruby 3.3.0\nnodejs 18.20.5 # ours\n", "18.20.5 from conda-forge"},
      {"tidegate.toml", "runtime.node = '24'", "24.16.0 from conda-forge"}};
  const ChannelWorld world;
  for (const auto& [file, text, chosen] : cases) {
    INFO(file << ": " << text);
    world.Write("package.json", "{}");
    world.Write(file, text);
    CHECK(world.Chosen("node") == chosen);
    CHECK(world.Chosen("node", {"--node", "22"}) == "22.22.3 from conda-forge");
    std::filesystem::remove(world.project() / file);
  }
}

TEST_CASE("PythonIsChosenByTheProjectsFiles") {
  const ChannelWorld world;
  const auto chosen_for = [&](std::string_view range) {
    world.Write("pyproject.toml", PyprojectAsking(range));
    return world.Chosen("python");
  };
  CHECK(chosen_for(">=3.9") == "3.13.5 from Debian");
  CHECK(world.channel.CountRequests() == 0);
  CHECK(chosen_for(">=3.14") == "3.14.8 from conda-forge");
  CHECK(chosen_for(">=3.9,<3.13") == "3.12.15 from conda-forge");
  CHECK(chosen_for("==3.11.4") == "3.11.4 from conda-forge");
  CHECK_CONTAINS(chosen_for("<3"), "no version suits");

  world.Write(".tool-versions", "python 3.12.1\n");
  CHECK(chosen_for(">=3.9") == "3.12.15 from conda-forge");
  world.Write(".python-version", "cpython@3.11\n");
  CHECK(chosen_for(">=3.9") == "3.11.17 from conda-forge");
  CHECK(world.Chosen("python", {"--python", "3.14"}) == "3.14.8 from conda-forge");
  world.Write("pyproject.toml", PyprojectAsking("<3.14"));
  CHECK_CONTAINS(world.Chosen("python", {"--python", "3.14"}),
                 "pyproject.toml asks for Python <3.14, but the image has Python 3.14.8");
}

TEST_CASE("WithNothingAskedTheImageGetsANodeThatItsPackagesAccept") {
  ChannelWorld world;
  world.Depend({{.name = "deploy", .fields = R"("engines": {"node": ">=22"})"}});
  std::filesystem::remove(world.project() / "package-lock.json");
  SECTION("resolved just now") {}
  SECTION("by a package-lock.json") {
    REQUIRE(world.Run({"lock"}).status == 0);
  }
  SECTION("by a lockfile that records no engines") {
    world.Write(
        "yarn.lock",
        fmt::format("# yarn lockfile v1\n\ndeploy@*:\n  version \"1.0.0\"\n  integrity {}\n",
                    IntegrityOf(TarballOf(
                        {.name = "deploy", .fields = R"("engines": {"node": ">=22"})"}))));
  }
  CHECK_CONTAINS(world.Run({"build"}).err,
                 "Node 22.22.3 from conda-forge: deploy@1.0.0 asks for Node >=22.");
  std::filesystem::remove(world.project() / "tidegate.lock");
  CHECK_CONTAINS(
      NotesOf(world.Ask({"build", "--node", "20"})),
      "Warning: deploy@1.0.0 asks for Node >=22, but the image has Node 20.20.2; ask for "
      "another, as with --node 22.");
}

TEST_CASE("WithNothingAskedTheImageGetsAPythonThatItsPinsHaveWheelsFor") {
  ChannelWorld world;
  PypiIndex index(world.registry().server());
  PythonPackage package{.name = "fibre", .files = {{"fibre.py", ""}}};
  index.Upload(package, {.is_source = true});
  for (const char* tag : {"cp311-cp311-manylinux2014_x86_64", "cp312-cp312-manylinux2014_x86_64"}) {
    package.tag = tag;
    index.Upload(package);
  }
  world.Write("requirements.txt", "fibre==1.0\n");

  const Reply vetted = world.Ask({"vet"});
  CHECK(vetted.status == 0);
  CHECK(vetted.json["runtimes"]["python"]["version"].Text() == "3.12");
  CHECK(world.channel.CountRequests() == 0);
  CHECK_CONTAINS(world.Run({"build"}).err,
                 "Python 3.12.15 from conda-forge: fibre 1.0 has no wheel for Python 3.13.");
  CHECK(world.Chosen("python", {"pypi:fibre==1.0"}) == "3.12.15 from conda-forge");

  // Compiling fibre may work; installing this on 3.12 cannot.
  index.Upload({.name = "modern", .tag = "cp313-cp313-manylinux2014_x86_64"});
  world.Write("requirements.txt", "fibre==1.0\nmodern==1.0\n");
  std::filesystem::remove(world.project() / "tidegate.lock");
  CHECK_FALSE(Contains(world.Ask({"vet"}).text, "conda-forge"));
}

TEST_CASE("LockWithUpdateMovesAProjectToAnotherPython") {
  ChannelWorld world;
  PypiIndex index(world.registry().server());
  index.Upload({.name = "fibre"});
  world.Write("requirements.txt", "fibre\n");
  REQUIRE(world.Run({"lock"}).status == 0);
  REQUIRE(world.Run({"lock", "--python", "3.12", "--update"}).status == 0);
  CHECK(world.Chosen("python") == "3.12.15 from conda-forge");
}

TEST_CASE("AsdfsFileDoesNotMoveAPythonThatIsLocked") {
  const ChannelWorld world;
  world.Write("requirements.txt", "");
  const std::string image = world.Build();
  world.Write(".tool-versions", "python 3.12.1\n");
  CHECK_CONTAINS(world.Run({"build"}).err, ".tool-versions: a Python that the image does not have");
  CHECK(world.Build() == image);
}

TEST_CASE("VetJudgesAProjectForThePythonThatItAsksFor") {
  ChannelWorld world;
  world.SetPolicy("conda.enabled", "false");
  PypiIndex index(world.registry().server());
  index.Upload({.name = "fibre", .tag = "cp311-cp311-manylinux2014_x86_64"});
  world.Write("requirements.txt", "fibre\n");
  CHECK(world.Run({"vet"}).status != 0);
  CHECK(world.Run({"vet", "--python", "3.11", "pypi:fibre"}).status == 0);
  world.Write(".python-version", "3.11\n");
  CHECK(world.Run({"vet"}).status == 0);
}

TEST_CASE("AnExistingLockKeepsItsRuntimeAndItsDigest") {
  ChannelWorld world;
  world.WriteLock({});
  const std::string on_debian = world.Build();
  world.Write(".nvmrc", "22\n");
  const Reply kept = world.Ask({"build"});
  CHECK(kept.json["image"].Text() == on_debian);
  CHECK_CONTAINS(
      NotesOf(kept),
      "Warning: .nvmrc asks for Node 22, but the image has Node 20.19.2; `tidegate build "
      "--update-runtime` chooses again");
  CHECK_CONTAINS(world.Run({"build", "--frozen", "--node", "22"}).err, "does not pin Node 22");

  const std::string on_22 = world.Build({"--update-runtime"});
  CHECK(on_22 != on_debian);
  world.Publish(ChannelWorld::Node("22.30.0"));
  world.SetPolicy("network.metadata_max_age_hours", "0");
  const std::size_t requests = world.channel.CountRequests();
  CHECK(world.Build({"--frozen"}) == on_22);
  CHECK(world.Build({"--node", "22"}) == on_22);
  CHECK(world.channel.CountRequests() == requests);

  ChannelWorld other;
  other.Publish(ChannelWorld::Node("22.30.0"));
  for (const char* file : {"package.json", "package-lock.json", "tidegate.lock"})
    other.Write(file, Slurp(world.project() / file));
  CHECK(other.Build() == on_22);
  CHECK(other.Build({"--update-runtime"}) == on_debian);
  CHECK_FALSE(Contains(Slurp(other.project() / "tidegate.lock"), "interpreters"));
}

TEST_CASE("TheChannelIsTheMachinesOwnUnlessThePolicyNamesOne") {
  const ChannelWorld served;
  World world;
  world.SetPolicy("conda.enabled", "true");
  const Path tools = world.scratch("tools");
  std::filesystem::create_directories(tools);
  std::filesystem::create_symlink(FindProgram("gpgv").value(), tools / "gpgv");
  const auto build = [&](std::string_view nvmrc, std::vector<std::string> arguments = {"build"}) {
    WriteFile(world.project() / "package.json", "{}");
    WriteFile(world.project() / ".nvmrc", nvmrc);
    std::filesystem::remove(world.project() / "tidegate.lock");
    Command command = world.CommandFor(std::move(arguments));
    std::erase_if(command.environment, [](auto& each) { return each.starts_with("PATH="); });
    command.environment.push_back("PATH=" + tools.string());
    return Must(RunProcess(command));
  };
  const std::string line = R"(add the line: channel = "https://your-channel.example/")";
  CHECK_CONTAINS(build("20").err, "Node 20.19.2 from Debian: .nvmrc asks for Node 20.");
  CHECK_CONTAINS(build("22").err, line);
  const ProcessOutput refused = build("20", {"build", "--node", "22"});
  CHECK(refused.status != 0);
  CHECK_CONTAINS(refused.err, line);

  WriteFile(tools / "mamba",
            fmt::format("#!/bin/sh\necho '{{\"channels\": [\"{}other/noarch\", \"{}noarch\"]}}'\n",
                        served.channel.url(), served.url_of_channel()));
  std::filesystem::permissions(tools / "mamba", std::filesystem::perms::owner_all);
  CHECK_CONTAINS(build("22").err, "Node 22.22.3 from conda-forge");
  CHECK(served.channel.CountRequests("other") == 0);
}

TEST_CASE("AVersionThatIsNoneOrNotToBeHadIsRefusedWithWhatWouldDo") {
  const ChannelWorld world;
  world.Write("package.json", "{}");
  CHECK_CONTAINS(world.Run({"build", "--node", "latest"}).err, "write it like 20 or 20.19.2");
  for (const char* version : {"2.7", "4", "3.012", "3.99999999999"})
    CHECK_CONTAINS(world.Run({"vet", "--python", version}).err, "is not a version of Python");
  CHECK_CONTAINS(world.Run({"build", "--node", "21"}).err, "ask for 24, 23, 22, 20 or 18");
  CHECK(world.CountImages() == 0);
}

TEST_CASE("TheApiAndMcpTakeAVersionAndAnExtendedImageKeepsIt") {
  ChannelWorld world;
  for (const char* name : {"one", "two"}) world.registry().Publish({.name = name});
  const std::string token = world.Token("agent");
  world.Start();
  const auto node_of = [](const Reply& reply) {
    return reply.json["report"]["runtimes"]["node"]["version"].Text();
  };
  const Reply first = world.Post("/v1/install", R"({"specs": ["npm:one"], "node": "24"})", token);
  CHECK(node_of(first) == "24.16.0");
  const std::string extend =
      fmt::format(R"({{"specs": ["npm:two"], "image": "{}")", first.json["image"].Text());
  CHECK(node_of(world.Post("/v1/install", extend + "}", token)) == "24.16.0");
  CHECK(node_of(world.Post("/v1/install", extend + R"(, "node": "22"})", token)) == "22.22.3");
  CHECK(world.Post("/v1/vet", R"({"specs": ["npm:one"], "node": "new"})", token).status == 400);

  world.Write("package.json", "{}");
  Command remote = world.CommandFor({"--server", world.url(), "build", "--node", "18"});
  remote.environment.push_back("TIDEGATE_TOKEN=" + token);
  CHECK_CONTAINS(Must(RunProcess(remote)).err, "Node 18.20.5");
  CHECK_CONTAINS(
      world
          .Run(
              {"mcp"},
              R"({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}})"
              "\n"
              R"({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "install", )"
              R"("arguments": {"packages": ["npm:one"], "node": "22"}}})"
              "\n")
          .out,
      "node=22.22.3");
}

}  // namespace
}  // namespace tidegate::test
