#include "api/server/feed_watch.h"

#include <algorithm>
#include <map>
#include <memory>
#include <string>

#include "api/monitor.h"
#include "api/settings.h"
#include "core/process.h"
#include "gate/report_json.h"
#include "registry-mirror/curl_library.h"
#include "registry-mirror/upstream.h"
#include "store/database.h"
#include "workflow/audit.h"
#include "workflow/feeds/feeds.h"

namespace tidegate::api {
namespace {

/// Posts JSON to the settings' webhook, following no redirect. Succeeds only with a 2xx status.
Status CallWebhook(const ServerSettings& settings, const NetworkSettings& network,
                   const std::string& json) {
  const Url& url = settings.webhook.value();
  const CurlLibrary& curl = Curl();
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      curl.slist_append(nullptr, "Content-Type: application/json"), curl.slist_free_all);
  if (!settings.webhook_token_env.empty()) {
    const std::optional<std::string> token = GetEnv(settings.webhook_token_env);
    if (!token) {
      return Error(Code::kBadInput, "the webhook's token, ${}, is not set",
                   settings.webhook_token_env);
    }
    curl.slist_append(headers.get(), ("Authorization: Bearer " + *token).c_str());
  }
  const std::unique_ptr<CURL, void (*)(CURL*)> call(curl.easy_init(), curl.easy_cleanup);
  const auto set = [&](CURLoption option, auto value) {
    (curl.easy_setopt)(call.get(), option, value);
  };
  set(CURLOPT_URL, url.secret_text().c_str());
  set(CURLOPT_POSTFIELDS, json.c_str());
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_TIMEOUT, network.timeout_seconds);
  set(CURLOPT_WRITEFUNCTION, +[](char*, std::size_t, std::size_t size, void*) { return size; });
  if (!network.proxy.empty()) set(CURLOPT_PROXY, network.proxy.c_str());
  const std::string authorities =
      network.ca_file.empty() ? GetEnv("SSL_CERT_FILE").value_or("") : network.ca_file;
  if (!authorities.empty()) set(CURLOPT_CAINFO, authorities.c_str());

  const CURLcode code =
      CurlLibrary::Load(decltype (&curl_easy_perform)(), "curl_easy_perform")(call.get());
  long status = 0;
  (curl.easy_getinfo)(call.get(), CURLINFO_RESPONSE_CODE, &status);
  if (code == CURLE_OK && status / 100 == 2) return Ok{};
  // The path of a webhook is often its secret.
  return Error(Code::kUnavailable, "the webhook at {} failed: {}", url.origin(),
               code == CURLE_OK ? fmt::format("status {}", status) : curl.easy_strerror(code));
}

constexpr std::int64_t kLongestRetrySeconds = 300;

/// Leaves out messages, since some count the days. Empty if there is nothing to tell.
std::string FindingsOf(const Report& report) {
  std::string lines = report.error() ? report.error()->message() : "";
  for (const auto& [subject, row] : report.rows()) {
    for (const Finding& finding : row.findings) {
      lines += fmt::format("{} {}={} {}\n", subject.ToString(), NameOf(finding.rule),
                           NameOf(finding.verdict), finding.detail);
    }
  }
  return lines;
}

}  // namespace

void FeedWatch::Tick() try {
  Snapshot snapshot = service_.Current();
  std::string sources;
  for (const FeedSource& source : snapshot.context->policy.feeds.sources)
    sources += source.name + " " + source.url + "\n";
  const std::int64_t period = snapshot.settings->feed_refresh_seconds;
  const std::int64_t pause = has_refresh_failed_ ? std::min(period, kLongestRetrySeconds) : period;
  if (period > 0 &&
      (std::exchange(sources_, sources) != sources || Now() >= refreshed_at_ + pause)) {
    const Status refreshed = RefreshFeeds();
    refreshed_at_ = Now();
    has_refresh_failed_ = !refreshed;
    service_.monitor().SetHealth("feeds", refreshed);
    snapshot = service_.Current();
  }

  if (alerts_ == Alerts::kLeaveToServers) return;
  if (snapshot.lists_revision == audited_revision_ || Now() < alert_again_at_) return;
  const Status alerted = Alert(*snapshot.settings);
  service_.monitor().SetHealth("alerts", alerted);
  if (alerted) audited_revision_ = snapshot.lists_revision;
  alert_pause_seconds_ = alerted ? 1 : std::min(2 * alert_pause_seconds_, kLongestRetrySeconds);
  alert_again_at_ = alerted ? 0 : Now() + alert_pause_seconds_;
} catch (const std::exception& exception) {
  service_.monitor().SetHealth("feeds", Error(Code::kSystem, "{}", exception.what()));
}

Status FeedWatch::RefreshFeeds() {
  Progress silence;
  const std::unique_ptr<Context> context = TRY(service_.PrivateContext(silence));
  Status all = Ok{};
  for (const FeedSource& source : context->policy.feeds.sources) {
    if (source.IsRemote() && context->policy.network.offline) continue;
    const Result<FeedUpdate> update = UpdateFeed(*context, source);
    // A server that has never reached the public feeds works without them, and its reports say so.
    if (!update && (!source.is_public || Exists(FeedPath(context->store.feeds(), source.name))))
      all = update.error();
    if (update && update->has_changed)
      service_.monitor().Tell("feed", Json::Object({{"name", source.name}}));
  }
  return all;
}

Status FeedWatch::Alert(const ServerSettings& settings) {
  Progress silence;
  const std::unique_ptr<Context> context = TRY(service_.PrivateContext(silence));
  Database& ledger = context->store.ledger();
  std::map<std::string, std::string> told;
  for (const Row& row : TRY(ledger.Query("SELECT image, findings FROM alerts")))
    told[row.Text(0)] = row.Text(1);

  std::map<std::string, std::string> found;
  std::vector<std::string> affected;
  Json images = Json::Array();
  const Audit audit = TRY(AuditImages(*context));
  for (const auto& [record, report] : audit.images) {
    const std::string image = record.digest.ToString();
    found[image] = FindingsOf(report);
    if (found[image] == told[image]) continue;
    affected.push_back(image);
    images.Push(ToJson(report).Add("image", image).Add("tags", record.tags));
  }
  if (!affected.empty()) {
    service_.monitor().Tell("images-affected", Json::Object({{"images", affected}}));
    if (settings.webhook) {
      TRY(CallWebhook(settings, context->policy.network,
                      Json::Object({{"event", "images-affected"}, {"images", images}}).Compact()));
    }
  }
  if (found == told) return Ok{};
  return ledger.Transaction(Durability::kCache, [&]() -> Status {
    TRY(ledger.Execute("DELETE FROM alerts"));
    for (const auto& [image, findings] : found) {
      TRY(ledger.Execute("INSERT INTO alerts SELECT digest, ? FROM images WHERE digest = ?",
                         {findings, image}));
    }
    return Ok{};
  });
}

}  // namespace tidegate::api
