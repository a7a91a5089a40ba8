#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/process.h"
#include "support/temp_dir.h"

namespace tidegate {
class Database;
}

namespace tidegate::test {

/// Debian's PostgreSQL on a free loopback port, with one empty database. It ends with the thread
/// that made it. A commit with `synchronous_commit = on` takes effect and is then never answered.
class Postgres {
 public:
  static constexpr std::string_view kPassword = "fixture-s3cret";

  /// Reports a skip if it is false.
  static bool IsInstalled();

  Postgres();
  Postgres(const Postgres&) = delete;
  Postgres& operator=(const Postgres&) = delete;
  ~Postgres() { Crash(); }

  std::string Url() const;
  std::unique_ptr<Database> Connect() const;
  /// Gives a home its URL.
  void Enrol(const Path& home) const;

  /// Ends it with no checkpoint and no goodbye to its clients.
  void Crash();
  /// On the same port. Returns once it answers.
  void Start();

 private:
  TempDir folder_;
  /// Bound but not listening, which keeps the port from others while the server is down.
  UniqueFd reservation_;
  int port_ = 0;
  std::optional<ChildProcess> process_;
};

}  // namespace tidegate::test
