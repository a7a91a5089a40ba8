#include <functional>
#include <random>

#include "cli/faults/kill_point.h"
#include "core/npm/traits.h"
#include "core/text.h"
#include "gate/feeds/feeds.h"
#include "imagebuild/oci_image.h"
#include "store/database.h"
#include "store/ledger.h"
#include "store/store.h"
#include "support/catch.h"
#include "support/world.h"

namespace tidegate::test {
namespace {

namespace fs = std::filesystem;

/// A command that changes a home, and what must be true of the home whenever it stops.
struct Interruptible {
  std::vector<std::string> arguments;
  std::function<void(bool is_finished)> check;
  /// Whether it fails on a full disk. If not, it must do all its work there.
  bool needs_room = true;
};

void RequireSoundHome(const World& world) {
  const Store store = Must(Store::Open(world.home()));
  REQUIRE(Must(store.ledger().Query("PRAGMA integrity_check")).at(0).Text(0) == "ok");
  REQUIRE(store.log().Verify(""));
  for (const Path& blob : Must(ListDirectory(store.blobs().directory())))
    REQUIRE(Digest::Of(Slurp(blob)).Hex() == blob.filename());
  for (const ImageRecord& record : Must(store.images().List())) {
    for (const Digest& blob : Must(ReadImage(store.blobs(), record.digest)).Blobs())
      REQUIRE(store.blobs().Stat(blob));
  }
}

void CopyFolder(const Path& from, const Path& to) {
  fs::remove_all(to);
  fs::copy(from, to, fs::copy_options::recursive);
}

void RequireRecovery(const World& world, const Interruptible& work) {
  work.check(false);
  const ProcessOutput next = world.Run(work.arguments);
  INFO(next.err);
  REQUIRE(next.status == 0);
  work.check(true);
}

/// The four tests below make 200 kills between them.
void KillAtSeededPoints(const World& world, const Interruptible& work) {
  const Path before = world.scratch("before");
  CopyFolder(world.home(), before);
  const std::size_t points = RunUntilKillPoint(world.CommandFor(work.arguments), 0);
  REQUIRE(points > 10);
  std::mt19937 random(points);
  for (int kill = 0; kill < 50; ++kill) {
    const std::size_t point = 1 + random() % points;
    INFO("killed at change " << point << " of " << points);
    CopyFolder(before, world.home());
    RunUntilKillPoint(world.CommandFor(work.arguments), point);
    RequireRecovery(world, work);
  }
  CopyFolder(before, world.home());
}

/// On a real filesystem, in a namespace of its own so that no root is needed, with ever more room
/// until the command succeeds.
void FillTheDisk(const World& world, const Interruptible& work) {
  const std::string script = R"(
      cp -a "$0/." "$TIDEGATE_HOME" && cat /dev/zero >"$TIDEGATE_HOME/ballast" 2>/dev/null
      truncate --size="-$ROOM" "$TIDEGATE_HOME/ballast"
      "$@"; status=$?
      rm "$TIDEGATE_HOME/ballast" && rm -r "$0" && cp -a "$TIDEGATE_HOME" "$0" && exit $status)";
  const Path copy = world.scratch("copy");
  for (std::size_t room_bytes = 0;; room_bytes = room_bytes * 2 + 16'384) {
    INFO("with room for " << room_bytes << " bytes");
    CopyFolder(world.scratch("before"), copy);
    std::vector<std::string> arguments = {"--dev-bind", "/",       "/",          "--size",
                                          "16000000",   "--tmpfs", world.home(), "sh",
                                          "-c",         script,    copy,         World::Program()};
    arguments.insert(arguments.end(), work.arguments.begin(), work.arguments.end());
    const ProcessOutput output =
        RunTool("bwrap", arguments, world.project(),
                {"TIDEGATE_HOME=" + world.home().string(), fmt::format("ROOM={}", room_bytes)});
    CopyFolder(copy, world.home());
    INFO(output.err);
    if (room_bytes == 0) REQUIRE((output.status != 0) == work.needs_room);
    // Before the command is run again, which would make up for whatever it left undone.
    if (output.status == 0) work.check(true);
    RequireRecovery(world, work);
    if (output.status == 0) break;
    REQUIRE(output.status == 4);
    CHECK_CONTAINS(output.err, "free some disk space");
  }
}

void Interrupt(const World& world, const Interruptible& work) {
  KillAtSeededPoints(world, work);
  FillTheDisk(world, work);
}

std::vector<NpmPackage> ThreePackages() {
  return {{"a"}, {"b"}, {"large", "1.0.0", "", {{"data", std::string(600'000, 'x')}}}};
}

TEST_CASE("BuildSurvivesAKillOrAFullDiskAtAnyPoint") {
  World world;
  world.Depend(ThreePackages());
  const std::string expected = world.Build();
  for (const Path& entry : Must(ListDirectory(world.home()))) {
    if (entry.filename() != "policy.toml") fs::remove_all(entry);
  }
  Interrupt(world, {{"build", "--tag", "app"}, [&](bool is_finished) {
                      RequireSoundHome(world);
                      const auto image = Must(Store::Open(world.home())).images().Find("app");
                      REQUIRE((image ? image->digest.ToString() == expected : !is_finished));
                    }});
}

TEST_CASE("CollectionSurvivesAKillOrAFullDiskAtAnyPoint") {
  World world;
  world.Depend(ThreePackages());
  const std::string removed = world.Build();
  const Path garbage = world.LayerOf(removed, 1);
  world.Depend({{"a"}});
  const std::string kept = world.Build();
  REQUIRE(world.Run({"image", "rm", removed}).status == 0);
  const auto check = [&](bool is_finished) {
    RequireSoundHome(world);
    REQUIRE(Must(Store::Open(world.home())).images().Find(kept));
    REQUIRE_FALSE((is_finished && Exists(garbage)));
  };
  // It is what the other commands advise when the disk is full.
  Interrupt(world, {.arguments = {"image", "gc", "--all"}, .check = check, .needs_room = false});
}

TEST_CASE("FeedUpdateSurvivesAKillOrAFullDiskAtAnyPoint") {
  World world;
  const auto publish = [&](std::string_view name) {
    world.registry().server().Serve(
        "/feed.json",
        fmt::format(
            R"({{"id":"MAL-{0}","affected":[{{"package":{{"ecosystem":"npm","name":"{0}"}}}}]}})",
            name));
  };
  world.SetPolicy("feeds.source", fmt::format(R"([{{name = "osv", url = "{}feed.json"}}])",
                                              world.registry().url()));
  publish("old");
  REQUIRE(world.Run({"feeds", "update"}).status == 0);
  publish("new");
  Interrupt(world, {{"feeds", "update"}, [&](bool is_finished) {
                      RequireSoundHome(world);
                      const Feeds feeds = Must(Feeds::Open(world.home() / "feeds"));
                      const auto count = [&](std::string_view name) {
                        const PackageId package = Must(PackageId::Parse(npm::kEcosystem, name));
                        return Must(feeds.AdvisoriesFor(package)).size();
                      };
                      REQUIRE(count("old") + count("new") == 1);
                      REQUIRE((count("new") == 1 || !is_finished));
                    }});
}

TEST_CASE("MigrationSurvivesAKillOrAFullDiskAtAnyPoint") {
  const World world;
  const Decision approval{.key = {"npm", "a", "unfamiliar"}, .approved = true, .by = "someone"};
  Must(Reviews(*Must(OpenLedger(world.home() / "ledger.sqlite", LedgerMigrations().first(2))))
           .Decide(approval));
  Interrupt(world, {{"review", "list"}, [&](bool is_finished) {
                      // Opening the home here would finish the migration for the next run.
                      if (!is_finished) return;
                      RequireSoundHome(world);
                      const Store store = Must(Store::Open(world.home()));
                      REQUIRE(Must(store.reviews().Decisions()).at(0).key == approval.key);
                    }});
}

}  // namespace
}  // namespace tidegate::test
