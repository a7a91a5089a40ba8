#include <arpa/inet.h>

#include <future>
#include <thread>

#include "core/toml.h"
#include "support/catch.h"
#include "support/pypi_index.h"
#include "support/world.h"

namespace tidegate::test {
namespace {

/// Reads each request, and then resets its connection.
class ResettingServer {
 public:
  ResettingServer() : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    REQUIRE((bind(listener_.get(), generic, size) == 0 && listen(listener_.get(), 16) == 0 &&
             getsockname(listener_.get(), generic, &size) == 0));
    url_ = fmt::format("http://127.0.0.1:{}/", ntohs(address.sin_port));
    thread_ = std::jthread([this] {
      while (const UniqueFd peer{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
        char first = 0;
        recv(peer.get(), &first, 1, 0);
        const linger abort{.l_onoff = 1, .l_linger = 0};
        setsockopt(peer.get(), SOL_SOCKET, SO_LINGER, &abort, sizeof abort);
      }
    });
  }
  ResettingServer(const ResettingServer&) = delete;
  ResettingServer& operator=(const ResettingServer&) = delete;
  ~ResettingServer() { shutdown(listener_.get(), SHUT_RDWR); }

  const std::string& url() const { return url_; }

 private:
  UniqueFd listener_;
  std::string url_;
  std::jthread thread_;
};

TEST_CASE("NoFaultOfARegistryIsAnAllowOrAHang") {
  World world;
  HttpServer& server = world.registry().server();
  PypiIndex index(server);
  const ResettingServer resetter;
  world.SetPolicy("network.timeout_seconds", "1");
  world.SetPolicy("network.private_origins", fmt::format("[{}]", TomlString(resetter.url())));

  const auto redirect = [](std::string url) {
    return Response{.status = 302, .headers = {{"Location", std::move(url)}}};
  };
  const std::map<std::string, HttpServer::Handler> faults = {
      {"stall", server.Stalling()},
      {"reset", [redirect, url = resetter.url()](const Request&) { return redirect(url); }},
      {"cut",
       [](const Request&) { return Response{.body = std::string(9000, ' '), .cut_off = true}; }},
      {"busy", [](const Request&) { return Response{.status = 429}; }},
      {"broken", [](const Request&) { return Response{.status = 500}; }},
      {"loop", [redirect](const Request& request) { return redirect(request.path); }},
      {"html",
       [](const Request&) {
         return Response{.body = "<html>Sign in</html>",
                         .headers = {{"Content-Type", "text/html"}}};
       }},
  };
  for (const auto& [fault, handler] : faults) {
    const std::string listed = fault + "listing";
    const std::string archived = fault + "archive";
    for (const std::string& name : {listed, archived}) {
      world.registry().Publish({name});
      index.Upload({name});
    }
    const std::map<std::string, std::string> paths_by_spec = {
        {"npm:" + listed, "/" + listed},
        {"npm:" + archived, NpmRegistry::ArchivePath(archived)},
        {"pypi:" + listed, "/simple/" + listed + "/"},
        {"pypi:" + archived, "/files/" + archived + "-1.0-py3-none-any.whl"}};
    std::map<std::string, std::future<Reply>> replies;
    for (const auto& [spec, path] : paths_by_spec) {
      server.Handle(path, handler);
      replies[spec] =
          std::async(std::launch::async, [&world, spec] { return world.Ask({"build", spec}); });
    }
    for (auto& [spec, pending] : replies) {
      const Reply reply = pending.get();
      INFO(reply.text);
      CHECK(server.CountRequests(paths_by_spec.at(spec)) > 0);
      // A whole answer with the wrong bytes is a denial; all else could not be checked.
      CHECK((reply.status == 4 || (reply.status == 1 && fault == "html")));
    }
  }
  CHECK(world.CountImages() == 0);
}

}  // namespace
}  // namespace tidegate::test
