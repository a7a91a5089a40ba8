#include "store/ledger.h"

#include "store/database.h"
#include "support/catch.h"
#include "support/temp_dir.h"

namespace tidegate::test {
namespace {

TEST_CASE("LedgerMigratesAndKeepsItsRows") {
  const TempDir home;
  const std::vector<std::string_view> steps = {
      "CREATE TABLE t (a)", "ALTER TABLE t ADD b DEFAULT 7", "CREATE TABLE u (a); not sql"};
  const auto open = [&](std::size_t count) {
    return OpenLedger(home / "ledger", std::span(steps).first(count));
  };
  Must(Must(open(1))->Execute("INSERT INTO t VALUES ('kept')"));

  // A step that fails undoes those before it.
  CHECK_FALSE(open(3));
  CHECK(open(1));

  const std::vector<Row> rows = Must(Must(open(2))->Query("SELECT a, b FROM t"));
  CHECK(rows.at(0).Text(0) == "kept");
  CHECK(rows.at(0).Integer(1) == 7);
  CHECK_CONTAINS(MustFail(open(1)).hint(), "upgrade tidegate");
}

}  // namespace
}  // namespace tidegate::test
