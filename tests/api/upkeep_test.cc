#include <mutex>

#include "api/http/daemon.h"
#include "api/serving.h"
#include "core/text.h"
#include "core/toml.h"

namespace tidegate::test {
namespace {

/// Fails its first call, and keeps the body of the last.
class FlakyWebhook {
 public:
  FlakyWebhook() {
    api::Listener listener = Must(api::Listener::Bind("127.0.0.1:0"));
    url_ = "http://" + listener.address + "/hook";
    const auto answer = [this](const api::Request& request) {
      const std::scoped_lock lock(mutex_);
      if (!std::exchange(was_called_, true)) return api::Response{503};
      heard_ = request.body;
      return api::Response{};
    };
    daemon_ = Must(api::Daemon::Start(std::move(listener),
                                      {.max_connections = 8,
                                       .client_timeout = std::chrono::seconds(60),
                                       .receive =
                                           [answer](api::Request&) {
                                             return api::Reception{.max_body_bytes = 1 << 20,
                                                                   .answer = answer};
                                           },
                                       .answered = [](auto&&...) {}}));
  }

  const std::string& url() const { return url_; }
  std::string Heard() {
    const std::scoped_lock lock(mutex_);
    return heard_;
  }

 private:
  std::string url_;
  std::mutex mutex_;
  bool was_called_ = false;
  std::string heard_;
  std::unique_ptr<api::Daemon> daemon_;
};

TEST_CASE("PolicyReloadsAndABrokenOneLeavesTheFormerInForce") {
  ServedWorld world;
  world.registry().Publish({"left"});
  WriteFile(world.home() / "denied.txt", "");
  world.SetPolicy("lists.deny_files", R"(["denied.txt"])");
  const std::string admin = world.Token("admin");
  world.Start();
  CHECK(VerdictOn(world, "npm:left") == "allow");
  WriteFile(world.home() / "denied.txt", "npm:left\n");
  CHECK(Eventually([&] { return VerdictOn(world, "npm:left") == "deny"; }));

  const std::string sound = Slurp(world.home() / "policy.toml");
  WriteFile(world.home() / "policy.toml", "server.max_body = 1");
  CHECK(world.Run({"policy", "check"}).status == 2);
  CHECK(Eventually([&] { return Contains(world.Logs(), "unknown key 'server.max_body'"); }));
  CHECK_CONTAINS(world.Get("/healthz").body, R"("problems":[{"part":"policy"}])");
  std::filesystem::remove(world.home() / "policy.toml");
  CHECK(world.Post("/v1/reload", "", admin).json["status"].Text() == "degraded");
  CHECK(VerdictOn(world, "npm:left") == "deny");
  WriteFile(world.home() / "policy.toml", sound);
  CHECK(world.Post("/v1/reload", "", admin).json["status"].Text() == "ok");
}

TEST_CASE("FeedRefreshTellsTheWebhookOfEachImageThatItAffects") {
  FlakyWebhook webhook;
  ServedWorld world;
  world.registry().Publish({"left"});
  world.registry().Publish({"right"});
  const std::string hit = world.Build({"npm:left"});
  const std::string spared = world.Build({"npm:right"});
  const auto report = [&](std::string_view name) {
    world.registry().server().Serve(
        "/osv.json",
        fmt::format(
            R"([{{"id":"MAL-1","affected":[{{"package":{{"ecosystem":"npm","name":"{}"}}}}]}}])",
            name));
  };
  report("unrelated");
  world.SetPolicy("feeds.source",
                  fmt::format(R"([{{name = "osv", url = "{}osv.json"}}])", world.registry().url()));
  world.SetPolicy("server.feed_refresh_seconds", "1");
  world.SetPolicy("server.webhook", TomlString(webhook.url()));
  world.Start();
  REQUIRE(Eventually([&] { return VerdictOn(world, "npm:left") == "allow"; }));

  report("left");
  REQUIRE(Eventually([&] { return !webhook.Heard().empty(); }));
  CHECK_CONTAINS(webhook.Heard(), hit);
  CHECK_FALSE(Contains(webhook.Heard(), spared));
  CHECK(VerdictOn(world, "npm:left") == "deny");
}

}  // namespace
}  // namespace tidegate::test
