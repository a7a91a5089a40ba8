#pragma once

#include <functional>
#include <string>

#include "core/settings_reader.h"
#include "gate/policy.h"

namespace tidegate {

using PolicyFileReader = std::function<Result<std::string>(const Path&)>;

Result<std::string> ReadPolicyFile(const Path& file);

/// Policy::Parse() and Policy::Load(), with each file of policy, list or decisions taken from
/// `read`.
Result<Policy> ParsePolicyWith(std::string_view text, const Path& folder,
                               const PolicyFileReader& read);
Result<Policy> LoadPolicyWith(const Path& file, const PolicyFileReader& read);

/// An empty value changes nothing.
void ReadUrl(SettingsReader& table, std::string_view key, std::optional<Url>& url);

}  // namespace tidegate
