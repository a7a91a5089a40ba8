#include "store/sightings.h"

#include <algorithm>
#include <functional>

#include "store/database.h"

namespace tidegate {

Status Sightings::NoteAbsent(const PackageId& package, Timestamp now) const {
  return ledger_.Execute("INSERT INTO absences VALUES (?, ?) ON CONFLICT DO NOTHING",
                         {package.ToString(), now});
}

Result<std::optional<Timestamp>> Sightings::AbsentAt(const PackageId& package) const {
  const std::vector<Row> rows =
      TRY(ledger_.Query("SELECT asked_at FROM absences WHERE package = ?", {package.ToString()}));
  if (rows.empty()) return std::nullopt;
  return rows.front().Integer(0);
}

Result<Timestamp> Sightings::FirstSeen(const Release& release, Timestamp now) const {
  const std::string package = release.package.ToString();
  const std::vector<Row> rows =
      TRY(ledger_.Query("SELECT seen_at FROM sightings WHERE package = ? AND version = ?",
                        {package, release.version}));
  if (!rows.empty()) return rows.front().Integer(0);
  TRY(ledger_.Execute("INSERT INTO sightings VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                      {package, release.version, now}));
  return now;
}

Result<Timestamp> Sightings::FirstListed(const PackageId& package, const ListedVersions& listed,
                                         Timestamp now) const {
  // The row with no version stands for the listing.
  const std::vector<Row> rows = TRY(ledger_.Query(
      "SELECT seen_at FROM sightings WHERE package = ? AND version = ''", {package.ToString()}));
  if (!rows.empty()) return rows.front().Integer(0);
  Timestamp listed_at = now;
  TRY(ledger_.Transaction(Durability::kCache, [&]() -> Status {
    listed_at = TRY(FirstSeen({package, ""}, now));
    for (const std::string& version : listed()) TRY(FirstSeen({package, version}, now));
    return Ok{};
  }));
  return listed_at;
}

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
  std::vector<Row> rows =
      TRY(ledger_.Query("SELECT by_release, at FROM vouches WHERE ecosystem = ? AND name = ?",
                        {NameOf(package.ecosystem()), package.name()}));
  // Most names have no row, and setting up ORDER BY would cost more than finding that out.
  std::ranges::stable_sort(rows, std::greater(), [](const Row& row) { return row.Integer(1); });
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
