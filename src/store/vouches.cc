#include "store/vouches.h"

#include "store/database.h"

namespace tidegate {

Status Vouches::Add(const Dependants& dependants, Timestamp now) const {
  if (dependants.empty()) return Ok{};
  return ledger_.Transaction(Durability::kCache, [&]() -> Status {
    for (const auto& [package, by] : dependants) {
      TRY(ledger_.Execute("INSERT INTO vouches VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
                          {NameOf(package.ecosystem()), package.name(), by.ToString(), now}));
    }
    return Ok{};
  });
}

Result<std::vector<Release>> Vouches::For(const PackageId& package) const {
  const std::vector<Row> rows = TRY(ledger_.Query(
      "SELECT by_release FROM vouches WHERE ecosystem = ? AND name = ? ORDER BY at DESC",
      {NameOf(package.ecosystem()), package.name()}));
  std::vector<Release> releases;
  for (const Row& row : rows) {
    const std::string& text = row.Text(0);
    const std::size_t at = text.rfind('@');
    releases.push_back(
        {TRY(PackageId::Parse(package.ecosystem(), text.substr(0, at))), text.substr(at + 1)});
  }
  return releases;
}

}  // namespace tidegate
