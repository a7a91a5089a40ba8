#include "store/postgres_connection.h"

#include "core/text.h"
#include "store/ledgers.h"

namespace tidegate::test {
namespace {

TEST_CASE("PostgresParametersAreNumberedAsInSqlite") {
  CHECK(postgres::WithNumberedParameters("? '?''?' ?1 ?5 ?") == "$1 '?''?' $1 $5 $6");
}

TEST_CASE("PostgresUrlThatIsMalformedIsRefusedWithoutBeingQuoted") {
  for (const char* url :
       {"mysql://u:s3cret@db.example/d", "password=s3cret", "postgres://u:a@s3cret@db.example/d",
        "postgres://u:s3cret/a@db.example/d", "postgres://u:s3cret%zz@db.example/d",
        "postgres://u@db.example/d?s3cret", "postgres://u:s3cret @db.example/d", ""}) {
    const Error error = MustFail(postgres::DatabaseUrl::Parse(url));
    CHECK(error.code() == Code::kBadInput);
    CHECK_FALSE(Contains(error.message() + error.hint(), "s3cret"));
  }
  CHECK(Must(postgres::DatabaseUrl::Parse("\xef\xbb\xbfpostgres://localhost/d\r\n")).is_local());
  CHECK_FALSE(Must(postgres::DatabaseUrl::Parse("postgres://localhost,db.example/d")).is_local());

  const TempDir home;
  std::filesystem::create_symlink("unmounted", home / postgres::kUrlFile);
  CHECK_FALSE(Store::Open(home.path()));
}

}  // namespace
}  // namespace tidegate::test
