#pragma once

#include <functional>

#include "store/postgres_ledger.h"
#include "store/store.h"
#include "support/catch.h"
#include "support/postgres.h"

namespace tidegate::test {

/// Runs a test on a fresh home with each kind of ledger.
inline void WithEachLedger(const std::function<void(const Store&)>& test) {
  {
    INFO("SQLite");
    const TempDir home;
    test(Must(Store::Open(home.path())));
  }
  if (!Postgres::IsInstalled()) return;
  INFO("PostgreSQL");
  const TempDir home;
  const Postgres server;
  server.Enrol(home.path());
  Must(postgres::CreateSchema(*server.Connect()));
  test(Must(Store::Open(home.path())));
}

}  // namespace tidegate::test
