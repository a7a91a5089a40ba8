#include <csignal>
#include <future>

#include "cli/faults/kill_point.h"
#include "cli/home/used_home.h"
#include "store/database.h"

namespace tidegate::test {
namespace {

namespace fs = std::filesystem;

/// Every row of the ledger, and the hash of every other file but for caches.
Listing ContentsOf(const Path& home) {
  Listing contents;
  for (const auto& [path, line] : ListTree(home)) {
    const std::string_view top = Cut(path, "/").first;
    if (line.starts_with("file") && !top.starts_with("ledger.sqlite") && top != "archives" &&
        top != "metadata" && top != "cache.key" && top != "tmp" && top != "set-aside" &&
        top != "tidegate-size.json") {
      contents[path] = Words(line).back();
    }
  }
  const auto ledger = Must(Database::Open(home / "ledger.sqlite"));
  contents["journal"] = Must(ledger->Query("PRAGMA journal_mode")).at(0).Text(0);
  for (const Row& table : Must(ledger->Query("SELECT name, type, sql FROM sqlite_master"))) {
    std::string& text = contents["ledger: " + table.Text(0)] = table.Text(2);
    if (table.Text(1) != "table") continue;
    const std::size_t columns =
        Must(ledger->Query("SELECT 1 FROM pragma_table_info(?)", {table.Text(0)})).size();
    for (const Row& row : Must(ledger->Query("SELECT * FROM " + table.Text(0)))) {
      for (std::size_t i = 0; i < columns; ++i) text += "|" + row.Text(i);
    }
  }
  return contents;
}

struct BackedUpHome : UsedHome {
  BackedUpHome() {
    Build({"npm:fine", "--tag", "app"});
    Token("agent");
    fs::copy(Program().parent_path() / "tests/released-home/home/workspaces", home() / "workspaces",
             fs::copy_options::recursive);
    REQUIRE(Run({"backup", backup}).status == 0);
  }
  Path backup = scratch("my backup");
};

TEST_CASE("ARestoredBackupEqualsItsOriginal") {
  const BackedUpHome world;
  const Listing original = ContentsOf(world.home());
  CHECK(fs::status(world.backup).permissions() == fs::perms(0700));
  const Listing backup = ListTree(world.backup);
  fs::remove_all(world.home());
  REQUIRE(world.Run({"restore", world.backup}).status == 0);
  CHECK(Differences(original, ContentsOf(world.home())).empty());
  CHECK(Differences(backup, ListTree(world.backup)).empty());
  CHECK(fs::status(world.home()).permissions() == fs::perms(0700));
  CHECK(world.Run({"image", "verify", "app"}).status == 0);
  CHECK(world.Run({"audit", "verify"}).status == 0);
  world.CheckAllAreDenied();
}

TEST_CASE("RestorePutsBackWhatIsLostAndKeepsWhatIsNewer") {
  const BackedUpHome world;
  WriteFile(world.home() / "denied.txt", Slurp(world.home() / "denied.txt") + "npm:fine\n");
  CHECK(world.Vet("fine") == 1);
  WriteFile(world.home() / "policy.toml", "");
  fs::remove_all(world.home() / "feeds");
  Reply reply = world.Ask({"restore", world.backup});
  CHECK(reply.json["files"].Integer() == 2);
  CHECK(reply.json["ledger_restored"].Bool() == false);
  CHECK(reply.json["kept"].Strings() == std::vector<std::string>{"denied.txt"});
  world.CheckAllAreDenied();

  world.RemoveLedger();
  WriteFile(world.home() / "ledger.sqlite", std::string(9000, 'x'));
  reply = world.Ask({"restore", world.backup});
  CHECK(Slurp(Path(reply.json["set_aside"].Text()) / "ledger.sqlite") == std::string(9000, 'x'));
  world.CheckAllAreDenied();
  CHECK(world.Vet("fine") == 1);

  reply = world.Ask({"restore", world.backup, "--replace"});
  CHECK_CONTAINS(Slurp(Path(reply.json["set_aside"].Text()) / "denied.txt"), "npm:fine");
  CHECK(world.Vet("fine") == 0);
}

TEST_CASE("RestoreKeepsWhatALostListDeniedAfterTheBackup") {
  const BackedUpHome world;
  const Path list = world.home() / "denied.txt";
  WriteFile(list, "npm:fine\n" + Slurp(list));
  CHECK(world.Vet("fine") == 1);
  fs::remove(list);
  REQUIRE(world.Run({"restore", world.backup}).status == 0);
  CHECK(world.Vet("fine") == 1);
}

TEST_CASE("BackupAndRestoreRefuseWhatWouldLoseSomething") {
  BackedUpHome world;
  const auto refusal = [&](const std::vector<std::string>& arguments) {
    const ProcessOutput output = world.Run(arguments);
    CHECK(output.status != 0);
    return output.err;
  };
  CHECK_CONTAINS(refusal({"backup", world.backup}), "is not empty");
  CHECK_CONTAINS(refusal({"backup", "new", "--home", "mistyped"}), "there is no home");
  CHECK_CONTAINS(refusal({"restore", world.project()}), "is not a whole backup");
  CHECK_CONTAINS(refusal({"restore", world.backup, "--home", world.backup}), "the home itself");
  world.Run({"token", "create", "theirs", "--role", "agent", "--home", "other"});
  CHECK_CONTAINS(refusal({"restore", world.backup, "--home", "other"}), "does not continue");
  world.Start();
  CHECK_CONTAINS(refusal({"restore", world.backup, "--replace"}), "is in use");
  CHECK(world.Download("qzx-by-ledger") == 403);

  const Path layer = world.LayerOf("app", 1);
  FlipBit(layer);
  CHECK_CONTAINS(refusal({"backup", "new"}), "is damaged");
  CHECK(fs::is_empty(world.project() / "new"));
  CHECK(world.Ask({"restore", world.backup}).json["files"].Integer() == 1);
  CHECK(world.Run({"backup", "new"}).status == 0);

  FlipBit(world.backup / "blobs/sha256" / layer.filename());
  CHECK_CONTAINS(refusal({"restore", world.backup, "--home", "fresh"}), "has changed since");
  CHECK_FALSE(Exists(world.project() / "fresh"));
}

TEST_CASE("ABackupBesideABusyServerIsWhole") {
  UsedHome world;
  const std::string token = world.Token("agent");
  for (int i = 0; i < 4; ++i) world.registry().Publish({fmt::format("new-{}", i)});
  world.Start();
  const std::string first = AskToInstall(world, token, "npm:fine").json["image"].Text();
  auto builds = std::async(std::launch::async, [&] {
    for (int i = 0; i < 4; ++i) {
      AskToInstall(world, token, fmt::format("npm:new-{}", i));
      world.Run({"image", "gc"});
    }
  });
  for (int i = 0; i < 3; ++i) {
    const Path backup = world.scratch(fmt::format("backup-{}", i));
    const Path home = world.scratch(fmt::format("home-{}", i));
    REQUIRE(world.Run({"backup", backup}).status == 0);
    REQUIRE(world.Run({"restore", backup, "--home", home}).status == 0);
    CHECK(world.Run({"audit", "verify", "--home", home}).status == 0);
    const Reply listed = world.Ask({"image", "ls", "--home", home});
    CHECK_CONTAINS(listed.text, first);
    for (const JsonView image : listed.json["images"].Items())
      CHECK(world.Run({"image", "verify", image["image"].Text(), "--home", home}).status == 0);
  }
  builds.get();
  CHECK(world.CountImages() == 5);
}

TEST_CASE("ARestoreThatIsKilledAllowsNothingAndCanBeRunAgain") {
  const BackedUpHome world;
  const Listing original = ContentsOf(world.home());
  const Command restore = world.CommandFor({"restore", world.backup});
  fs::remove_all(world.home());
  const std::size_t points = RunUntilKillPoint(restore, 0);
  for (std::size_t point = points; point > 8; point -= std::min<std::size_t>(point, 7)) {
    CAPTURE(point, points);
    fs::remove_all(world.home());
    RunUntilKillPoint(restore, point);
    if (!Exists(world.home() / "ledger.sqlite")) CHECK(world.Run({"image", "ls"}).status != 0);
    REQUIRE(world.Run({"restore", world.backup}).status == 0);
    REQUIRE(Differences(original, ContentsOf(world.home())).empty());
  }
}

}  // namespace
}  // namespace tidegate::test
