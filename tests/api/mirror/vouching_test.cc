#include <csignal>
#include <future>

#include "api/mirror/mirror_world.h"

namespace tidegate::test {
namespace {

/// express needs qzx-inner, which needs qzx-leaf, which needs qzx-inner.
void PublishChain(MirrorWorld& world) {
  world.registry().Publish({"qzx-leaf", "1.0.0", Needing("qzx-inner")});
  world.registry().Publish({"qzx-inner", "1.0.0", Needing("qzx-leaf")});
  world.registry().Publish({"express", "1.0.0", Needing("qzx-inner")});
}

TEST_CASE("MirrorLetsAnAllowedReleaseVouchUntilItIsDenied") {
  MirrorWorld world;
  PublishChain(world);
  world.Start();
  CHECK_CONTAINS(world.Get("/npm/qzx-inner").body, "ask a reviewer to look at");
  CHECK_CONTAINS(world.Ask({"review", "list"}).text, "qzx-inner");
  for (const char* name : {"express", "qzx-inner", "qzx-leaf"}) {
    CHECK(world.Get(std::string("/npm/") + name).status == 200);
  }
  world.Stop(SIGTERM);
  CHECK_CONTAINS(world.Run({"audit", "log"}).out, "npm:qzx-inner@1.0.0 unfamiliar=review");
  world.Start();
  CHECK(world.Tarball("qzx-leaf").status == 200);
  world.Deny("npm:express@1.0.0");
  CHECK(world.Tarball("qzx-leaf").status == 403);
}

TEST_CASE("MirrorServesAVettedLockfileInAnyOrder") {
  MirrorWorld world;
  PublishChain(world);
  world.WriteLock({{"", Needing("express")},
                   {"node_modules/express", world.registry().EntryFor("express")},
                   {"node_modules/qzx-inner", world.registry().EntryFor("qzx-inner")},
                   {"node_modules/qzx-leaf", world.registry().EntryFor("qzx-leaf")}});
  REQUIRE(world.Run({"vet"}).status == 0);
  world.index.Upload({.name = "requests", .requirements = {"qzx-snake"}});
  world.index.Upload({.name = "qzx-snake"});
  REQUIRE(world.Run({"vet", "pypi:requests"}).status == 0);
  world.Start();
  CHECK(world.Tarball("qzx-leaf").status == 200);
  CHECK(world.Get("/pypi/simple/qzx-snake/").status == 200);
}

TEST_CASE("MirrorTakesNoLockfilesWordForADependency") {
  MirrorWorld world;
  world.registry().Publish({"express"});
  world.registry().Publish({"qzx-planted"});
  world.WriteLock({{"", Needing("express")},
                   {"node_modules/express",
                    world.registry().EntryFor("express") + "," + Needing("qzx-planted")},
                   {"node_modules/qzx-planted", world.registry().EntryFor("qzx-planted")}});
  CHECK(world.Run({"vet", "--names-only"}).status == 0);
  world.Run({"vet"});
  world.Start();
  CHECK(world.Tarball("express").status == 200);
  CHECK(world.Tarball("qzx-planted").status == 403);
}

TEST_CASE("MirrorHoldsARequestForTheVoucherThatFollowsIt") {
  MirrorWorld world;
  PublishChain(world);
  world.Start();
  auto leaf = std::async(std::launch::async, [&] { return world.Tarball("qzx-leaf").status; });
  auto inner = std::async(std::launch::async, [&] { return world.Tarball("qzx-inner").status; });
  while (world.Requests("/qzx-") < 2) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  CHECK(world.Tarball("express").status == 200);
  CHECK(inner.get() == 200);
  CHECK(leaf.get() == 200);
}

}  // namespace
}  // namespace tidegate::test
