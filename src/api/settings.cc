#include "api/settings.h"

#include "core/settings_reader.h"
#include "core/text.h"
#include "core/toml.h"
#include "gate/url_settings.h"

namespace tidegate::api {
namespace {

void ReadNames(SettingsReader& table, ServerSettings& settings) {
  table.Read("hosts", settings.hosts);
  for (std::string& host : settings.hosts) {
    host = ToLower(host);
    if (host.empty() || !IsAlphanumericOr(host, ".-_"))
      table.Reject("hosts", "must be names such as gate.example, with no scheme or port");
  }
  table.Read("origins", settings.origins);
  for (std::string& origin : settings.origins) {
    if (const Result<Url> url = Url::Parse(origin)) {
      origin = url->origin();
    } else {
      table.Reject("origins", url.error().message());
    }
  }
}

}  // namespace

Result<ServerSettings> ServerSettings::Parse(std::string_view policy, const Path& folder) {
  const JsonDocument document = TRY(ParseToml(policy));
  SettingsReader root(document.root());
  for (const std::string& key : root.Keys()) {
    if (key != "server") root.Skip(key);
  }
  SettingsReader table = root.Table("server");
  ServerSettings settings;
  table.Read("tls_certificate", settings.tls_certificate);
  table.Read("tls_key", settings.tls_key);
  if (settings.tls_certificate.empty() != settings.tls_key.empty())
    table.Reject("tls_key", "must be set together with tls_certificate");
  for (std::string* file : {&settings.tls_certificate, &settings.tls_key}) {
    if (!file->empty()) *file = folder / *file;
  }
  ReadUrl(table, "proxy_url", settings.proxy_url);
  ReadNames(table, settings);
  table.Read("max_connections", settings.max_connections, 4, 20'000);
  table.Read("client_timeout_seconds", settings.client_timeout_seconds, 1, 3600);
  table.Read("max_body_mib", settings.max_body_mib, 1, 256);
  table.Read("requests_per_second", settings.requests_per_second, 0, 1'000'000'000);
  table.Read("max_queued_builds", settings.max_queued_builds, 1, 1000);
  table.Read("max_waiting_reviews", settings.max_waiting_reviews, 1, 1'000'000);
  table.Read("build_workers", settings.build_workers, 0, kMostBuildWorkers);
  table.Read("lease_seconds", settings.lease_seconds, 2, 3600);
  table.Read("feed_refresh_seconds", settings.feed_refresh_seconds, 0, 31'536'000);
  ReadUrl(table, "webhook", settings.webhook);
  table.Read("webhook_token_env", settings.webhook_token_env);
  TRY(root.Finish().Hint("mend that line; docs/server.md lists the keys"));
  return settings;
}

}  // namespace tidegate::api
