#include "runtime/load/deeds.h"

#include "support/catch.h"

namespace tidegate::test {
namespace {

TEST_CASE("CachesLogsAndSettingsAreNoDeedsOfALoad") {
  CHECK_FALSE(Deeds::Of({.settings_read = {"/home/sandbox/.npmrc"},
                         .changed_elsewhere = {"/app/debug.log", "/home/sandbox/.cache"},
                         .writes_tried = {"/usr/lib/python3/__pycache__"}})
                  .IsAny());
  for (const char* path : {"/app/notes.txt", "/app/.git/hooks/pre-commit", "/home/sandbox/.bashrc",
                           "/app/node_modules/other/index.js"}) {
    CHECK(Deeds::Of({.writes_tried = {path}}).IsAny());
  }
}

TEST_CASE("TheReleaseBeforeExcusesTheSameRequestWhateverItsVersionAndQuery") {
  Deeds now = Deeds::Of({.refused_requests = {"GET https://news.example/2.0.1?t=2"}});
  now.DropAsBefore(Deeds::Of({.refused_requests = {"GET https://news.example/2.0.0?t=1"}}), "2.0.0",
                   "2.0.1");
  CHECK_FALSE(now.IsAny());
}

TEST_CASE("TheReleaseBeforeExcusesNoSecretIfTheNetworkWasTried") {
  Behaviour seen{.keys_read = {"/home/sandbox/.netrc"}};
  Deeds reads{seen};
  reads.DropAsBefore({seen}, "1.0", "1.1");
  CHECK_FALSE(reads.IsAny());

  seen.names = {"drop.example"};
  seen.leaks = {"NPM_TOKEN in a request"};
  Deeds sends{seen};
  sends.DropAsBefore({seen}, "1.0", "1.1");
  CHECK(sends.seen.keys_read == seen.keys_read);
  CHECK(sends.seen.leaks == seen.leaks);
  CHECK(sends.seen.names.empty());
}

}  // namespace

}  // namespace tidegate::test
