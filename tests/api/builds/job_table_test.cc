#include "api/builds/job_table.h"

#include "store/ledgers.h"

namespace tidegate::test {
namespace {

using api::JobState;
using api::JobTable;
using api::Lease;

TEST_CASE("JobTableJoinsIdenticalRequestsAndRunsTheOldestFirst") {
  WithEachLedger([](const Store& store) {
    const JobTable table(store.ledger());
    CHECK(Must(table.Submit({"z", "ann", "order", "rules", 2})) == "z");
    CHECK(Must(table.Submit({"-", "bob", "order", "new rules", 2})) == "z");
    CHECK(Must(table.Find("z")).callers == std::vector<std::string>{"ann", "bob"});
    CHECK(Must(table.Submit({"a", "ann", "other", "rules", 2})) == "a");
    CHECK_FALSE(Must(table.Submit({"-", "ann", "third", "rules", 2})));

    CHECK(Must(table.NextToRun("me")) == "z");
    CHECK(Must(table.Claim("z", "token", 3600)).value().request == "order");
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

}  // namespace
}  // namespace tidegate::test
