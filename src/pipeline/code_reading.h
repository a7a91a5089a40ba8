#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "core/content.h"
#include "pipeline/fact_store.h"
#include "verifier/code/code_facts.h"

namespace tidegate {

/// Completes `holds` with what the archive's code can do, and stores it by `hash`. Asks for the
/// `files` only if this home has not read them before.
Status ReadCodeOnce(FactStore& store, const std::string& hash,
                    const std::function<std::map<std::string, Content>()>& files,
                    ArchiveFacts& holds);

/// Nothing unless today's reader has been through the archive.
Result<std::optional<ArchiveFacts>> RecallArchive(const FactStore& store, const std::string& hash);
std::optional<CodeFacts> CodeOf(const ArchiveFacts& holds);

}  // namespace tidegate
