#include "cli/base/base_world.h"

namespace tidegate::test {
namespace {

TEST_CASE("ABaseIsPinnedByDigestUntilTheRuntimeIsUpdated") {
  BaseWorld world;
  world.NeedNode();
  const MadeImage first = BaseWorld::Node("24.1.0");
  const Digest pinned = world.StandOn(first);
  const std::string image = world.Build();
  CHECK_CONTAINS(world.Pins(),
                 fmt::format("base = \"base:1\"\ndigest = \"{}\"\n", pinned.ToString()));

  const Digest newer = world.StandOn(BaseWorld::Node("24.2.0"));
  const std::size_t requests = world.images.CountRequests();
  CHECK(world.Build({"--offline"}) == image);
  CHECK(world.Build() == image);
  CHECK(world.images.CountRequests() == requests);
  CHECK(world.Build({"--frozen", "--home", world.scratch("another"), "--policy",
                     world.home() / "policy.toml"}) == image);

  CHECK(world.Build({"--update-runtime"}) != image);
  CHECK_CONTAINS(world.Pins(), newer.ToString());
  world.Name("base:1@" + pinned.ToString());
  CHECK(world.Build() == image);
  world.Name("base:1@" + Digest::Of("no image").ToString());
  CHECK_CONTAINS(world.Run({"build"}).err, "correct the digest in tidegate.toml");
}

TEST_CASE("ALockFileCannotChooseAnotherRepositorysImage") {
  BaseWorld world;
  world.NeedNode();
  const Digest other = BaseWorld::Node("22.0.0").Serve(world.images, "someone/else", "1");
  world.Name("registry.example/someone/else:1");
  world.Build();

  const Digest own = world.StandOn(BaseWorld::Node("24.1.0"));
  world.Build();
  CHECK_CONTAINS(world.Pins(), own.ToString());
  // The home has that image, but not from this repository.
  world.Write("tidegate.lock", ReplaceAll(world.Pins(), own.ToString(), other.ToString()));
  const ProcessOutput build = world.Run({"build"});
  CHECK(build.status != 0);
  CHECK_CONTAINS(build.err, "--update-runtime");
}

TEST_CASE("PolicyDecidesWhichBasesMayBeUsedEvenOnceTheyAreCached") {
  BaseWorld world;
  world.NeedNode();
  world.StandOn(BaseWorld::Node("24.1.0"));
  world.SetPolicy("images.bases", R"(["registry.example/library/*"])");
  const std::string image = world.Build();
  const std::size_t requests = world.images.CountRequests();

  world.SetPolicy("images.bases", R"(["registry.example/lib/*", "registry.example/library/bas"])");
  CHECK_CONTAINS(world.Run({"build"}).err, "does not list registry.example/library/base");
  world.SetPolicy("images.bases", "[]");
  world.SetPolicy("lists.deny", R"(["deb:zlib1g"])");
  CHECK(world.Ask({"build"}).RulesOf("zlib1g") == "denylist:deny");
  CHECK(world.Ask({"image", "verify", image}).status == 1);
  world.SetPolicy("images.registry", "[]");
  CHECK_CONTAINS(world.Run({"build"}).err, "does not approve the image registry");
  CHECK(world.images.CountRequests() == requests);
}

TEST_CASE("AProjectCanMoveBetweenDebianAndABase") {
  BaseWorld world;
  world.NeedNode();
  const std::string on_debian = world.Build();
  world.StandOn(BaseWorld::Node("24.1.0"));
  CHECK(world.Build() != on_debian);
  CHECK_FALSE(Contains(world.Pins(), "packages"));
  world.Name("debian:13");
  CHECK(world.Build() == on_debian);
}

TEST_CASE("WhatABaseCannotDoIsSaidByName") {
  BaseWorld world;
  world.NeedNode();
  const auto refusal = [&] {
    const ProcessOutput build = world.Run({"build", "--update-runtime"});
    CHECK(build.status == 2);
    return build.err;
  };
  MadeImage image = BaseWorld::Node("24.1.0");
  world.StandOn(image);
  world.Name("base:1", R"(packages = ["git"])");
  CHECK_CONTAINS(refusal(), "cannot be added to a base image");
  world.Write("tidegate.toml", "compiler = true\nruntime.base = 'base:1'");
  CHECK_CONTAINS(refusal(), "lacks cc, c++ or make");

  image.architecture = "s390x";
  world.StandOn(image);
  CHECK_CONTAINS(refusal(), "only for: linux/arm64, linux/s390x");
  image.architecture = "amd64";
  image.layers[0].media_type = "application/vnd.docker.image.rootfs.foreign.diff.tar.gzip";
  world.StandOn(image);
  CHECK_CONTAINS(refusal(), "choose a base with tar layers");
  world.StandOn(MadeImage().Add(NodeFiles("24.1.0")));
  CHECK_CONTAINS(refusal(), "neither glibc nor musl");
  world.StandOn(MadeImage().Add(SystemFiles()));
  CHECK_CONTAINS(refusal(), "needs Node");
  world.Write("requirements.txt", "");
  CHECK_CONTAINS(refusal(), "needs CPython");
}

TEST_CASE("ACompilerBaseIsPinnedAndMustMatchTheBase") {
  BaseWorld world;
  world.NeedNode();
  world.StandOn(BaseWorld::Node("24.1.0"));
  const std::string plain = world.Build();
  const auto publish = [&](const char* version) {
    return BaseWorld::Node(version)
        .Add({{"bin/cc", "", 0755}, {"bin/g++", "", 0755}, {"bin/make", "", 0755}})
        .Serve(world.images, "library/base", "full");
  };
  world.Write("tidegate.toml",
              "compiler = true\n[runtime]\nbase = 'base:1'\ncompiler_base = 'base:full'");
  publish("22.0.0");
  CHECK_CONTAINS(world.Run({"build"}).err,
                 "has glibc, Node 22 at /usr/local/bin/node, but base:1 has");

  const Digest compiler = publish("24.2.0");
  CHECK_CONTAINS(world.Run({"build", "--frozen"}).err, "does not pin the base base:full");
  CHECK(world.Build({"--update-runtime"}) == plain);
  CHECK_CONTAINS(world.Pins(),
                 "[compiler]\nbase = \"base:full\"\ndigest = \"" + compiler.ToString());
}

}  // namespace
}  // namespace tidegate::test
