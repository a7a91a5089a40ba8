#include "pipeline/archive_indexes.h"

#include <set>
#include <utility>

#include "core/parallel.h"
#include "core/text.h"
#include "store/database.h"
#include "verifier/code/code_facts.h"

namespace tidegate {
namespace {

/// Covers all that opening the archive has checked. Empty if the pins may allow several archives,
/// as SHA-1 does.
std::string IndexKey(const ReadableRelease& release, const std::vector<Pin>& pins) {
  const std::optional<Hash> hash = pins.empty() ? std::nullopt : OnlyHashAllowedBy(pins);
  if (!hash || hash->algorithm() == HashAlgorithm::kSha1) return "";
  std::set<std::string> weaker;
  for (const Pin& pin : pins) {
    if (pin.integrity.algorithm() != hash->algorithm()) weaker.insert(pin.integrity.ToString());
  }
  return Digest::Of(fmt::format("{} {} {} {} {} {} {}", ArchiveIndex::kRevision,
                                CodeFacts::kReaderVersion, release.package().ToString(),
                                release.release().version, release.candidate().source.has_value(),
                                hash->Hex(), Join(weaker, " ")))
      .Hex();
}

}  // namespace

std::optional<IndexedArchive> ArchiveIndexes::Find(const ReadableRelease& release,
                                                   const std::vector<Pin>& pins,
                                                   Unpack unpack) const {
  const auto find = [&]() -> Result<std::optional<IndexedArchive>> {
    const std::optional<Memo> memo =
        TRY(tools_->context.store.memos().Find(MemoKind::kArchiveIndex, IndexKey(release, pins)));
    if (!memo) return std::nullopt;
    JsonDocument document = TRY(JsonDocument::Parse(memo->value));
    auto get = [tools = tools_, id = document["index"]["id"].Text(),
                afresh = std::move(unpack)]() -> Result<Content> {
      if (const CoreSlot slot; std::optional<Content> cached = tools->inflater.Recall(id))
        return *std::move(cached);
      return afresh(tools->context, tools->inflater);
    };
    return IndexedArchive{
        TRY(ArchiveIndex::FromJson(document["index"], release.release(), std::move(get))),
        TRY(ArchiveFacts::FromJson(document["holds"])), std::move(document)};
  };
  // Without it the archive is only opened again.
  Result<std::optional<IndexedArchive>> found = find();
  return found ? *std::move(found) : std::nullopt;
}

void ArchiveIndexes::Add(const ReadableRelease& release, const std::vector<Pin>& pins,
                         std::optional<Json> index, const ArchiveFacts& holds) {
  const std::string key = IndexKey(release, pins);
  if (key.empty() || !index) return;
  std::string text =
      Json::Object().Add("index", *std::move(index)).Add("holds", holds.ToJson()).Compact();
  const std::scoped_lock lock(mutex_);
  added_[key] = std::move(text);
}

Status ArchiveIndexes::Save() {
  const std::scoped_lock lock(mutex_);
  if (added_.empty()) return Ok{};
  const Store& store = tools_->context.store;
  const std::map<std::string, std::string> added = std::exchange(added_, {});
  return store.ledger().Transaction(Durability::kCache, [&]() -> Status {
    for (const auto& [key, text] : added)
      TRY(store.memos().Save(MemoKind::kArchiveIndex, key, {.value = text, .saved_at = Now()}));
    return Ok{};
  });
}

}  // namespace tidegate
