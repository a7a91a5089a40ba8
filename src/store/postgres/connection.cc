#include "store/postgres/connection.h"

#include <poll.h>

#include "core/process.h"
#include "core/text.h"
#include "store/postgres/pq_library.h"
#include "store/postgres/translation.h"

namespace tidegate::postgres {
namespace {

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

}  // namespace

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

}  // namespace tidegate::postgres
