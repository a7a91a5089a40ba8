#pragma once

#include <optional>

#include "ecosystems/plugin.h"
#include "trustgraph/diff.h"

namespace tidegate {

/// Against the release with which the gate compares it. Nothing if there is nothing to show.
Result<std::optional<trust::CodeChange>> ChangeSinceEarlier(Context& context,
                                                            const InspectedArchive& archive);

/// Adds what the code of each updated package has gained, from this home's facts. `shows_files`
/// opens both archives of each, and so may ask the registry.
Status AddCodeChanges(Context& home, const trust::Graph& from, const trust::Graph& to,
                      bool shows_files, trust::Diff& diff);

}  // namespace tidegate
