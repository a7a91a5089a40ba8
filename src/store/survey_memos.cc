#include "store/survey_memos.h"

#include <algorithm>

#include "core/text.h"
#include "store/database.h"

namespace tidegate {

Result<std::map<std::string, std::string>> FindSurveyMemos(Database& ledger,
                                                           const std::vector<std::string>& keys) {
  // A short batch repeats its last key, so that one prepared statement serves all.
  const std::size_t batch = keys.size() == 1 ? 1 : 100;
  const std::string sql =
      fmt::format("SELECT key, value FROM memos WHERE kind = 'survey' AND key IN ({})",
                  Join(std::vector<std::string_view>(batch, "?"), ", "));
  std::map<std::string, std::string> values;
  for (std::size_t start = 0; start < keys.size(); start += batch) {
    SqlParameters parameters;
    for (std::size_t i = start; i < start + batch; ++i) {
      parameters.emplace_back(std::string_view(keys[std::min(i, keys.size() - 1)]));
    }
    for (const Row& row : TRY(ledger.Query(sql, parameters))) values[row.Text(0)] = row.Text(1);
  }
  return values;
}

}  // namespace tidegate
