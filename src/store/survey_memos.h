#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/result.h"

namespace tidegate {

class Database;

/// The values of the MemoKind::kSurvey memos that exist among `keys`, in one query for every
/// hundred.
Result<std::map<std::string, std::string>> FindSurveyMemos(Database& ledger,
                                                           const std::vector<std::string>& keys);

}  // namespace tidegate
