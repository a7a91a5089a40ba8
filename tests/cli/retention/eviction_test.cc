#include "api/fleet/fleet_world.h"
#include "cli/faults/kill_point.h"
#include "cli/retention/budget_world.h"
#include "workflow/run/workspace.h"

namespace tidegate::test {
namespace {

std::int64_t SizeOfHome(const World& world) {
  return world.Ask({"image", "df"}).json["size_bytes"].Integer().value();
}

TEST_CASE("TheLeastRecentlyUsedImageGoesFirstAndOnlyAsFarAsTheBudgetAsks") {
  World world;
  std::vector<std::string> images;
  for (const char* name : {"a", "b", "c"}) {
    images.push_back(BuildBulky(world, name));
    LetDaysPass(world);
  }
  REQUIRE(world.Run({"image", "inspect", images[0]}).status == 0);
  LetDaysPass(world);
  std::filesystem::remove_all(world.home() / "archives");
  const std::int64_t before = SizeOfHome(world);
  CHECK_FALSE(Contains(Squeeze(world, (before >> 20) + 2), "Evicted"));

  CHECK_CONTAINS(Squeeze(world, before >> 20), "Evicted 1 unused image");
  CHECK(StandingOf(world, images[1]) == "evicted");
  CHECK(StandingOf(world, images[0]).empty());
  CHECK(StandingOf(world, images[2]).empty());
  CHECK(SizeOfHome(world) < before - kBulkBytes / 2);
}

TEST_CASE("WhatIsInUseStaysAndAnUnmetBudgetIsToldOnce") {
  World world;
  const std::string tagged = BuildBulky(world, "a", {"--tag", "mine"});
  const std::string promoted = BuildBulky(world, "b");
  const std::string running = BuildBulky(world, "c");
  const std::string worked_in = BuildBulky(world, "d");
  const std::string recent = BuildBulky(world, "e");
  for (const std::string& image : {promoted, tagged})
    REQUIRE(world.Run({"image", "promote", image, "prod"}).status == 0);
  const Store store = Must(Store::Open(world.home()));
  UniqueFd run = Must(MarkRunning(store, Must(Digest::Parse(running))));
  Must(Must(Workspace::Open(store, "w")).BeginRun(Must(Digest::Parse(worked_in)), 0));
  LetDaysPass(world);
  REQUIRE(world.Run({"image", "inspect", recent}).status == 0);

  const std::string told = Squeeze(world);
  CHECK_CONTAINS(told, "more than its budget");
  CHECK_CONTAINS(told, "tidegate image df");
  CHECK(StandingOf(world, tagged) == "tagged");
  CHECK(StandingOf(world, promoted) == "promoted");
  CHECK(StandingOf(world, running) == "running");
  CHECK(StandingOf(world, worked_in) == "in a workspace");
  CHECK(StandingOf(world, recent) == "recently used");

  run.Close();
  const Path measured = world.home() / "tidegate-size.json";
  WriteFile(measured, ReplaceAll(Slurp(measured), R"("at":)", R"("at":-)"));
  CHECK_FALSE(Contains(Squeeze(world), "more than its budget"));
  CHECK(StandingOf(world, running) == "evicted");
}

TEST_CASE("NothingIsEvictedDuringABuildOrOfflineAndNobodyWaits") {
  World world;
  const std::string image = BuildBulky(world, "a");
  LetDaysPass(world);
  UniqueFd build = Must(Must(Store::Open(world.home())).HoldOffCollector());
  Squeeze(world);
  build.Close();
  world.Run({"vet", "--offline", "--names-only", "npm:tiny"});
  CHECK(StandingOf(world, image).empty());
  Squeeze(world);
  CHECK(StandingOf(world, image) == "evicted");
}

TEST_CASE("DfSaysWhatIsSharedAndWhatMayGo") {
  World world;
  const std::string first = BuildBulky(world, "a", {"--tag", "mine"});
  BuildBulky(world, "b");
  LetDaysPass(world);
  const Reply df = world.Ask({"image", "df"});
  CHECK(df.json["budget_bytes"].Integer() == std::int64_t{20} << 30);
  std::int64_t total = 0;
  for (const JsonView part : df.json["parts"].Items()) {
    total += part["size_bytes"].Integer().value();
    if (part["name"].Text() == "images")
      CHECK(part["evictable_bytes"].Integer().value() / kBulkBytes == 1);
  }
  CHECK(df.json["size_bytes"].Integer() == total);
  REQUIRE(df.json["images"].Items().size() == 2);
  for (const JsonView image : df.json["images"].Items()) {
    CHECK(image["own_bytes"].Integer().value() / kBulkBytes == 1);
    CHECK(image["shared_bytes"].Integer().value() > 0);
  }
  CHECK_CONTAINS(world.Run({"image", "df"}).out, "no, it may go");

  Squeeze(world);
  CHECK(world.Ask({"image", "df"}).json["evictable_bytes"].Integer() == 0);
  CHECK(world.Run({"image", "verify", first}).status == 0);
}

TEST_CASE("EvictionDropsNoFact") {
  World world;
  BuildBulky(world, "a");
  LetDaysPass(world);
  const auto facts = [&] {
    return Must(Must(Store::Open(world.home()))
                    .ledger()
                    .Query("SELECT count(*) FROM memos WHERE kind IN ('survey', 'content-facts', "
                           "'debian-package', 'runtime-layer')"))
        .at(0)
        .Integer(0);
  };
  const std::int64_t before = facts();
  REQUIRE(before > 0);
  CHECK_CONTAINS(Squeeze(world), "Evicted");
  CHECK(facts() == before);
  CHECK(world.Run({"audit", "verify"}).status == 0);
}

TEST_CASE("AKillDuringEvictionLeavesEveryImageWholeOrEvicted") {
  namespace fs = std::filesystem;
  World world;
  const std::vector<std::string> images = {BuildBulky(world, "a"), BuildBulky(world, "b")};
  world.registry().Publish({"tiny"});
  world.SetPolicy("home.max_size_mib", "1");
  fs::copy(world.home(), world.scratch("before"), fs::copy_options::recursive);
  const auto run_until = [&](std::size_t point) {
    fs::remove_all(world.home());
    fs::copy(world.scratch("before"), world.home(), fs::copy_options::recursive);
    LetDaysPass(world);
    return RunUntilKillPoint(world.CommandFor({"vet", "--names-only", "npm:tiny"}), point);
  };
  const std::size_t points = run_until(0);
  REQUIRE(StandingOf(world, images[1]) == "evicted");
  for (std::size_t point = 1; point <= points; point += points / 20 + 1) {
    CAPTURE(point);
    run_until(point);
    for (const std::string& image : images)
      REQUIRE(world.Run({"image", "verify", image}).status == 0);
  }
}

TEST_CASE("AHomeOfTheFirstReleaseKeepsItsImagesWhenOverBudget") {
  namespace fs = std::filesystem;
  World world;
  fs::copy(World::Program().parent_path() / "tests/released-home/home", world.home(),
           fs::copy_options::recursive | fs::copy_options::overwrite_existing);
  fs::create_directories(world.home() / "archives");
  WriteFile(world.home() / "workspaces/large/changes", std::string(kBulkBytes, 'x'));
  LetDaysPass(world);
  CHECK_CONTAINS(Squeeze(world), "could not be built again");
  const Reply listed = world.Ask({"image", "ls"});
  REQUIRE(listed.json["images"].Items().size() > 1);
  for (const JsonView image : listed.json["images"].Items()) {
    CHECK_FALSE(image["evicted"].IsTrue());
    CHECK(world.Run({"image", "verify", image["image"].Text()}).status == 0);
  }
}

TEST_CASE("InAFleetOnlyAHomesOwnCopiesGo") {
  if (!FleetWorld::IsPossible()) return;
  FleetWorld world;
  REQUIRE(world.Move().status == 0);
  const std::string image = BuildBulky(world, "a", {"--tag", "ours"});
  const Path layer = world.LayerOf(image, 1);
  LetDaysPass(world);
  Squeeze(world);
  CHECK_FALSE(Exists(layer));
  CHECK(StandingOf(world, image).empty());
  CHECK(world.AskAs("other", {"image", "verify", "ours"}).status == 0);
  const ProcessOutput fetched = world.Run({"image", "verify", "ours"});
  CHECK(fetched.status == 0);
  CHECK_FALSE(Contains(fetched.err, "building it again"));
}

}  // namespace
}  // namespace tidegate::test
