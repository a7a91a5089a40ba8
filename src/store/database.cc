#include "store/database.h"

#include <algorithm>
#include <cstdlib>

#include "core/text.h"

namespace tidegate {

std::int64_t Row::Integer(std::size_t column) const {
  return std::strtoll(columns_[column].c_str(), nullptr, 10);
}

Status Database::Execute(std::string_view sql, const SqlParameters& parameters) {
  TRY(Query(sql, parameters));
  return Ok{};
}

Status Database::InsertRows(std::string_view table, const std::vector<std::string>& columns,
                            const SqlParameters& values) {
  constexpr std::size_t kRowsAtOnce = 32;
  const std::string row = "(" + Join(std::vector<std::string>(columns.size(), "?"), ", ") + ")";
  for (auto next = values.begin(); next != values.end();) {
    const std::size_t rows =
        std::min(kRowsAtOnce, static_cast<std::size_t>(values.end() - next) / columns.size());
    const auto end = next + static_cast<std::ptrdiff_t>(rows * columns.size());
    TRY(Execute(fmt::format("INSERT INTO {} ({}) VALUES {}", table, Join(columns, ", "),
                            Join(std::vector<std::string_view>(rows, row), ", ")),
                SqlParameters(next, end)));
    next = end;
  }
  return Ok{};
}

Status Database::Transaction(Durability durability, const std::function<Status()>& body) {
  return Atomically(durability, [&]() -> Status {
    if (fence_) TRY(fence_());
    return body();
  });
}

}  // namespace tidegate
