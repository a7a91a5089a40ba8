#include "store/reviews.h"

#include <algorithm>
#include <set>
#include <utility>

#include "api/v1/handlers.h"
#include "core/json_reader.h"
#include "core/json_writer.h"
#include "core/settings_reader.h"
#include "core/text.h"
#include "gate/decisions.h"
#include "pipeline/record.h"
#include "store/audit_log.h"
#include "store/database.h"
#include "workflow/review.h"

namespace tidegate::api {
namespace {

using Change = std::function<Result<std::vector<Decision>>(Context&)>;

Response DecisionsResponse(const std::vector<Decision>& decisions) {
  Json list = Json::Array();
  for (const Decision& decision : decisions) list.Push(ToJson(decision));
  return {.body = Json::Object({{"verdict", "allow"}, {"decisions", list}}).Compact()};
}

ReviewSelection ReadReviewSelection(SettingsReader& reader) {
  ReviewSelection selection;
  reader.Read("reviews", selection.references);
  reader.Read("rule", selection.rule);
  if (selection.references.empty()) reader.Reject("reviews", "must name at least one");
  return selection;
}

Ruling ReadRuling(SettingsReader& reader, const Caller& caller, bool approved) {
  Ruling ruling{.approved = approved, .by = caller.name};
  reader.Read("reason", ruling.reason);
  reader.Read("expires", ruling.expires);
  if (ruling.reason.empty()) reader.Reject("reason", "must say why");
  return ruling;
}

/// What a finding has in common with the decisions that answer it. A pinned download or a skip
/// differs from it in its detail, and an advisory that is set aside in its rule and hash.
ReviewKey MatterOf(ReviewKey key) {
  if (key.rule == NameOf(Rule::kVulnerability) || key.rule == NameOf(Rule::kMalware))
    return SetAsideKey(key);
  if (key.rule == NameOf(Rule::kScriptNetwork)) key.detail.clear();
  return key;
}

Result<std::set<ReviewKey>> AskedForBy(const Store& store, const Caller& caller) {
  auto requesters = TRY(ReviewRequests(store.ledger()).Requesters());
  std::set<ReviewKey> keys;
  for (const WaitingReview& review : TRY(store.reviews().Queued())) {
    if (std::ranges::count(requesters[review.key.Id()], caller.name) > 0)
      keys.insert(MatterOf(review.key));
  }
  return keys;
}

/// Commits the change, durably, unless it would approve something that the caller asked for.
Result<Response> CommitChange(Service& service, const Caller& caller, const SettingsReader& body,
                              const Change& change) {
  TRY(body.Finish().Hint("/v1/openapi.json describes the request"));
  // So that the log shows the answers that came before the decision before it.
  TRY(service.FlushLog());
  Progress silence;
  const std::unique_ptr<Context> context = TRY(service.PrivateContext(silence));
  const ActingFor acting(caller.name);
  std::vector<Decision> decisions;
  bool is_its_own = false;
  const Status committed =
      context->store.ledger().Transaction(Durability::kDurable, [&]() -> Status {
        decisions = TRY(change(*context));
        const std::set<ReviewKey> asked_for = TRY(AskedForBy(context->store, caller));
        for (const Decision& decision : decisions) {
          if (!decision.approved || !decision.IsInForce(context->now())) continue;
          is_its_own = asked_for.contains(MatterOf(decision.key));
          if (is_its_own) {
            return Error(Code::kBadInput, "{} asked for {}, so it may not approve it", caller.name,
                         decision.key.Spec());
          }
        }
        return Ok{};
      });
  if (is_its_own) return Problem(403, committed.error().message(), "ask another reviewer");
  if (!committed) return committed.error();
  return DecisionsResponse(decisions);
}

Result<Response> ApproveOrReject(Service& service, const Caller& caller, JsonView body,
                                 bool approved) {
  SettingsReader reader(body);
  const ReviewSelection selection = ReadReviewSelection(reader);
  Ruling ruling = ReadRuling(reader, caller, approved);
  if (approved) reader.Read("downloads", ruling.fetches_downloads);
  return CommitChange(service, caller, reader,
                      [&](Context& context) { return Decide(context, selection, ruling); });
}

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

Result<Json> WaitingJson(const Store& store, const std::vector<WaitingReview>& waiting) {
  auto requesters = TRY(ReviewRequests(store.ledger()).Requesters());
  Json list = Json::Array();
  for (const WaitingReview& review : waiting) {
    list.Push(ToJson(review.key)
                  .Add("message", review.message)
                  .Add("via", review.via)
                  .Add("evidence", review.evidence)
                  .Add("first_seen", FormatTimestamp(review.first_seen))
                  .Add("requested_by", requesters[review.key.Id()]));
  }
  return list;
}

Result<std::vector<Decision>> DecisionsOnRecord(const Context& context) {
  std::vector<Decision> decisions = TRY(context.store.reviews().Decisions());
  std::ranges::copy(context.policy.decisions, std::back_inserter(decisions));
  return decisions;
}

Result<Response> SendReviews(Service& service, const Request& /*request*/) {
  const std::shared_ptr<Context> context = service.Current().context;
  const Json list = TRY(WaitingJson(context->store, TRY(ListWaiting(*context))));
  return Response{.body = Json::Object({{"verdict", "allow"}, {"waiting", list}}).Compact()};
}

Result<Response> SendDecisions(Service& service, const Request& /*request*/) {
  const std::shared_ptr<Context> context = service.Current().context;
  return DecisionsResponse(TRY(DecisionsOnRecord(*context)));
}

Result<Response> Approve(Service& service, const Caller& caller, JsonView body) {
  return ApproveOrReject(service, caller, body, true);
}

Result<Response> Reject(Service& service, const Caller& caller, JsonView body) {
  return ApproveOrReject(service, caller, body, false);
}

Result<Response> RevokeDecisions(Service& service, const Caller& caller, JsonView body) {
  SettingsReader reader(body);
  const ReviewSelection selection = ReadReviewSelection(reader);
  return CommitChange(service, caller, reader,
                      [&](Context& context) { return Revoke(context, selection); });
}

Result<Response> SetAdvisoriesAside(Service& service, const Caller& caller, JsonView body) {
  SettingsReader reader(body);
  std::string release;
  std::vector<std::string> advisories;
  reader.Read("release", release);
  reader.Read("advisories", advisories);
  if (advisories.empty()) reader.Reject("advisories", "must name at least one");
  const Ruling ruling = ReadRuling(reader, caller, true);
  return CommitChange(service, caller, reader, [&](Context& context) {
    return SetAside(context, release, advisories, ruling);
  });
}

Result<Response> Skip(Service& service, const Caller& caller, JsonView body) {
  SettingsReader reader(body);
  const ReviewSelection selection = ReadReviewSelection(reader);
  const Ruling ruling = ReadRuling(reader, caller, true);
  return CommitChange(service, caller, reader,
                      [&](Context& context) { return SkipScripts(context, selection, ruling); });
}

Result<Response> PinUrl(Service& service, const Caller& caller, JsonView body) {
  SettingsReader reader(body);
  std::string review;
  std::string url;
  std::string sha256;
  reader.Read("review", review);
  reader.Read("url", url);
  reader.Read("sha256", sha256);
  const Ruling ruling = ReadRuling(reader, caller, true);
  return CommitChange(service, caller, reader, [&](Context& context) {
    return PinDownload(context, review, url, sha256, ruling);
  });
}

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
