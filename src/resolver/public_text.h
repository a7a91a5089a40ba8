#pragma once

// Tools for cutting a project's file down to what may leave its machine, or be kept in the ledger.

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/json_reader.h"
#include "core/json_writer.h"
#include "core/result.h"

namespace tidegate {

/// Takes a file's text, and gives the parts of it that tidegate reads.
using PartPicker = std::function<Result<std::string>(const std::string& text)>;

/// What `pick` leaves of a file, as UTF-8 and without the credentials in its URLs. A null one
/// leaves all of it.
Result<std::string> PublicParts(const std::string& path, const std::string& bytes,
                                const PartPicker& pick = {});

/// What the dotted `keys` name of `value`, with all that lies below each. Sets `has_dropped` if
/// that is not all of it. `path` is where `value` lies, with a dot at its end.
Json OnlyKeys(JsonView value, const std::vector<std::string_view>& keys, bool& has_dropped,
              const std::string& path = "");

using TomlEntries = std::vector<std::pair<std::string_view, JsonView>>;
/// Each as `key = value`, with its tables inline.
std::string TomlPairs(const TomlEntries& entries, std::string_view separator);

}  // namespace tidegate
