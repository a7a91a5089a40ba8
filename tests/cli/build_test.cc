#include <future>
#include <random>

#include "core/text.h"
#include "core/toml.h"
#include "support/catch.h"
#include "support/world.h"

namespace tidegate::test {
namespace {

void DependOnMany(World& world) {
  std::vector<NpmPackage> packages;
  std::mt19937 random(1);
  for (int i = 0; i < 40; ++i) {
    std::string bytes(100'000, '\0');
    for (char& c : bytes) c = static_cast<char>(random());
    packages.push_back({fmt::format("package-{}", i), "1.0.0", "", {{"data", bytes}}});
  }
  world.Depend(packages);
}

TEST_CASE("TwoEmptyHomesGiveOneDigestWhateverTheMirrorOrLineEndings") {
  World first;
  World second;
  first.Depend({{"a"}, {"b"}});
  second.Depend({{"a"}, {"b"}});
  const HttpServer old_mirror;
  second.WriteLock({{"node_modules/b", second.registry().EntryFor("b")},
                    {"node_modules/a", second.registry().EntryFor("a") + R"(, "resolved": ")" +
                                           old_mirror.url() + "a/-/a-1.0.0.tgz\""}});
  const Path lock = second.project() / "package-lock.json";
  WriteFile(lock, "\xEF\xBB\xBF" + ReplaceAll(Slurp(lock), "\n", "\r\n"));

  CHECK(first.Build() == second.Build());
  CHECK(Slurp(first.project() / "tidegate.lock") == Slurp(second.project() / "tidegate.lock"));
  CHECK(old_mirror.connections() == 0);
}

TEST_CASE("CachedProjectBuildsOfflineAndAnUncachedOneSaysSo") {
  World world;
  world.Depend({{"a"}});
  const std::string image = world.Build();
  const std::size_t requests = world.registry().server().CountRequests();
  world.SetPolicy("network.metadata_max_age_hours", "0");
  CHECK(world.Build({"--offline"}) == image);
  world.Depend({{"b"}});
  CHECK(world.Ask({"build", "--offline"}).RulesOf("b") == "could-not-check:error");
  CHECK(world.registry().server().CountRequests() == requests);
}

TEST_CASE("ProjectCanTightenPolicyButNotWidenIt") {
  World world;
  const HttpServer rogue;
  world.Depend({{"a", "1.0.0", "", {{"link", "x", 0777, Member::Kind::kSymlink}}}});
  WriteFile(world.project() / ".npmrc",
            "registry=" + rogue.url() +
                "\n_authToken=hunter2\n_auth hunter2\n//me:hunter2@a.example/:x=1");
  WriteFile(world.project() / "tidegate.toml",
            "rules.malware = 'allow'\nnpm.registry = " + TomlString(rogue.url()));
  const ProcessOutput output = world.Run({"build"});
  CHECK(output.status == 0);
  for (const char* part :
       {".npmrc: registry", "tidegate.toml: npm", "rules.malware", "dropped 1 link"}) {
    CHECK_CONTAINS(output.err, part);
  }
  CHECK_FALSE(Contains(output.err, "hunter2"));
  CHECK(rogue.connections() == 0);

  WriteFile(world.project() / "tidegate.toml", "rules.dropped-entry = 'deny'");
  CHECK(world.Run({"build"}).status == 1);
}

TEST_CASE("TokenReachesTheBoundRegistryAloneAndIsNeverShownOrStored") {
  World world;
  NpmRegistry corporate;
  corporate.Publish({"@corp/a"});
  world.registry().Publish({"b"});
  world.WriteLock({{"node_modules/@corp/a", corporate.EntryFor("@corp/a")},
                   {"node_modules/b", world.registry().EntryFor("b")}});
  world.SetPolicy(
      "npm.bind",
      fmt::format(R"([{{names = ["@corp"], token_env = "HOST_SECRET", registry = {}}}])",
                  TomlString(corporate.url())));
  const ProcessOutput output = world.Run({"build"});
  CHECK(output.status == 0);
  CHECK(corporate.server().requests().at(1).headers.at("authorization") ==
        "Bearer only-the-host-knows");
  for (const Request& request : world.registry().server().requests()) {
    CHECK_FALSE(request.headers.contains("authorization"));
    CHECK_FALSE(Contains(request.path, "corp"));
  }
  CHECK_FALSE(Contains(output.err, "only-the-host-knows"));
  CHECK(RunTool("grep", {"-r", "only-the-host-knows", world.home()}).status == 1);
}

TEST_CASE("RegistryLeftOutOfPolicyIsAskedOfNpmAwayFromTheProject") {
  World world;
  world.Depend({{"a"}});
  world.SetPolicy("npm.registry", R"("")");
  const HttpServer rogue;
  WriteFile(world.project() / ".npmrc", "registry=" + rogue.url());
  WriteFile(world.scratch("user/.npmrc"), "registry=" + world.registry().url());
  Command command = world.CommandFor({"build"});
  // As `npm run` would leave them.
  command.environment.insert(command.environment.end(),
                             {"HOME=" + world.scratch("user").string(), "npm_execpath=npm-cli.js",
                              "npm_config_registry=" + rogue.url()});
  const ProcessOutput output = Must(RunProcess(command));
  CHECK(output.status == 0);
  CHECK_CONTAINS(output.err, "Using " + world.registry().url());
  CHECK_CONTAINS(Slurp(world.home() / "upstreams.toml"), world.registry().url());
  CHECK(rogue.connections() == 0);
}

TEST_CASE("OldLockfileWithoutLibcGetsOnlyTheGlibcVariant") {
  World world;
  world.registry().Publish({"gnu", "1.0.0", R"("libc": ["glibc"])"});
  world.registry().Publish({"musl", "1.0.0", R"("libc": ["musl"])"});
  const auto entry = [&](const std::string& name) {
    return world.registry().EntryFor(name) + R"(, "libc": null, "optional": true)";
  };
  world.WriteLock({{"", R"("optionalDependencies": {"gnu": "1", "musl": "1"})"},
                   {"node_modules/gnu", entry("gnu")},
                   {"node_modules/musl", entry("musl")}});
  const Path app = world.Unpack(world.Build());
  CHECK(Exists(app / "node_modules/gnu"));
  CHECK_FALSE(Exists(app / "node_modules/musl"));
}

TEST_CASE("SimultaneousBuildsInAnEmptyHomeAllSucceedBesideTheCollector") {
  World world;
  DependOnMany(world);
  std::vector<std::future<std::string>> builds;
  builds.reserve(4);
  for (int i = 0; i < 4; ++i)
    builds.push_back(std::async(std::launch::async, [&] { return world.Build(); }));
  for (const auto& build : builds) {
    while (build.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
      CHECK(world.Run({"image", "gc", "--all"}).status == 0);
  }
  for (auto& build : builds) CHECK(world.Run({"image", "verify", build.get()}).status == 0);
  CHECK(world.CountImages() == 1);
}

}  // namespace
}  // namespace tidegate::test
