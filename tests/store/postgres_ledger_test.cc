#include "store/postgres_ledger.h"

#include "core/text.h"
#include "store/ledgers.h"
#include "store/postgres_connection.h"

namespace tidegate::test {
namespace {

TEST_CASE("PostgresLedgerIsOpenedOnlyIfThisTidegateKnowsIt") {
  if (!Postgres::IsInstalled()) return;
  const Postgres server;
  const TempDir home;
  WriteFile(home / postgres::kUrlFile, ReplaceAll(server.Url(), "fixture", "mistyped"));
  const Error refused = MustFail(Store::Open(home.path()));
  CHECK_CONTAINS(refused.message(), "password authentication failed");
  CHECK_FALSE(Contains(refused.message(), "s3cret"));

  server.Enrol(home.path());
  CHECK_CONTAINS(MustFail(Store::Open(home.path())).hint(), "tidegate fleet move");
  Must(postgres::CreateSchema(*server.Connect()));
  Must(Must(Store::Open(home.path())).ledger().Execute("UPDATE tidegate_schema SET version = 999"));
  CHECK_CONTAINS(MustFail(Store::Open(home.path())).hint(), "upgrade tidegate");
}

TEST_CASE("PostgresLedgerComesBackAfterACrashWithNoHalfTransaction") {
  if (!Postgres::IsInstalled()) return;
  Postgres server;
  const TempDir home;
  const TempDir other_home;
  server.Enrol(home.path());
  server.Enrol(other_home.path());
  Must(postgres::CreateSchema(*server.Connect()));
  const Store store = Must(Store::Open(home.path()));
  Must(store.memos().Save(MemoKind::kAccelerator, "kernel", {"kvm"}));
  Must(store.memos().Save(MemoKind::kArchiveFacts, "key", {"for all"}));

  CHECK_FALSE(store.ledger().Transaction(Durability::kDurable, [&]() -> Status {
    TRY(store.log().Append(1, "before"));
    server.Crash();
    server.Start();
    CHECK_FALSE(store.memos().Save(MemoKind::kArchiveFacts, "key", {"first try"}));
    CHECK_FALSE(store.memos().Save(MemoKind::kArchiveFacts, "key", {"second try"}));
    return Ok{};
  }));
  CHECK(store.ledger().HasLostContact());
  CHECK(Must(store.log().Tail(1)).empty());

  const Store other = Must(Store::Open(other_home.path()));
  CHECK(Must(other.memos().Find(MemoKind::kArchiveFacts, "key")).value().value == "for all");
  CHECK_FALSE(Must(other.memos().Find(MemoKind::kAccelerator, "kernel")));
  CHECK(Must(store.memos().Find(MemoKind::kAccelerator, "kernel")));
}

}  // namespace
}  // namespace tidegate::test
