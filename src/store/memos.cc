#include "store/memos.h"

#include <algorithm>
#include <array>

#include "core/text.h"
#include "store/database.h"

namespace tidegate {
namespace {

/// As stored in the ledger.
std::string_view NameOf(MemoKind kind) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"accelerator", "debian-package", "debian-choice", "first-hash", "guest-kernel",
       "runtime-layer", "script-result", "package-layer", "stdlib-bytecode", "survey",
       "base-runtime", "tar-layer", "whole-build", "content-facts", "dependant", "download",
       "sound-layer", "load-failure", "archive-index"});
  return kNames[static_cast<std::size_t>(kind)];
}

Result<Database*> KeeperOf(MemoKind kind, Database& ledger) {
  const bool is_of_one_machine = kind == MemoKind::kAccelerator || kind == MemoKind::kWholeBuild ||
                                 kind == MemoKind::kLoadFailure || kind == MemoKind::kSoundLayer;
  return is_of_one_machine ? ledger.Unshared() : &ledger;
}

}  // namespace

Result<std::optional<Memo>> Memos::Find(MemoKind kind, std::string_view key) const {
  Database* keeper = TRY(KeeperOf(kind, ledger_));
  const std::vector<Row> rows = TRY(keeper->Query(
      "SELECT value, blob, saved_at FROM memos WHERE kind = ? AND key = ?", {NameOf(kind), key}));
  if (rows.empty()) return std::nullopt;
  Memo memo{.value = rows[0].Text(0), .saved_at = rows[0].Integer(2)};
  if (!rows[0].Text(1).empty()) memo.blob = TRY(Digest::Parse(rows[0].Text(1)));
  return memo;
}

Status Memos::Save(MemoKind kind, std::string_view key, const Memo& memo) const {
  const std::string blob = memo.blob ? memo.blob->ToString() : "";
  Database* keeper = TRY(KeeperOf(kind, ledger_));
  return keeper->Execute(
      "INSERT INTO memos VALUES (?, ?, ?, NULLIF(?, ''), ?) ON CONFLICT (kind, key) DO UPDATE "
      "SET value = excluded.value, blob = excluded.blob, saved_at = excluded.saved_at",
      {NameOf(kind), key, memo.value, blob, memo.saved_at});
}

Status Memos::ForgetBlob(const Digest& blob) const {
  TRY(ledger_.Execute("DELETE FROM memos WHERE blob = ?", {blob.ToString()}));
  // A whole build leads to many blobs, and names none.
  Database* keeper = TRY(KeeperOf(MemoKind::kWholeBuild, ledger_));
  return keeper->Execute("DELETE FROM memos WHERE kind = ?", {NameOf(MemoKind::kWholeBuild)});
}

Result<std::vector<std::string>> Memos::ValuesOf(MemoKind kind) const {
  std::vector<std::string> values;
  Database* keeper = TRY(KeeperOf(kind, ledger_));
  for (const Row& row :
       TRY(keeper->Query("SELECT value FROM memos WHERE kind = ?", {NameOf(kind)})))
    values.push_back(row.Text(0));
  return values;
}

Result<std::vector<std::string>> Memos::BlobsOf(MemoKind kind) const {
  std::vector<std::string> blobs;
  for (const Row& row : TRY(ledger_.Query(
           "SELECT blob FROM memos WHERE kind = ? AND blob IS NOT NULL", {NameOf(kind)}))) {
    blobs.push_back(TRY(Digest::Parse(row.Text(0))).Hex());
  }
  return blobs;
}

Result<std::map<std::string, std::string>> Memos::FindEach(
    MemoKind kind, const std::vector<std::string>& keys) const {
  // A short batch repeats its last key, so that one prepared statement serves all.
  const std::size_t batch = keys.size() == 1 ? 1 : 100;
  const std::string sql = fmt::format("SELECT key, value FROM memos WHERE kind = ? AND key IN ({})",
                                      Join(std::vector<std::string_view>(batch, "?"), ", "));
  std::map<std::string, std::string> values;
  for (std::size_t start = 0; start < keys.size(); start += batch) {
    SqlParameters parameters = {NameOf(kind)};
    for (std::size_t i = start; i < start + batch; ++i) {
      parameters.emplace_back(std::string_view(keys[std::min(i, keys.size() - 1)]));
    }
    for (const Row& row : TRY(ledger_.Query(sql, parameters))) values[row.Text(0)] = row.Text(1);
  }
  return values;
}

Result<std::map<std::string, std::string>> Memos::FindAllUnder(
    MemoKind kind, const std::vector<std::string>& prefixes) const {
  std::map<std::string, std::string> values;
  if (prefixes.empty()) return values;
  const auto after = [](std::string prefix) {
    ++prefix.back();
    return prefix;
  };
  // Few packages have rows, so one pass over the keys shows which of many are worth a query.
  std::vector<std::string> wanted = prefixes;
  if (const std::size_t most_keys = 2 * prefixes.size(); prefixes.size() > 1) {
    const std::vector<Row> keys =
        TRY(ledger_.Query("SELECT key FROM memos WHERE kind = ? ORDER BY key LIMIT ?",
                          {NameOf(kind), static_cast<std::int64_t>(most_keys)}));
    std::erase_if(wanted, [&](const std::string& prefix) {
      const auto first = std::ranges::lower_bound(
          keys, prefix, {}, [](const Row& row) -> auto& { return row.Text(0); });
      return first == keys.end() ? keys.size() < most_keys : !first->Text(0).starts_with(prefix);
    });
  }
  for (const std::string& prefix : wanted) {
    for (const Row& row :
         TRY(ledger_.Query("SELECT key, value FROM memos WHERE kind = ? AND key >= ? AND key < ?",
                           {NameOf(kind), prefix, after(prefix)})))
      values[row.Text(0)] = row.Text(1);
  }
  return values;
}

}  // namespace tidegate
