#include "runtime/conda/channel_world.h"
#include "support/catch.h"
#include "support/outside_data.h"

namespace tidegate::test {
namespace {

using namespace std::string_literals;

/// "name=version" for each of the channel's packages in an image.
std::string ChannelPackagesOf(const World& world, const std::string& image) {
  const Reply inspected = world.Ask({"image", "inspect", image});
  std::vector<std::string> packages;
  for (const JsonView package : inspected.json["packages"].Items()) {
    if (package["ecosystem"].Text() == "conda")
      packages.push_back(package["name"].Text() + "=" + package["version"].Text());
  }
  return Join(packages, " ");
}

TEST_CASE("AnInterpreterIsLaidOutInItsOwnFolderWithThatFolderWrittenIn") {
  ChannelWorld world;
  const std::string built_in(kBuildFolder);
  CondaPackage node = ChannelWorld::Node("26.0.0");
  node.files.insert(node.files.end(),
                    {{"lib/libnode.so", "A\0"s + built_in + "/ssl:" + built_in + "\0Z"s},
                     {"include/node/config.gypi", "prefix: " + built_in + "\n"},
                     {"bin/.nodejs-post-link.sh", "exit 1", 0755},
                     {"share/man/node.1", "manual"}});
  node.depends.emplace_back("zstd");
  world.Publish(node);
  world.Publish({"zstd", "1.5.7", {}, "h0_0", {{"bin/zstd", "", 0755}, {"lib/libzstd.a", ""}}});
  world.Write("package.json", "{}");
  const std::string image = world.Build({"--node", "26"});

  const Path root = world.scratch("root");
  ExtractErofs(world.LayerOf(image, 0), root);
  const std::string moved = "/opt/node/ssl:/opt/node";
  CHECK(Slurp(root / "opt/node/lib/libnode.so") ==
        "A\0"s + moved + std::string((2 * built_in.size()) + 5 - moved.size(), '\0') + "\0Z"s);
  CHECK(Slurp(root / "opt/node/include/node/config.gypi") == "prefix: /opt/node\n");
  CHECK(Slurp(root / "opt/node/include/node/uv.h") == "uv");
  CHECK(Slurp(root / "opt/node/share/licenses/zstd/LICENSE") == "zstd-1.5.7-h0_0");
  CHECK(Slurp(root / "usr/local/bin/node") == "26.0.0");
  CHECK(Must(ListDirectory(root / "usr/local/bin")).size() == 1);
  for (const char* absent : {"usr/bin/node", "opt/node/share/man", "opt/node/lib/libzstd.a"})
    CHECK_FALSE(Exists(root / absent));
  CHECK_CONTAINS(world.Run({"sbom", image}).out, "pkg:conda/nodejs@26.0.0");
}

TEST_CASE("TheBuildsThatAreTakenAreUsualOnesThatFitTogetherAndThatTheGateAllows") {
  ChannelWorld world;
  world.Publish({"libuv", "1.51.0", {"icu >=2"}});
  world.Publish({"libuv", "1.52.0"});
  world.Publish({.name = "libuv", .version = "1.53.0", .published = Now()});
  world.Publish({.name = "libuv", .version = "1.54.0", .track_features = "odd"});
  world.Publish({"libuv", "1.55.0", {"__glibc >=3"}});
  world.Publish({"libuv", "2.0.0"});
  for (const char* version : {"1", "2"}) world.Publish({"icu", version});
  world.Publish({"nodejs", "26.0.0", {"libuv >=1.50,<2.0a0", "icu 1.*"}});
  world.Publish({"nodejs", "26.1.0", {"absent"}});
  world.Publish({"nodejs", "26.2.0rc1"});
  world.Publish({"python", "3.14.9", {}, "h0_0_cp314t"});
  world.SetPolicy("lists.deny", R"(["conda:libuv=1.52.0"])");
  world.Write("package.json", "{}");
  const std::string image = world.Build({"--node", "26", "--python", "3.14"});
  CHECK(ChannelPackagesOf(world, image) == "icu=1 libuv=1.50.0 nodejs=26.0.0 python=3.14.8");

  world.SetPolicy("lists.deny", R"(["conda:libuv"])");
  CHECK(world.Ask({"image", "verify", image}).RulesOf("libuv") == "denylist:deny");
  CHECK(world.Ask({"build"}).RulesOf("libuv") == "denylist:deny");
  const std::size_t archives = world.channel.CountRequests(".conda");
  CHECK(world.Ask({"build", "--node", "24"}).RulesOf("libuv").starts_with("denylist:deny"));
  CHECK(world.channel.CountRequests(".conda") == archives);
}

TEST_CASE("AnArchiveThatIsNotWhatTheChannelListsIsRefused") {
  ChannelWorld world;
  world.channel.Serve(world.Publish(ChannelWorld::Node("26.0.0")), "other bytes");
  world.Write("package.json", "{}");
  const ProcessOutput output = world.Run({"build", "--node", "26"});
  CHECK(output.status == 1);
  CHECK_CONTAINS(output.err, "conda:nodejs@26.0.0");
  CHECK(world.CountImages() == 0);
}

TEST_CASE("ALockFileCanOnlyChooseAmongTheBuildsThatTheInterpreterNeeds") {
  ChannelWorld world;
  world.Publish({.name = "libuv", .version = "1.53.0", .published = Now()});
  world.Write("package.json", "{}");
  const auto lock_of = [&](std::vector<std::string> options) {
    options.emplace_back("--update-runtime");
    world.Build(std::move(options));
    return Slurp(world.project() / "tidegate.lock");
  };
  const auto line_of = [](std::string_view lock, const std::string& name) {
    lock = Cut(lock, "[interpreters]").second;
    lock.remove_prefix(lock.find("  { name = \"" + name + "\""));
    return std::string(Cut(lock, "\n").first) + "\n";
  };
  const std::string python = line_of(lock_of({"--python", "3.14"}), "python");
  world.SetPolicy("gate.min_release_age_days", "0");
  const std::string young = line_of(lock_of({"--node", "24"}), "libuv");
  world.SetPolicy("gate.min_release_age_days", "3");
  const std::string lock = lock_of({"--node", "24"});
  const std::string libuv = line_of(lock, "libuv");
  const auto build_with = [&](const std::string& from, const std::string& to) {
    world.Write("tidegate.lock", ReplaceAll(lock, from, to));
    return world.Ask({"build"});
  };

  CHECK(build_with(libuv, ReplaceAll(young, "1.53.0", "1.50.0")).RulesOf("libuv") ==
        "integrity:deny");
  CHECK(build_with(libuv, young).RulesOf("libuv").starts_with("too-new:"));
  CHECK_CONTAINS(build_with(libuv, libuv + python).text, "which is no part of the usual Node");
  CHECK_CONTAINS(build_with(line_of(lock, "nodejs"), "").text, "must pin nodejs");
  CHECK_CONTAINS(build_with(libuv, "").text, "does not pin libuv, which Node 24.16.0 needs");
  CHECK(build_with(libuv, libuv).status == 0);
}

TEST_CASE("TheRealChannelsNodeAndPythonWorkInTheSandbox") {
  const Path seed = World::Program().parent_path() / "test-seed";
  if (!World::CanBootVms() ||
      !Needs(Exists(seed / "interpreters/tidegate.lock"), "conda, mamba or micromamba"))
    return;
  World world(World::Runtime::kReal);
  world.SetPolicy("conda.enabled", "true");
  namespace fs = std::filesystem;
  fs::copy(seed / "interpreters", world.project(),
           fs::copy_options::recursive | fs::copy_options::overwrite_existing);
  fs::copy(seed / "home/upstreams.toml", world.home());
  fs::copy(seed / "home/metadata", world.home() / "metadata", fs::copy_options::recursive);
  const ProcessOutput output =
      world.Run({"--offline", "run", ".", "--", "sh", "-ec",
                 R"(node -p 'process.versions.node.split(".")[0] + crypto.randomUUID().length'
          python -c 'import sqlite3, ssl, sys
print(sys.version_info[:2], sys.prefix, ssl.get_default_verify_paths().cafile)
print(sqlite3.connect("").execute("select 6 * 7").fetchone())')"});
  INFO(output.err);
  CHECK(output.out == "2436\n(3, 14) /opt/venv /opt/python/ssl/cert.pem\n(42,)\n");
}

}  // namespace
}  // namespace tidegate::test
