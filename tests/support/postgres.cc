#include "support/postgres.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <stdexcept>
#include <thread>

#include "store/postgres_ledger.h"
#include "support/outside_data.h"
#include "support/trees.h"

namespace tidegate::test {
namespace {

std::optional<Path> PostgresPrograms() {
  const Result<std::vector<Path>> versions = ListDirectory("/usr/lib/postgresql");
  for (const Path& version : *versions) {
    if (Exists(version / "bin/initdb")) return version / "bin";
  }
  return std::nullopt;
}

/// PostgreSQL refuses to run as root, so root gives `folder` away and runs it as nobody.
Command PostgresCommand(const std::string& program, std::vector<std::string> arguments,
                        const Path& folder) {
  const Path path = PostgresPrograms().value() / program;
  if (geteuid() != 0) return {path, std::move(arguments), {}, folder};
  RunTool("chown", {"-R", "nobody", folder});
  arguments.insert(arguments.begin(), {"--reuid=nobody", "--regid=nogroup", "--clear-groups",
                                       "--pdeathsig=QUIT", path.string()});
  return {FindProgram("setpriv").value(), std::move(arguments), {}, folder};
}

/// initdb takes seconds, so its result is kept beside the tests.
Path FreshCluster() {
  const Path tests = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const std::string version = PostgresPrograms().value().parent_path().filename();
  Path kept = tests / fmt::format("postgres-{}.tar", version);
  const Result<UniqueFd> lock = LockPath(tests, LockMode::kExclusive);
  if (Exists(kept)) return kept;
  const TempDir folder;
  WriteFile(folder / "password", Postgres::kPassword);
  const ProcessOutput made = *RunProcess(
      PostgresCommand("initdb",
                      {"--pgdata=data", "--username=tidegate", "--pwfile=password",
                       "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync",
                       // A locale that does not sort as bytes do, as most real databases have.
                       "--locale-provider=icu", "--icu-locale=en", "--wal-segsize=1"},
                      folder.path()),
      {}, 240);
  const Path staged = kept.string() + ".new";
  if (made.status != 0 || RunTool("tar", {"-cf", staged, "data"}, folder.path()).status != 0)
    throw std::runtime_error("initdb failed: " + made.err);
  std::filesystem::rename(staged, kept);
  return kept;
}

}  // namespace

bool Postgres::IsInstalled() {
  return Needs(PostgresPrograms().has_value(), "postgresql");
}

Postgres::Postgres() : reservation_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const int yes = 1;
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  if (setsockopt(reservation_.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
      bind(reservation_.get(), reinterpret_cast<sockaddr*>(&address), size) != 0 ||
      getsockname(reservation_.get(), reinterpret_cast<sockaddr*>(&address), &size) != 0) {
    throw std::runtime_error("no free port");
  }
  port_ = ntohs(address.sin_port);
  RunTool("tar", {"-xf", FreshCluster()}, folder_.path());
  Start();
}

std::string Postgres::Url() const {
  return fmt::format("postgresql://tidegate:{}@127.0.0.1:{}/postgres", kPassword, port_);
}

std::unique_ptr<Database> Postgres::Connect() const {
  return postgres::OpenDatabase(*postgres::DatabaseUrl::Parse(Url()), folder_.path());
}

void Postgres::Enrol(const Path& home) const {
  WriteFile(home / postgres::kUrlFile, Url() + "\r\n");
}

void Postgres::Start() {
  const UniqueFd log(
      open((folder_ / "log").c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  process_.emplace(*ChildProcess::Start(
      PostgresCommand("postgres",
                      {"-D", "data", "-h", "127.0.0.1", "-p", std::to_string(port_), "-k", "", "-F",
                       "--shared_buffers=8MB", "--jit=off", "--autovacuum=off",
                       "--synchronous_commit=local", "--synchronous_standby_names=absent"},
                      folder_.path()),
      {log.get(), log.get(), log.get()}));
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (!Connect()->Query("SELECT 1")) {
    if (std::chrono::steady_clock::now() > deadline)
      throw std::runtime_error("PostgreSQL did not start: " + Slurp(folder_ / "log"));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

void Postgres::Crash() {
  if (!process_) return;
  kill(process_->pid(), SIGQUIT);
  process_->Wait();
  process_.reset();
}

}  // namespace tidegate::test
