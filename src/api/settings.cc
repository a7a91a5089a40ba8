#include "api/settings.h"

#include <sys/stat.h>

#include "core/settings_reader.h"
#include "core/text.h"
#include "core/toml.h"
#include "gate/policy_reader.h"
#include "workflow/home/policy_reading.h"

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
  TRY(root.Finish().Hint("mend that line; docs/reference/policy.md lists the keys"));
  return settings;
}

std::string StampOf(const Path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "-";
  return fmt::format("{}.{}.{}.{} ", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

PolicyFile::PolicyFile(Path home, ContextOptions options)
    : home_(std::move(home)), options_(std::move(options)) {}

std::string PolicyFile::Stamp() const {
  std::string stamp;
  for (const Path& file : watched_) stamp += StampOf(file);
  return stamp;
}

Result<LoadedPolicy> PolicyFile::Load() {
  watched_.clear();
  loaded_stamp_.clear();
  const Path copies = PolicyReading::CopiesIn(home_);
  const std::string copies_stamp = StampOf(copies);
  PolicyReading reading(options_, home_, [&](const Path& file) {
    watched_.push_back(file);
    loaded_stamp_ += StampOf(file);
  });
  Result<Policy> policy = reading.Take();
  if (!policy) {
    // A confirmation changes these alone.
    watched_.push_back(copies);
    loaded_stamp_ += copies_stamp;
    return std::move(policy).error();
  }
  const Path file = std::filesystem::absolute(watched_.front());
  auto settings = std::make_shared<const ServerSettings>(
      TRY(ServerSettings::Parse(policy->text, file.parent_path()).While(file.string())));
  std::ignore = reading.Remember();
  return LoadedPolicy{*std::move(policy), std::move(settings), file, reading.texts()};
}

bool PolicyFile::HasSettledOnChange() {
  const std::string stamp = Stamp();
  return std::exchange(seen_stamp_, stamp) == stamp && stamp != loaded_stamp_;
}

}  // namespace tidegate::api
