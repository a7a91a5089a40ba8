#include "store/review_requests.h"

#include "store/database.h"

namespace tidegate {

Status ReviewRequests::Add(const ReviewKey& key, std::string_view requester) const {
  return ledger_.Execute("INSERT INTO review_requests VALUES (?, ?) ON CONFLICT DO NOTHING",
                         {key.Id(), requester});
}

Status ReviewRequests::AddIfFirst(const ReviewKey& key, std::string_view requester) const {
  const std::vector<Row> queued = TRY(ledger_.Query(
      "SELECT 1 FROM reviews WHERE (ecosystem, name, rule, version, integrity, detail) = "
      "(?, ?, ?, ?, ?, ?)",
      {key.ecosystem, key.name, key.rule, key.version, key.integrity, key.detail}));
  return queued.empty() ? Add(key, requester) : Ok{};
}

Result<std::vector<std::string>> ReviewRequests::RequestersOf(const ReviewKey& key) const {
  std::vector<std::string> requesters;
  for (const Row& row : TRY(ledger_.Query(
           "SELECT requester FROM review_requests WHERE review = ? ORDER BY 1", {key.Id()})))
    requesters.push_back(row.Text(0));
  return requesters;
}

}  // namespace tidegate
