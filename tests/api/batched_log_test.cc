#include "api/batched_log.h"

#include "api/builds/worker_process.h"
#include "core/text.h"
#include "store/ledgers.h"

namespace tidegate::test {
namespace {

TEST_CASE("LogBatchWhoseCommitWasNeverAnsweredIsNotWrittenTwice") {
  if (!Postgres::IsInstalled()) return;
  const Postgres server;
  const TempDir home;
  server.Enrol(home.path());
  const std::unique_ptr<Database> database = server.Connect();
  Must(postgres::CreateSchema(*database));
  Must(database->ExecuteScript(R"sql(
      CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN SET LOCAL synchronous_commit = on; RETURN NULL; END';
      CREATE TRIGGER stall AFTER INSERT ON log FOR EACH ROW WHEN (NEW.number = 1)
        EXECUTE FUNCTION stall())sql"));

  const Store store = Must(Store::Open(home.path()));
  api::Monitor monitor;
  api::BatchedLog log(store, monitor);
  Must(log.Add("ann", SharedBytes(std::string(R"({"event":"once"})"))));
  REQUIRE(Eventually([&] {
    return !Must(database->Query("SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                                 "WHERE wait_event = 'SyncRep'"))
                .empty();
  }));
  REQUIRE(Eventually([&] { return static_cast<bool>(log.Flush()); }));
  CHECK(store.ledger().HasLostContact());
  CHECK(Must(store.log().Verify("")).number == 1);
}

}  // namespace
}  // namespace tidegate::test
