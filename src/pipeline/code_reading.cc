#include "pipeline/code_reading.h"

#include <utility>

namespace tidegate {

Status ReadCodeOnce(FactStore& store, const std::string& hash,
                    const std::function<std::map<std::string, Content>()>& files,
                    ArchiveFacts& holds) {
  const std::optional<ArchiveFacts> stored = TRY(RecallArchive(store, hash));
  holds.code = stored ? stored->code : TRY(ReadCode(files())).ToJson().Compact();
  holds.code_version = CodeFacts::kReaderVersion;
  if (holds != stored) store.AddArchive(hash, holds);
  return Ok{};
}

Result<std::optional<ArchiveFacts>> RecallArchive(const FactStore& store, const std::string& hash) {
  FactsByHash stored = TRY(store.OfArchives({hash}));
  if (stored.empty() || stored.begin()->second.code_version != CodeFacts::kReaderVersion)
    return std::nullopt;
  return std::move(stored.begin()->second);
}

std::optional<CodeFacts> CodeOf(const ArchiveFacts& holds) {
  if (holds.code_version != CodeFacts::kReaderVersion) return std::nullopt;
  const Result<JsonDocument> json = JsonDocument::Parse(holds.code);
  if (!json) return std::nullopt;
  Result<CodeFacts> code = CodeFacts::FromJson(json->root());
  return code ? std::optional(*std::move(code)) : std::nullopt;
}

}  // namespace tidegate
