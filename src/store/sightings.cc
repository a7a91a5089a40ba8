#include "store/sightings.h"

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

}  // namespace tidegate
