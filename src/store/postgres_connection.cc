#include "store/postgres_connection.h"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>

#include "core/process.h"
#include "core/shared_library.h"
#include "core/text.h"
#include "core/unicode.h"

namespace tidegate::postgres {
namespace {

/// libpq, loaded on first use, so that a home with SQLite neither needs it nor waits for it.
struct PqLibrary {
  bool is_whole = true;

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name
#define PQ_FUNCTION(f) decltype(&PQ##f) f = Load(decltype (&PQ##f)(), "PQ" #f)
  template <typename Function>
  Function Load(Function /*type*/, const char* name) {
    void* function = FindFunction("libpq.so.5", name);
    is_whole = is_whole && function != nullptr;
    return reinterpret_cast<Function>(function);
  }

  PQ_FUNCTION(clear);
  PQ_FUNCTION(connectdbParams);
  PQ_FUNCTION(conninfoFree);
  PQ_FUNCTION(conninfoParse);
  PQ_FUNCTION(consumeInput);
  PQ_FUNCTION(errorMessage);
  PQ_FUNCTION(finish);
  PQ_FUNCTION(flush);
  PQ_FUNCTION(ftype);
  PQ_FUNCTION(getResult);
  PQ_FUNCTION(getvalue);
  PQ_FUNCTION(isBusy);
  PQ_FUNCTION(nfields);
  PQ_FUNCTION(ntuples);
  PQ_FUNCTION(resultErrorField);
  PQ_FUNCTION(resultStatus);
  PQ_FUNCTION(sendQuery);
  PQ_FUNCTION(sendQueryParams);
  PQ_FUNCTION(setNoticeProcessor);
  PQ_FUNCTION(setnonblocking);
  PQ_FUNCTION(socket);
  PQ_FUNCTION(status);
  PQ_FUNCTION(transactionStatus);
#undef PQ_FUNCTION
};

const PqLibrary& Pq() {
  static const PqLibrary library;
  return library;
}

/// Must have succeeded before a function of Pq() is called.
Status LoadPq() {
  if (Pq().is_whole) return Ok{};
  return Error(Code::kSystem, "cannot load libpq.so.5, which a ledger in PostgreSQL needs")
      .Hint("install libpq5");
}

constexpr std::uint64_t kLongestUrlBytes = 8192;

Error MalformedUrl() {
  return Error(Code::kBadInput, "this is not a PostgreSQL URL")
      .Hint(
          "write postgresql://USER:PASSWORD@HOST:PORT/DATABASE on one line, with each @ / % or "
          "space in the password as %40 %2F %25 or %20");
}

/// libpq would take part of such a password for the host or the port, and quote it in errors.
bool HasStrayAtSign(std::string_view after_scheme) {
  const auto [authority, rest] = Cut(after_scheme, "/");
  return std::ranges::count(authority, '@') > 1 || Contains(rest, "@");
}

bool NamesOnlyThisMachine(std::string_view hosts) {
  return std::ranges::all_of(Words(hosts, ","), [](std::string_view host) {
    return host.starts_with('/') || host == "localhost" || host == "127.0.0.1" || host == "::1";
  });
}

constexpr Oid kBooleanType = 16;
constexpr Oid kBigintType = 20;
constexpr Oid kTextType = 25;

std::vector<Row> RowsOf(const PGresult* result) {
  std::vector<Row> rows;
  for (int row = 0; row < Pq().ntuples(result); ++row) {
    std::vector<std::string> columns;
    for (int column = 0; column < Pq().nfields(result); ++column) {
      std::string_view value = Pq().getvalue(result, row, column);
      if (Pq().ftype(result, column) == kBooleanType) value = value == "t" ? "1" : "0";
      columns.push_back(FromStoredText(value));
    }
    rows.emplace_back(std::move(columns));
  }
  return rows;
}

std::string_view FieldOf(const PGresult* result, int field) {
  const char* text = Pq().resultErrorField(result, field);
  return text != nullptr ? text : "";
}

constexpr char kEscape = 1;

}  // namespace

Result<DatabaseUrl> DatabaseUrl::Parse(std::string_view text) {
  text = Trim(WithoutBom(text));
  const auto [scheme, rest] = Cut(text, "://");
  if ((scheme != "postgresql" && scheme != "postgres") || HasStrayAtSign(rest) ||
      std::ranges::any_of(text, [](unsigned char c) { return c <= ' '; })) {
    return MalformedUrl();
  }
  TRY(LoadPq());
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
      Pq().conninfoParse(std::string(text).c_str(), nullptr), Pq().conninfoFree);
  if (!options) return MalformedUrl();
  std::map<std::string_view, std::string> given = {{"host", GetEnv("PGHOST").value_or("")},
                                                   {"hostaddr", GetEnv("PGHOSTADDR").value_or("")},
                                                   {"service", GetEnv("PGSERVICE").value_or("")}};
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) given[option->keyword] = option->val;
  }
  return DatabaseUrl(text, NamesOnlyThisMachine(given["host"]) &&
                               NamesOnlyThisMachine(given["hostaddr"]) && given["service"].empty());
}

Result<std::optional<DatabaseUrl>> DatabaseUrl::Find(const Path& home) {
  if (const std::optional<std::string> text = GetEnv(std::string(kUrlVariable)))
    return TRY(Parse(*text).While(kUrlVariable));
  const Path file = home / kUrlFile;
  // A broken link must not pass for "no URL": the home would use a ledger that lacks rejections.
  std::error_code ignored;
  if (std::filesystem::symlink_status(file, ignored).type() ==
      std::filesystem::file_type::not_found) {
    return std::nullopt;
  }
  const std::string text = TRY(ReadFile(file, kLongestUrlBytes).As(Code::kBadInput));
  return TRY(Parse(text).While(file.string()));
}

Result<std::unique_ptr<Connection>> Connection::Open(const DatabaseUrl& url) {
  const std::string tls = GetEnv("PGSSLMODE").value_or(url.is_local() ? "prefer" : "verify-full");
  // The URL overrides what comes before it.
  const std::vector<std::pair<const char*, const char*>> settings = {
      {"application_name", "tidegate"},
      {"connect_timeout", "10"},
      {"keepalives_idle", "10"},
      {"keepalives_interval", "5"},
      {"tcp_user_timeout", "20000"},
      {"sslmode", tls.c_str()},
      {"target_session_attrs", "read-write"},
      {"dbname", url.secret_text().c_str()},
      {"client_encoding", "UTF8"},
      {nullptr, nullptr}};
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : settings) {
    keys.push_back(key);
    values.push_back(value);
  }
  std::unique_ptr<Connection> connection(
      new Connection(Pq().connectdbParams(keys.data(), values.data(), 1)));
  PGconn* handle = connection->handle_;
  if (Pq().status(handle) != CONNECTION_OK || Pq().setnonblocking(handle, 1) != 0)
    return connection->Lose(Pq().errorMessage(handle));
  Pq().setNoticeProcessor(handle, [](void* /*unused*/, const char* /*notice*/) {}, nullptr);
  return connection;
}

Connection::~Connection() {
  Pq().finish(handle_);
}

Error Connection::Lose(std::string_view reason) {
  is_lost_ = true;
  return Error(Code::kSystem, "cannot reach the ledger in PostgreSQL: {}", Cut(reason, "\n").first)
      .Hint(fmt::format("check that it is running, and the URL in ${} or the home's {}",
                        kUrlVariable, kUrlFile));
}

bool Connection::IsReusable() const {
  // A server has nothing to say on an idle connection, but goodbye.
  pollfd socket{.fd = Pq().socket(handle_), .events = POLLIN};
  return !is_lost_ && Pq().transactionStatus(handle_) == PQTRANS_IDLE && poll(&socket, 1, 0) == 0;
}

bool Connection::HasFailedTransaction() const {
  return Pq().transactionStatus(handle_) == PQTRANS_INERROR;
}

Status Connection::AwaitResult(std::chrono::steady_clock::time_point deadline) {
  while (true) {
    const int unsent = Pq().flush(handle_);
    if (unsent < 0) return Lose(Pq().errorMessage(handle_));
    if (unsent == 0 && Pq().isBusy(handle_) == 0) return Ok{};
    if (std::chrono::steady_clock::now() > deadline)
      return Lose(fmt::format("no answer within {} s", kPatience.count()));
    pollfd socket{.fd = Pq().socket(handle_),
                  .events = static_cast<short>(unsent > 0 ? POLLIN | POLLOUT : POLLIN)};
    poll(&socket, 1, 1000);
    if (Pq().consumeInput(handle_) == 0) return Lose(Pq().errorMessage(handle_));
  }
}

Result<std::vector<Row>> Connection::Receive() {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  Result<std::vector<Row>> rows = std::vector<Row>();
  while (true) {
    TRY(AwaitResult(deadline));
    const std::unique_ptr<PGresult, void (*)(PGresult*)> result(Pq().getResult(handle_),
                                                                Pq().clear);
    if (!result) return rows;
    if (Pq().resultStatus(result.get()) != PGRES_FATAL_ERROR) {
      rows = RowsOf(result.get());
      continue;
    }
    const std::string_view message = FieldOf(result.get(), PG_DIAG_MESSAGE_PRIMARY);
    if (FieldOf(result.get(), PG_DIAG_SEVERITY_NONLOCALIZED) != "ERROR")
      return Lose(message.empty() ? Pq().errorMessage(handle_) : message);
    rows = Error(Code::kSystem, "the ledger in PostgreSQL: {}", message)
               .Hint("PostgreSQL's own log says more");
  }
}

Result<std::vector<Row>> Connection::Query(std::string_view sql, const SqlParameters& parameters) {
  std::vector<Oid> types(parameters.size());
  std::vector<std::string> texts(parameters.size());
  std::vector<const char*> values(parameters.size());
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (const auto* number = std::get_if<std::int64_t>(&parameters[i])) {
      types[i] = kBigintType;
      texts[i] = std::to_string(*number);
    } else if (const auto* text = std::get_if<std::string_view>(&parameters[i])) {
      types[i] = kTextType;
      texts[i] = ToStoredText(*text);
    } else {
      continue;
    }
    values[i] = texts[i].c_str();
  }
  if (is_lost_) return Lose("the connection broke");
  if (Pq().sendQueryParams(handle_, WithNumberedParameters(sql).c_str(),
                           static_cast<int>(values.size()), types.data(), values.data(), nullptr,
                           nullptr, 0) == 0) {
    return Lose(Pq().errorMessage(handle_));
  }
  return Receive();
}

Status Connection::ExecuteScript(const std::string& sql) {
  if (is_lost_) return Lose("the connection broke");
  if (Pq().sendQuery(handle_, sql.c_str()) == 0) return Lose(Pq().errorMessage(handle_));
  TRY(Receive());
  return Ok{};
}

std::string WithNumberedParameters(std::string_view sql) {
  std::string numbered;
  std::uint64_t highest = 0;
  bool is_quoted = false;
  for (std::size_t i = 0; i < sql.size(); ++i) {
    if (sql[i] == '\'') is_quoted = !is_quoted;
    if (sql[i] != '?' || is_quoted) {
      numbered += sql[i];
      continue;
    }
    const std::string_view rest = sql.substr(i + 1);
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
    const std::uint64_t number = ParseUnsigned(digits).value_or(highest + 1);
    highest = std::max(highest, number);
    numbered += fmt::format("${}", number);
    i += digits.size();
  }
  return numbered;
}

std::string ToStoredText(std::string_view bytes) {
  const bool is_utf8 = IsUtf8(bytes);
  std::string stored;
  stored.reserve(bytes.size());
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '\0' || c == kEscape || (byte >= 0x80 && !is_utf8)) {
      stored += fmt::format("{}{:02x}", kEscape, byte);
    } else {
      stored += c;
    }
  }
  return stored;
}

std::string FromStoredText(std::string_view stored) {
  std::string bytes;
  for (std::size_t at = stored.find(kEscape); at != std::string_view::npos;
       at = stored.find(kEscape)) {
    bytes += stored.substr(0, at);
    bytes += static_cast<char>(ParseUnsigned(stored.substr(at + 1, 2), 16).value_or('?'));
    stored.remove_prefix(std::min(at + 3, stored.size()));
  }
  bytes += stored;
  return bytes;
}

}  // namespace tidegate::postgres
