#include "core/json_writer.h"
#include "core/text.h"
#include "support/catch.h"
#include "support/world.h"

namespace tidegate::test {
namespace {

std::string Scripts(std::string_view event, std::string_view command) {
  return fmt::format(R"("scripts": {{"{}": {}}})", event, Json(command).Compact());
}

TEST_CASE("ScriptFindsNoNetworkNoHostFileAndNoHostVariable") {
  if (!World::CanBootVms()) return;
  World world(World::Runtime::kReal);
  WriteFile(world.scratch("host-file"), "secret");
  WriteFile(world.project() / "project-file", "secret");
  const std::string port(Cut(Cut(world.registry().url(), "1:").second, "/").first);
  const std::string probe = fmt::format(
      "ls /sys/class/net > interfaces; env | grep -v -e _TOKEN= -e _KEY= -e _PASSWORD= > "
      "variables; id -u > uid; ls -A /app /app/node_modules "
      "> "
      "seen; cat {} > stolen; bash -c 'echo > /dev/tcp/127.0.0.1/{}' 2> connection; true",
      world.scratch("host-file").string(), port);
  world.SetPolicy("rules.script-network", R"("warn")");
  world.Depend({{"probe", "1.0.0", Scripts("postinstall", probe)}, {"unrelated"}});

  const Path found = world.Unpack(world.Build()) / "node_modules/probe";
  CHECK(Slurp(found / "interfaces") == "lo\n");
  CHECK_CONTAINS(Slurp(found / "connection"), "Connection refused");
  CHECK(Slurp(found / "stolen").empty());
  CHECK(Slurp(found / "seen") ==
        "/app:\nnode_modules\npackage.json\n\n/app/node_modules:\nprobe\n");
  CHECK(Slurp(found / "uid") == "1000\n");
  const std::string variables = Slurp(found / "variables");
  CHECK_CONTAINS(variables, "npm_lifecycle_event=postinstall\n");
  CHECK_CONTAINS(variables, "npm_package_name=probe\n");
  CHECK_FALSE(Contains(variables, "HOST_SECRET"));
  CHECK_FALSE(Contains(variables, "TIDEGATE_HOME"));
}

TEST_CASE("ScriptsRunDependenciesFirstChangeOnlyTheirOwnFolderAndAreCached") {
  if (!World::CanBootVms()) return;
  World world(World::Runtime::kReal);
  // Even with the rule relaxed, nothing that it writes elsewhere is kept.
  world.SetPolicy("rules.script-tamper", R"("allow")");
  NpmRegistry& registry = world.registry();
  registry.Publish({"nested", "1.0.0", "", {{"index.js", "original"}}});
  registry.Publish({"z-base",
                    "1.0.0",
                    R"("bin": {"made": "made.sh"}, )" +
                        Scripts("install", "printf '#!/bin/sh\\necho from-base' > made.sh"),
                    {{"index.js", "original"}}});
  const std::string script =
      "made > result && rm old && mv lib moved && ln -s result inside && ln -s /etc/passwd outside "
      "&& cp /bin/true setuid && chmod 4755 setuid && echo bad > ../z-base/index.js && echo bad > "
      "node_modules/nested/index.js && echo bad > ../.bin/node && echo bad > /app/stray";
  registry.Publish(
      {"a-top",
       "1.0.0",
       R"("dependencies": {"z-base": "1", "nested": "1"}, )" + Scripts("preinstall", script),
       {{"old"}, {"lib/file", "kept"}}});
  registry.Publish({"extra"});
  std::map<std::string, std::string> lock = {
      {"node_modules/a-top", registry.EntryFor("a-top")},
      {"node_modules/a-top/node_modules/nested", registry.EntryFor("nested")},
      {"node_modules/z-base", registry.EntryFor("z-base")}};
  world.WriteLock(lock);

  const Reply reply = world.Ask({"build"});
  INFO(reply.text);
  REQUIRE(reply.status == 0);
  CHECK(reply.RulesOf("a-top") == "dropped-entry:warn dropped-entry:warn");
  const Path app = world.Unpack(reply.json["image"].Text());
  const Listing tree = ListTree(app);
  CHECK(Slurp(app / "node_modules/a-top/inside") == "from-base\n");
  CHECK(Slurp(app / "node_modules/a-top/moved/file") == "kept");
  CHECK(tree.at("node_modules/a-top/setuid").starts_with("file 755"));
  CHECK(Slurp(app / "node_modules/z-base/index.js") == "original");
  CHECK(Slurp(app / "node_modules/a-top/node_modules/nested/index.js") == "original");
  for (const char* path : {"node_modules/a-top/old", "node_modules/a-top/lib",
                           "node_modules/a-top/outside", "node_modules/.bin/node", "stray"}) {
    CHECK_FALSE(tree.contains(path));
  }

  // A package that no script can see changes no result.
  lock["node_modules/extra"] = registry.EntryFor("extra");
  world.WriteLock(lock);
  const ProcessOutput again = world.Run({"build"});
  CHECK(again.status == 0);
  CHECK_FALSE(Contains(again.err, "microVM"));

  registry.Publish({"nested", "1.0.1", "", {{"index.js", "newer"}}});
  lock["node_modules/a-top/node_modules/nested"] = registry.EntryFor("nested", "1.0.1");
  world.WriteLock(lock);
  const std::string progress = world.Run({"build"}).err;
  CHECK_CONTAINS(progress, "scripts of a-top");
  CHECK_FALSE(Contains(progress, "scripts of z-base"));
}

TEST_CASE("ScriptThatHangsFailsOrExhaustsMemoryLeavesNoImage") {
  if (!World::CanBootVms()) return;
  World world(World::Runtime::kReal);
  const std::size_t images = world.CountImages();
  world.SetPolicy("sandbox.script_timeout_seconds", "2");
  world.Depend({{"hangs", "1.0.0", Scripts("install", "sleep 1000")}});
  const Reply hung = world.Ask({"build"});
  CHECK(hung.status == 4);
  CHECK_CONTAINS(hung.FindingOf("hangs")["message"].Text(), "did not finish within 2 s");

  world.SetPolicy("sandbox.script_timeout_seconds", "200");
  world.SetPolicy("sandbox.memory_mib", "256");
  world.Depend({{"fails", "1.0.0", Scripts("install", "echo the reason >&2; exit 7")},
                {"hog", "1.0.0", Scripts("install", "tail /dev/zero")}});
  const Reply failed = world.Ask({"build"});
  CHECK(failed.status == 4);
  CHECK_CONTAINS(failed.FindingOf("fails")["message"].Text(), "exited with status 7");
  CHECK(failed.FindingOf("fails")["output"].Text() == "the reason\n");
  CHECK_CONTAINS(failed.FindingOf("hog")["message"].Text(), "ran out of its 256 MiB");
  CHECK(world.CountImages() == images);
}

TEST_CASE("OptionalPackageWhoseScriptFailsIsLeftOutWithWhatOnlyItNeeded") {
  if (!World::CanBootVms()) return;
  World world(World::Runtime::kReal);
  NpmRegistry& registry = world.registry();
  registry.Publish({"helper"});
  registry.Publish(
      {"native", "1.0.0", R"("dependencies": {"helper": "1"}, )" + Scripts("install", "false")});
  world.WriteLock({{"", R"("optionalDependencies": {"native": "1"})"},
                   {"node_modules/native", registry.EntryFor("native") + R"(, "optional": true)"},
                   {"node_modules/helper", registry.EntryFor("helper") + R"(, "optional": true)"}});
  const Reply reply = world.Ask({"build"});
  CHECK(reply.RulesOf("native") == "optional-skipped:warn");
  CHECK(Must(ListDirectory(world.Unpack(reply.json["image"].Text()) / "node_modules")).empty());
  CHECK_FALSE(Contains(world.Run({"build"}).err, "microVM"));
}

}  // namespace
}  // namespace tidegate::test
