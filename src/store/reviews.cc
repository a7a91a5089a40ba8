#include "store/reviews.h"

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

}  // namespace tidegate
