#include <string>

#include "cli/installs/install_world.h"
#include "core/text.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

std::string ScriptNoteOf(const World& world) {
  const Reply reply = world.Ask({"build"});
  REQUIRE(reply.status == 0);
  for (const std::string& note : reply.json["notes"].Strings()) {
    if (Contains(note, "own scripts")) return note;
  }
  return "";
}

TEST_CASE("TheCommandThatABuildNamesRunsTheProjectsOwnScriptsAsItsManagerDoes") {
  if (!InstallWorld::HasClients()) return;
  const auto manifest = [](std::string_view name, std::string_view events, std::string_view more) {
    std::string scripts = R"("test": "true")";
    for (const std::string_view event : Words(events))
      scripts += fmt::format(R"(, "{0}": "touch {0}.ran")", event);
    return fmt::format(
        R"({{"name": "{}", "version": "1.0.0", "private": true, "scripts": {{{}}}{}}})", name,
        scripts, more);
  };
  for (const std::string client : {"npm", "pnpm", "yarn", "berry", "bun"}) {
    CAPTURE(client);
    InstallWorld world;
    world.Install(client,
                  {{"package.json", manifest("app", "preinstall postinstall prepare",
                                             R"(, "workspaces": ["my lib"])")},
                   {"pnpm-workspace.yaml", "packages: [my lib]"},
                   {"my lib/package.json", manifest("lib", "install postinstall prepare", "")}});
    const auto take_marks = [&] {
      std::string marks;
      for (const auto& [path, kind] : ListTree(world.project())) {
        if (path.ends_with(".ran") && std::filesystem::remove(world.project() / path))
          marks += path + "\n";
      }
      return marks;
    };
    const std::string expected = take_marks();
    CHECK_CONTAINS(expected, "my lib/install.ran");

    const std::string note = ScriptNoteOf(world);
    const std::string command =
        ReplaceAll(Cut(note, "tidegate run . -- ").second, "yarn run", client + " run");
    const ProcessOutput ran = RunTool(
        "sh", {"-c", fmt::format("PATH={}/bin:$PATH; {}", World::Clients().string(), command)},
        world.project(),
        {"HOME=" + world.scratch("client").string(), "YARN_NODE_LINKER=node-modules",
         "YARN_ENABLE_TELEMETRY=0", "DO_NOT_TRACK=1"});
    INFO(note << "\n" << ran.out << ran.err);
    CHECK(ran.status == 0);
    CHECK(take_marks() == expected);
  }
}

TEST_CASE("OwnScriptsAreNamedDependenciesFirstUnlessTheyMakeNothingOrAreForbidden") {
  World world;
  WriteFile(world.project() / "package.json",
            R"({"workspaces": ["*"], "scripts": {"prepare": "is-ci || husky install",
                                                 "preinstall": "npx -y only-allow npm"}})");
  CHECK(ScriptNoteOf(world).empty());
  WriteFile(world.project() / "a/package.json",
            R"({"name": "a", "dependencies": {"b": "*"}, "scripts": {"prepare": "husky && tsc"}})");
  WriteFile(world.project() / "b'$(x)/package.json",
            R"({"name": "b", "version": "1.0.0", "scripts": {"prepare": "tsc"}})");
  CHECK_CONTAINS(
      ScriptNoteOf(world),
      R"(sh -c '(cd "./FOLDER" && npm run prepare) && (cd "./a" && npm run prepare) && npm run test')");
  WriteFile(world.project() / ".npmrc", "ignore-scripts=true");
  CHECK(ScriptNoteOf(world).empty());
}

void WriteAddon(const World& world, std::string_view value) {
  WriteFile(world.project() / "package.json", R"({"name": "app"})");
  WriteFile(world.project() / "binding.gyp",
            "{'targets': [{'target_name': 'answer', 'sources': ['answer.c']}]}");
  WriteFile(world.project() / "answer.c", fmt::format(R"(#include <node_api.h>
NAPI_MODULE_INIT() {{ napi_value value; napi_create_int32(env, {}, &value); return value; }}
)",
                                                      value));
}

TEST_CASE("ABuildWithoutScriptsSaysThatItLacksTheProjectsAddon") {
  World world;
  WriteAddon(world, "42");
  CHECK_CONTAINS(world.Run({"build", "--scripts=skip"}).err,
                 "the image lacks the addon of binding.gyp, as that would run code");
}

TEST_CASE("TheProjectsOwnAddonIsCompiledInAMicroVm") {
  if (!World::CanBootVms()) return;
  World world(World::Runtime::kReal);
  WriteAddon(world, "42");
  const std::string image = world.Build();
  WriteFile(world.project() / "main.js", "console.log(require('./build/Release/answer.node'))");
  CHECK(world.Build() == image);
  CHECK(world.Run({"run", ".", "--", "node", "main.js"}).out == "42\n");
  CHECK_FALSE(Exists(world.project() / "build"));
}

}  // namespace
}  // namespace tidegate::test
