#include "store/reviews.h"

#include <iterator>

#include "core/digest.h"
#include "store/database.h"

namespace tidegate {
namespace {

constexpr std::size_t kKeyColumns = 6;

SqlParameters WithKey(const ReviewKey& key, const SqlParameters& more = {}) {
  SqlParameters parameters = {key.ecosystem, key.name,      key.rule,
                              key.version,   key.integrity, key.detail};
  parameters.insert(parameters.end(), more.begin(), more.end());
  return parameters;
}

ReviewKey KeyOf(const Row& row) {
  return {row.Text(0), row.Text(1), row.Text(2), row.Text(3), row.Text(4), row.Text(5)};
}

/// `verb` is the start of a statement, up to its FROM.
Result<std::vector<Row>> OnQueuedReview(Database& ledger, std::string_view verb,
                                        const ReviewKey& key) {
  return ledger.Query(
      fmt::format("{} FROM reviews WHERE (ecosystem, name, rule, version, integrity, detail) = "
                  "(?, ?, ?, ?, ?, ?)",
                  verb),
      {key.ecosystem, key.name, key.rule, key.version, key.integrity, key.detail});
}

}  // namespace

std::string ReviewKey::Id() const {
  return Digest::Of(fmt::format("{}\n{}\n{}\n{}", Spec(), rule, integrity, detail))
      .Hex()
      .substr(0, 12);
}

std::string ReviewKey::Spec() const {
  return fmt::format("{}:{}{}{}", ecosystem, name, version.empty() ? "" : "@", version);
}

Status Reviews::Enqueue(const WaitingReview& review) const {
  return ledger_.Execute(
      "INSERT INTO reviews VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) "
      "ON CONFLICT (ecosystem, name, rule, version, integrity, detail) DO UPDATE "
      "SET message = excluded.message, via = excluded.via, lapses_at = excluded.lapses_at, "
      "evidence = excluded.evidence",
      WithKey(review.key,
              {review.message, review.via, review.first_seen, review.lapses_at, review.evidence}));
}

Result<std::vector<WaitingReview>> Reviews::Queued() const {
  std::vector<WaitingReview> queued;
  for (const Row& row :
       TRY(ledger_.Query("SELECT * FROM reviews ORDER BY first_seen, 1, 2, 3, 4"))) {
    queued.push_back({KeyOf(row), row.Text(kKeyColumns), row.Text(kKeyColumns + 1),
                      row.Integer(kKeyColumns + 2), row.Integer(kKeyColumns + 3),
                      row.Text(kKeyColumns + 4)});
  }
  return queued;
}

Status Reviews::Decide(const Decision& decision) const {
  TRY(
      ledger_.Execute("DELETE FROM decisions WHERE (ecosystem, name, rule, version, integrity, "
                      "detail) = (?, ?, ?, ?, ?, ?)",
                      WithKey(decision.key)));
  return ledger_.Execute(
      "INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      WithKey(decision.key, {std::int64_t{decision.approved ? 1 : 0}, decision.by, decision.reason,
                             decision.decided_at, decision.expires_at}));
}

Result<std::vector<Decision>> Reviews::Decisions() const {
  std::vector<Decision> decisions;
  for (const Row& row : TRY(ledger_.Query("SELECT * FROM decisions ORDER BY 1, 2, 3, 4, 5, 6"))) {
    decisions.push_back({KeyOf(row), row.Integer(kKeyColumns) != 0, row.Text(kKeyColumns + 1),
                         row.Text(kKeyColumns + 2), row.Integer(kKeyColumns + 3),
                         row.Integer(kKeyColumns + 4)});
  }
  return decisions;
}

Status ReviewRequests::Add(std::string_view review_id, std::string_view requester) const {
  return ledger_.Execute("INSERT INTO review_requests VALUES (?, ?) ON CONFLICT DO NOTHING",
                         {review_id, requester});
}

Status ReviewRequests::AddIfFirst(const ReviewKey& key, std::string_view requester) const {
  return TRY(OnQueuedReview(ledger_, "SELECT 1", key)).empty() ? Add(key.Id(), requester) : Ok{};
}

Result<std::map<std::string, std::vector<std::string>>> ReviewRequests::Requesters() const {
  std::map<std::string, std::vector<std::string>> requesters;
  for (const Row& row :
       TRY(ledger_.Query("SELECT review, requester FROM review_requests ORDER BY 1, 2")))
    requesters[row.Text(0)].push_back(row.Text(1));
  return requesters;
}

Result<std::vector<ReviewKey>> ReviewRequests::UndecidedAskedOnlyBy(
    const std::string& requester) const {
  auto requesters = TRY(Requesters());
  const std::vector<std::string> alone = {requester};
  std::vector<ReviewKey> keys;
  // Not by the whole key, since a pinned download has another detail than the finding it answers.
  for (const Row& row : TRY(ledger_.Query(
           "SELECT ecosystem, name, rule, version, integrity, detail FROM reviews r "
           "WHERE NOT EXISTS (SELECT 1 FROM decisions d WHERE d.ecosystem = r.ecosystem AND "
           "d.name = r.name AND d.rule = r.rule AND d.version = r.version) "
           "ORDER BY first_seen, 1, 2, 3, 4"))) {
    ReviewKey key{row.Text(0), row.Text(1), row.Text(2), row.Text(3), row.Text(4), row.Text(5)};
    if (requesters[key.Id()] == alone) keys.push_back(std::move(key));
  }
  return keys;
}

Result<std::int64_t> ReviewRequests::DropOldest(const std::string& requester, std::int64_t most,
                                                const std::set<ReviewKey>& spared) const {
  // Most callers are far from the limit, and need not hold up other writers.
  const std::vector<Row> asked =
      TRY(ledger_.Query("SELECT count(*) FROM review_requests WHERE requester = ?", {requester}));
  std::int64_t dropped = 0;
  if (asked.front().Integer(0) <= most) return dropped;
  // That count holds decided findings too.
  if (std::ssize(TRY(UndecidedAskedOnlyBy(requester))) <= most) return dropped;
  TRY(ledger_.Transaction(Durability::kCache, [&]() -> Status {
    const std::vector<ReviewKey> keys = TRY(UndecidedAskedOnlyBy(requester));
    for (const ReviewKey& key : keys) {
      if (std::ssize(keys) - dropped <= most) break;
      if (spared.contains(key)) continue;
      TRY(OnQueuedReview(ledger_, "DELETE", key));
      TRY(ledger_.Execute("DELETE FROM review_requests WHERE review = ?", {key.Id()}));
      ++dropped;
    }
    return Ok{};
  }));
  return dropped;
}

}  // namespace tidegate
