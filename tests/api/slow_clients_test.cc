#include <sys/socket.h>

#include "api/serving.h"

namespace tidegate::test {
namespace {

bool SendRaw(const UniqueFd& connection, std::string_view text) {
  return send(connection.get(), text.data(), text.size(), MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

constexpr std::string_view kVetHead =
    "POST /v1/vet HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n";

TEST_CASE("ClientsThatStallOrNeverReadDoNotStarveOthers") {
  ServedWorld world;
  world.SetPolicy("server.max_connections", "8");
  world.SetPolicy("server.client_timeout_seconds", "3600");
  const std::string token = world.Token("agent");
  world.Start();
  std::string unread;
  for (int i = 0; i < 1000; ++i)
    unread += "GET /v1/openapi.json HTTP/1.1\r\nHost: localhost\r\n\r\n";
  const std::vector<std::string> openings = {
      "GET /heal", fmt::format("{}Content-Length: 900\r\n\r\n{{", kVetHead), unread};
  std::vector<UniqueFd> stalled;
  for (int i = 0; i < 300; ++i) SendRaw(stalled.emplace_back(world.Connect()), openings[i % 3]);
  CHECK(world.Get("/v1/images", token).status == 200);
}

TEST_CASE("ClientThatDripsIsCutOffButOneThatWaitsForABuildIsNot") {
  ServedWorld world;
  world.SetPolicy("server.client_timeout_seconds", "2");
  HeldArchive held(world, "slow");
  const std::string token = world.Token("agent");
  world.Start();
  for (const std::string_view rest : {"X-Slow: ", "Content-Length: 900000\r\n\r\n"}) {
    const UniqueFd connection = world.Connect();
    SendRaw(connection, fmt::format("{}{}", kVetHead, rest));
    CHECK(Eventually([&] { return !SendRaw(connection, "a"); }));
  }
  CHECK(world.Post("/v1/builds", R"({"specs":["npm:slow"],"wait_seconds":4})", token).status ==
        202);
}

TEST_CASE("OversizedBodyIsRefusedWhetherAnnouncedOrChunked") {
  ServedWorld world;
  world.SetPolicy("server.max_body_mib", "1");
  world.Start();
  CHECK(
      world
          .Send(
              {.method = "POST", .path = "/v1/vet", .headers = {{"Content-Length", "99999999999"}}})
          .status == 413);

  const UniqueFd connection = world.Connect();
  Must(WriteAll(connection.get(),
                fmt::format("{}Transfer-Encoding: chunked\r\n\r\n200000\r\n{}\r\n0\r\n\r\n",
                            kVetHead, std::string(0x200000, ' '))));
  std::string status_line(12, ' ');
  CHECK(recv(connection.get(), status_line.data(), status_line.size(), MSG_WAITALL) > 0);
  CHECK(status_line == "HTTP/1.1 413");
  CHECK(world.Get("/healthz").status == 200);
}

}  // namespace
}  // namespace tidegate::test
