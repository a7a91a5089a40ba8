#include <utility>

#include "api/v1/handlers.h"
#include "core/json_reader.h"
#include "core/json_writer.h"
#include "core/text.h"
#include "store/log_page.h"

namespace tidegate::api {
namespace {

constexpr std::int64_t kMostLogEntries = 200;

/// Leaves `value` as it is if the request does not give one.
Status ReadCount(const Request& request, std::string_view name, std::int64_t most,
                 std::int64_t& value) {
  if (request.Query(name).empty()) return Ok{};
  const std::uint64_t given = ParseUnsigned(request.Query(name)).value_or(0);
  if (given == 0 || std::cmp_greater(given, most)) {
    return Error(Code::kBadInput, "{} must be a whole number from 1 to {}", name, most)
        .Hint("/v1/openapi.json describes the request");
  }
  value = static_cast<std::int64_t>(given);
  return Ok{};
}

}  // namespace

Result<Response> SendLog(Service& service, const Request& request) {
  LogQuery query{.kind = std::string(request.Query("event"))};
  TRY(ReadCount(request, "before", INT64_MAX, query.before));
  TRY(ReadCount(request, "limit", kMostLogEntries, query.limit));
  TRY(service.FlushLog());
  const std::shared_ptr<Context> context = service.Current().context;
  const LogPage page = TRY(ReadLogPage(context->store.ledger(), query));
  Json entries = Json::Array();
  for (const LogEntry& entry : page.entries) {
    const JsonDocument event = TRY(JsonDocument::Parse(entry.event)
                                       .As(Code::kIntegrity)
                                       .While(fmt::format("entry {} of the log", entry.number))
                                       .Hint("run `tidegate audit verify`"));
    entries.Push(Json::Object({{"number", entry.number},
                               {"at", FormatTimestamp(entry.at)},
                               {"hash", entry.hash},
                               {"event", Json(event.root())}}));
  }
  return Response{
      .body = Json::Object({{"entries", entries}, {"next_before", page.next_before}}).Compact()};
}

}  // namespace tidegate::api
