// The keys of a policy that name an upstream, which several of its tables share.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/settings_reader.h"
#include "gate/policy.h"

namespace tidegate {

/// An empty value changes nothing.
void ReadUrl(SettingsReader& table, std::string_view key, std::optional<Url>& url);

/// Keeps only the origin of each URL in the list.
void ReadOrigins(SettingsReader& table, std::string_view key, std::vector<std::string>& origins);

/// Reads the URL at `url_key`, with `token_env`, `allow_http` and `file_origins`.
void ReadAccess(SettingsReader& table, std::string_view url_key, RegistryPolicy& access);

}  // namespace tidegate
