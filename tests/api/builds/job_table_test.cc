#include "api/builds/job_table.h"

#include "store/ledgers.h"
#include "store/schema.h"

namespace tidegate::test {
namespace {

using api::JobState;
using api::JobTable;
using api::Lease;

TEST_CASE("JobTableJoinsIdenticalOrdersAndRunsTheOldestFirst") {
  WithEachLedger([](const Store& store) {
    const JobTable table(store.ledger());
    CHECK(Must(table.Submit({"z", "ann", "order", "rules", 2})) == "z");
    CHECK(Must(table.Submit({"-", "bob", "order", "new rules", 2})) == "z");
    CHECK(Must(table.Find("z")).callers == std::vector<std::string>{"ann", "bob"});
    CHECK(Must(table.Submit({"a", "ann", "other", "rules", 2})) == "a");
    CHECK_FALSE(Must(table.Submit({"-", "ann", "third", "rules", 2})));

    CHECK(Must(table.NextToRun("me")) == "z");
    CHECK(Must(table.Claim("z", "token", 3600)).value().order == "order");
    CHECK(Must(table.NextToRun("me")) == "a");
    CHECK(Must(table.Submit({"-", "cat", "order", "rules", 2})) == "z");
    CHECK(Must(table.Submit({"m", "cat", "order", "new rules", 2})) == "m");
    CHECK(Must(table.Latest()).front().id == "m");
  });
}

TEST_CASE("JobTableTakesAResultOnlyFromTheLatestLease") {
  WithEachLedger([](const Store& store) {
    const JobTable table(store.ledger());
    Must(table.Submit({"job", "ann", "order", "rules", 1}));
    const Lease first = Must(table.Claim("job", "first-1", 3600)).value();
    CHECK_FALSE(Must(table.Claim("job", "second-1", 3600)));
    Must(table.Renew(first, -5, R"({"notes":[]})"));
    CHECK(Must(table.Find("job")).details == R"({"notes":[]})");
    CHECK_FALSE(Must(table.NextToRun("first")));
    CHECK(Must(table.NextToRun("second")) == "job");

    Must(table.Release(Must(table.Claim("job", "second-1", 3600)).value()));
    const Lease last = Must(table.Claim("job", "second-2", 3600)).value();
    CHECK(last.job.attempts == 2);
    Must(table.Renew(first, -5, "{}"));
    Must(table.Release(first));
    CHECK_FALSE(Must(table.NextToRun("third")));
    CHECK_FALSE(table.CheckHeld(first));
    CHECK_FALSE(Must(table.Finish(first, {JobState::kBuilt, "{}"})));

    CHECK(Must(table.Finish(last, {JobState::kRefused, "{}"})));
    CHECK(Must(table.Finish(last, {JobState::kRefused, "{}"})));
    CHECK_FALSE(Must(table.Finish(first, {JobState::kBuilt, "{}"})));
    CHECK_FALSE(Must(table.Claim("job", "third-1", 3600)));
    CHECK(Must(table.Find("job")).state == JobState::kRefused);
  });
}

TEST_CASE("HomeOfSchemaFiveOpensWholeWithItsUnfinishedJobsQueued") {
  const TempDir home;
  const Digest image = Digest::Of("image");
  {
    const auto old = Must(OpenLedger(home / "ledger.sqlite", LedgerMigrations().first(5)));
    Must(ImageIndex(*old).Add({image, 1, "{}", {"app"}}, {image}));
    Must(Reviews(*old).Decide({{"npm", "left", "unfamiliar"}, true}));
    Must(AuditLog(*old).Append(1, "{}"));
    Must(old->ExecuteScript(
        "INSERT INTO jobs VALUES ('z', 'ann', '', 'built', 1, 1, '{}'), "
        "('y', 'ann', 'order', 'running', 1, 1, ''), ('x', 'ann', 'other', 'queued', 0, 1, '')"));
  }
  const Store store = Must(Store::Open(home.path()));
  CHECK(Must(store.images().Find("app")).digest == image);
  CHECK(Must(store.reviews().Decisions()).size() == 1);
  CHECK(Must(store.log().Verify("")).number == 1);
  const JobTable table(store.ledger());
  CHECK(Must(table.Find("z")).details == "{}");
  CHECK(Must(table.Latest()).front().id == "x");
  CHECK(Must(table.NextToRun("me")) == "y");
  CHECK(Must(table.Claim("y", "token", 60)).value().order == "order");
}

}  // namespace
}  // namespace tidegate::test
