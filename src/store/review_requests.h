#pragma once

#include <string>
#include <vector>

#include "store/reviews.h"

namespace tidegate {

/// Which of a server's callers asked for what waits for review, so that none approves its own.
class ReviewRequests {
 public:
  explicit ReviewRequests(Database& ledger) : ledger_(ledger) {}

  Status Add(const ReviewKey& key, std::string_view requester) const;
  /// Only if the finding is not in the queue yet: a reviewer may vet what they are to decide.
  Status AddIfFirst(const ReviewKey& key, std::string_view requester) const;
  Result<std::vector<std::string>> RequestersOf(const ReviewKey& key) const;

 private:
  Database& ledger_;
};

}  // namespace tidegate
