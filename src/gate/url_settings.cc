#include "gate/url_settings.h"

#include <utility>

namespace tidegate {

void ReadUrl(SettingsReader& table, std::string_view key, std::optional<Url>& url) {
  std::string text;
  table.Read(key, text);
  if (text.empty()) return;
  Result<Url> parsed = Url::Parse(text);
  if (!parsed) return table.Reject(key, parsed.error().message());
  url = *std::move(parsed);
}

void ReadOrigins(SettingsReader& table, std::string_view key, std::vector<std::string>& origins) {
  table.Read(key, origins);
  for (std::string& origin : origins) {
    const Result<Url> url = Url::Parse(origin);
    if (!url) return table.Reject(key, url.error().message());
    origin = url->origin();
  }
}

void ReadAccess(SettingsReader& table, std::string_view url_key, RegistryPolicy& access) {
  ReadUrl(table, url_key, access.url);
  table.Read("token_env", access.token_env);
  table.Read("allow_http", access.allow_http);
  ReadOrigins(table, "file_origins", access.file_origins);
}

}  // namespace tidegate
