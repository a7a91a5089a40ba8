#include "pipeline/fact_store.h"

#include <algorithm>
#include <utility>

#include "core/digest.h"
#include "core/integrity.h"
#include "core/text.h"
#include "store/database.h"
#include "store/sightings.h"

namespace tidegate {
namespace {

std::string KeyOf(const Release& release) {
  return release.package.ToString() + "@" + release.version;
}

std::string RowKey(const Release& release, const std::string& archive, std::string_view how) {
  return fmt::format("{} {:.16} {}", KeyOf(release), Digest::Of(archive).Hex(), how);
}

/// A hash of another kind, or none, does not show that they differ.
bool MayBeSameArchive(const std::string& one, const std::string& other) {
  if (one == other) return true;
  const std::optional<Integrity> first = Integrity::Parse(one);
  const std::optional<Integrity> second = Integrity::Parse(other);
  return !first || !second || !first->Contradicts(*second);
}

Status DropStored(const Store& store, MemoKind kind, std::map<std::string, std::string>& texts) {
  std::vector<std::string> keys;
  keys.reserve(texts.size());
  for (const auto& [key, text] : texts) keys.push_back(key);
  for (const auto& [key, text] : TRY(store.memos().FindEach(kind, keys))) {
    if (texts.at(key) == text) texts.erase(key);
  }
  return Ok{};
}

Status SaveEach(const Store& store, MemoKind kind,
                const std::map<std::string, std::string>& texts) {
  for (const auto& [key, text] : texts)
    TRY(store.memos().Save(kind, key, {.value = text, .saved_at = Now()}));
  return Ok{};
}

}  // namespace

Result<std::shared_ptr<const FactStore::Texts>> FactStore::RowsOf(const PackageId& package) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto known = rows_.find(package); known != rows_.end()) return known->second;
  }
  TRY(Prefetch({package}));
  const std::scoped_lock lock(mutex_);
  return rows_.at(package);
}

Status FactStore::Prefetch(const std::vector<PackageId>& packages) {
  std::vector<const PackageId*> unread;
  std::vector<std::string> prefixes;
  for (const std::scoped_lock lock(mutex_); const PackageId& package : packages) {
    if (rows_.contains(package)) continue;
    unread.push_back(&package);
    prefixes.push_back(package.ToString() + "@");
  }
  const Texts found = TRY(store_.memos().FindAllUnder(MemoKind::kContentFacts, prefixes));
  static const auto no_rows = std::make_shared<const Texts>();
  const std::scoped_lock lock(mutex_);
  for (std::size_t i = 0; i < unread.size(); ++i) {
    const auto first = found.lower_bound(prefixes[i]);
    const auto last = std::find_if(
        first, found.end(), [&](const auto& row) { return !row.first.starts_with(prefixes[i]); });
    rows_.try_emplace(*unread[i],
                      first == last ? no_rows : std::make_shared<const Texts>(first, last));
  }
  return Ok{};
}

Result<std::vector<ContentFacts>> FactStore::About(const Candidate& candidate) {
  std::vector<ContentFacts> found;
  if (candidate.release.version.empty()) return found;
  const std::shared_ptr<const Texts> rows = TRY(RowsOf(candidate.release.package));
  if (rows->empty()) return found;
  const std::string prefix = KeyOf(candidate.release) + " ";
  for (auto row = rows->lower_bound(prefix); row != rows->end() && row->first.starts_with(prefix);
       ++row) {
    if (row->second.empty()) continue;
    ContentFacts facts = TRY(ContentFacts::FromJson(TRY(JsonDocument::Parse(row->second)).root()));
    if (MayBeSameArchive(facts.archive, candidate.archive)) found.push_back(std::move(facts));
  }
  return found;
}

Status FactStore::Add(const Release& release, const ContentFacts& facts, bool tells_servers) {
  TRY(RowsOf(release.package));
  const std::optional<Json> json = facts.ToJson();
  const std::string text = json ? json->Compact() : "";
  const std::string key = RowKey(release, facts.archive, facts.how);

  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const Texts>& rows = rows_.at(release.package);
  const auto former = rows->find(key);
  if (former == rows->end() ? text.empty() : former->second == text) return Ok{};
  tells_servers_ = tells_servers_ || tells_servers || former != rows->end();
  Texts changed = *rows;
  changed[key] = new_rows_[key] = text;
  rows = std::make_shared<const Texts>(std::move(changed));
  return Ok{};
}

Status FactStore::Reread(const PackageId& package) {
  Texts stored =
      TRY(store_.memos().FindAllUnder(MemoKind::kContentFacts, {package.ToString() + "@"}));
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const Texts>& rows = rows_[package];
  // Its own may be on their way to the ledger.
  for (const auto& [key, text] : rows ? *rows : Texts()) {
    if (new_rows_.contains(key) || !stored.contains(key)) stored[key] = text;
  }
  rows = std::make_shared<const Texts>(std::move(stored));
  return Ok{};
}

Status FactStore::Mark(const Candidate& candidate, std::string_view what) {
  // An empty row, which costs About() nothing.
  const std::string key = RowKey(candidate.release, candidate.archive, what);
  if (TRY(RowsOf(candidate.release.package))->contains(key) || candidate.archive.empty())
    return Ok{};
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const Texts>& rows = rows_.at(candidate.release.package);
  Texts changed = *rows;
  changed[key] = new_rows_[key] = "";
  rows = std::make_shared<const Texts>(std::move(changed));
  return Ok{};
}

bool FactStore::IsMarked(const Candidate& candidate, std::string_view what) {
  const Result<std::shared_ptr<const Texts>> rows = RowsOf(candidate.release.package);
  return rows && (*rows)->contains(RowKey(candidate.release, candidate.archive, what));
}

Result<FactsByHash> FactStore::OfArchives(const std::vector<std::string>& hashes) const {
  Texts texts;
  std::vector<std::string> stored;
  for (const std::scoped_lock lock(mutex_); const std::string& hash : hashes) {
    if (new_archives_.contains(hash)) {
      texts[hash] = new_archives_.at(hash);
    } else {
      stored.push_back(hash);
    }
  }
  texts.merge(TRY(store_.memos().FindEach(MemoKind::kArchiveFacts, stored)));
  FactsByHash found;
  for (const auto& [hash, text] : texts) {
    const Result<JsonDocument> json = JsonDocument::Parse(text);
    if (!json) continue;
    if (Result<ArchiveFacts> facts = ArchiveFacts::FromJson(json->root()))
      found[hash] = *std::move(facts);
  }
  return found;
}

void FactStore::AddArchive(const std::string& hash, const ArchiveFacts& facts) {
  // A list of hashes, any of which will do, does not name one archive.
  if (hash.empty() || Contains(hash, " ")) return;
  std::string text = facts.ToJson().Compact();
  const std::scoped_lock lock(mutex_);
  new_archives_[hash] = std::move(text);
}

Result<std::vector<Candidate>> FactStore::DependantsOf(const PackageId& package) const {
  std::vector<Candidate> dependants;
  for (Release& release : TRY(Vouches(store_.ledger()).For(package))) {
    const std::optional<Memo> memo = TRY(store_.memos().Find(MemoKind::kDependant, KeyOf(release)));
    // Release 0.1 kept only which release it was.
    dependants.push_back(memo ? TRY(CandidateFromJson(TRY(JsonDocument::Parse(memo->value)).root()))
                              : Candidate{std::move(release)});
    dependants.back().is_vouched_for = false;
  }
  return dependants;
}

Status FactStore::AddDependants(
    const std::vector<std::pair<PackageId, const Candidate*>>& dependants, Timestamp now) const {
  if (dependants.empty()) return Ok{};
  Dependants rows;
  Texts described;
  for (const auto& [package, by] : dependants) {
    rows.emplace_back(package, by->release);
    if (std::string& text = described[KeyOf(by->release)]; text.empty())
      text = ToJson(*by).Compact();
  }
  TRY(DropStored(store_, MemoKind::kDependant, described));
  return store_.ledger().Transaction(Durability::kCache, [&]() -> Status {
    TRY(SaveEach(store_, MemoKind::kDependant, described));
    return Vouches(store_.ledger()).Add(rows, now);
  });
}

Result<Timestamp> FactStore::AbsentAt(const PackageId& package) {
  if (const auto known = absences_.Find(package)) return *known;
  const Timestamp absent_at = TRY(store_.sightings().AbsentAt(package)).value_or(0);
  absences_.Put(package, absent_at);
  return absent_at;
}

void FactStore::ReadTogether(const std::function<void()>& body) const {
  store_.ledger().ReadTogether(body);
}

Status FactStore::Save() {
  std::unique_lock lock(mutex_);
  const Texts rows = std::exchange(new_rows_, {});
  Texts archives = std::exchange(new_archives_, {});
  const bool tells_servers = std::exchange(tells_servers_, false);
  lock.unlock();

  // Most commands have nothing new, and then need not wait for their turn to write.
  TRY(DropStored(store_, MemoKind::kArchiveFacts, archives));
  if (rows.empty() && archives.empty()) return Ok{};
  return store_.ledger().Transaction(Durability::kCache, [&]() -> Status {
    TRY(SaveEach(store_, MemoKind::kContentFacts, rows));
    TRY(SaveEach(store_, MemoKind::kArchiveFacts, archives));
    return tells_servers ? store_.ledger().Execute("UPDATE changes SET count = count + 1") : Ok{};
  });
}

}  // namespace tidegate
