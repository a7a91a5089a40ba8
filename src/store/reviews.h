#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"
#include "core/timestamp.h"

namespace tidegate {

class Database;

/// Exactly what a decision covers. For a rule about a name, the last three are empty.
struct ReviewKey {
  /// Short, and the same in every home.
  std::string Id() const;
  /// "ecosystem:name@version".
  std::string Spec() const;
  auto operator<=>(const ReviewKey&) const = default;

  std::string ecosystem;
  std::string name;
  std::string rule;
  std::string version;
  /// The archive's hash.
  std::string integrity;
  /// What else must stay the same, such as the advisory's id.
  std::string detail;
};

struct WaitingReview {
  ReviewKey key;
  std::string message;
  /// The chain of dependants, as text.
  std::string via;
  Timestamp first_seen = 0;
  /// When the finding ends by itself; zero for never.
  Timestamp lapses_at = 0;
  /// Untrusted lines for the reviewer to read, such as what a script did.
  std::string evidence;
};

struct Decision {
  bool IsInForce(Timestamp now) const { return expires_at == 0 || now < expires_at; }

  ReviewKey key;
  bool approved = false;
  std::string by;
  std::string reason;
  Timestamp decided_at = 0;
  /// Zero for never.
  Timestamp expires_at = 0;
};

/// The findings that have needed review, and what reviewers decided.
class Reviews {
 public:
  explicit Reviews(Database& ledger) : ledger_(ledger) {}

  Status Enqueue(const WaitingReview& review) const;
  /// Decided ones too, oldest first.
  Result<std::vector<WaitingReview>> Queued() const;

  /// Replaces an earlier decision on the same key. One is revoked by making it expire.
  Status Decide(const Decision& decision) const;

  /// Expired ones too.
  Result<std::vector<Decision>> Decisions() const;

 private:
  Database& ledger_;
};

/// Which of a server's callers asked for what waits for review, so that none approves its own.
class ReviewRequests {
 public:
  explicit ReviewRequests(Database& ledger) : ledger_(ledger) {}

  Status Add(std::string_view review_id, std::string_view requester) const;
  /// Only if the finding is not in the queue yet: a reviewer may vet what they are to decide.
  Status AddIfFirst(const ReviewKey& key, std::string_view requester) const;
  /// Sorted names, by ReviewKey::Id().
  Result<std::map<std::string, std::vector<std::string>>> Requesters() const;

  /// Of the undecided findings that `requester` alone asked for, takes the oldest out of the queue
  /// until `most` are left, but none that is `spared`. Returns how many went.
  Result<std::int64_t> DropOldest(const std::string& requester, std::int64_t most,
                                  const std::set<ReviewKey>& spared) const;

 private:
  /// Oldest first.
  Result<std::vector<ReviewKey>> UndecidedAskedOnlyBy(const std::string& requester) const;

  Database& ledger_;
};

}  // namespace tidegate
