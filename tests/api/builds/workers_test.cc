#include <sys/wait.h>

#include "api/builds/worker_process.h"
#include "core/text.h"
#include "store/ledgers.h"

namespace tidegate::test {
namespace {

TEST_CASE("WorkerThatFrozeAndLostItsLeaseChangesNothingWhenItWakes") {
  ServedWorld world;
  world.SetPolicy("server.lease_seconds", "2");
  HeldArchive held(world, "slow");
  const std::string token = world.Token("ci");
  world.Start({"--workers", "0"});
  const Reply queued = world.Post("/v1/builds", R"({"specs":["npm:slow"],"tags":["app"]})", token);
  CHECK(queued.json["state"].Text() == "queued");

  WorkerProcess frozen(world, world.home(), 1);
  REQUIRE(held.AwaitRequests(1));
  const pid_t its_job = JobProcessesIn(world.home()).at(0);
  // While the test has the ledger, so that the worker does not freeze with it.
  Must(Must(Store::Open(world.home())).ledger().Transaction(Durability::kCache, [&] {
    kill(its_job, SIGSTOP);
    kill(frozen.pid(), SIGSTOP);
    waitpid(frozen.pid(), nullptr, WUNTRACED);
    return Ok{};
  }));
  WorkerProcess other(world, world.home(), 1);
  held.Release();
  const std::string path = "/v1/builds/" + queued.json["id"].Text() + "?wait_seconds=300";
  const Reply built = world.Get(path, token).Parsed();
  CHECK(built.json["state"].Text() == "built");
  CHECK(built.json["attempts"].Integer() == 2);
  CHECK(other.Stop(SIGTERM) == 0);

  CHECK(world.Run({"image", "rm", "app"}).status == 0);
  kill(its_job, SIGCONT);
  kill(frozen.pid(), SIGCONT);
  REQUIRE(Eventually([&] { return Contains(frozen.Logs(), "lease-lost"); }));
  CHECK(world.CountImages() == 0);
  CHECK(world.Get(path, token).body == built.text);
}

TEST_CASE("BuildThatCrashesFailsAloneAndIsNotRunAgain") {
  ServedWorld world;
  HeldArchive doomed(world, "doomed");
  HeldArchive bystander(world, "bystander");
  const std::string token = world.Token("agent");
  world.Start();
  const auto start = [&](const std::string& name) {
    const std::string body = fmt::format(R"({{"specs":["npm:{}"]}})", name);
    return "/v1/builds/" + world.Post("/v1/builds", body, token).json["id"].Text();
  };
  const std::string crashing = start("doomed");
  REQUIRE(doomed.AwaitRequests(1));
  const std::vector<pid_t> its_process = JobProcessesIn(world.home());
  REQUIRE(its_process.size() == 1);
  const std::string going_on = start("bystander");
  REQUIRE(bystander.AwaitRequests(1));

  kill(its_process.front(), SIGKILL);
  const Reply failed = world.Get(crashing + "?wait_seconds=300", token).Parsed();
  CHECK(failed.json["state"].Text() == "failed");
  CHECK(failed.json["attempts"].Integer() == 1);
  CHECK(failed.json["exit_status"].Integer() == 4);
  CHECK_CONTAINS(failed.text, "died with status 137");
  CHECK(Eventually([&] { return Contains(world.Logs(), "job-crashed"); }));

  // As systemd does when it stops the server.
  kill(JobProcessesIn(world.home()).at(0), SIGTERM);
  bystander.Release();
  const Reply built = world.Get(going_on + "?wait_seconds=300", token).Parsed();
  CHECK(built.json["state"].Text() == "built");
  CHECK(built.json["attempts"].Integer() == 1);
}

TEST_CASE("VetOfAProjectThatCrashesFailsAlone") {
  ServedWorld world;
  world.registry().Publish({"left"});
  world.registry().server().Handle("/doomed", [home = world.home()](const Request&) {
    for (const pid_t job : JobProcessesIn(home)) kill(job, SIGKILL);
    return Response{.status = 404};
  });
  world.Start();
  const auto vet = [&](const std::string& name) {
    const Json files =
        Json::Object({{"package.json", fmt::format(R"({{"dependencies":{{"{}":"*"}}}})", name)}});
    return world.Post("/v1/vet", Json::Object({{"files", files}}).Compact());
  };
  const Reply failed = vet("doomed");
  CHECK(failed.status == 502);
  CHECK_CONTAINS(failed.text, "died with status 137");
  CHECK(vet("left").json["verdict"].Text() == "allow");
}

TEST_CASE("JobIsJudgedByThePolicyThatTheServerKept") {
  ServedWorld world;
  world.registry().Publish({"left"});
  WriteFile(world.home() / "denied.txt", "# caf\xE9\nnpm:left\n");
  world.SetPolicy("lists.deny_files", R"(["denied.txt"])");
  const std::string token = world.Token("agent");
  world.Start();
  WriteFile(world.home() / "denied.txt", "");
  std::filesystem::remove(world.home() / "policy.toml");
  CHECK(AskToInstall(world, token, "npm:left").json["state"].Text() == "refused");
}

}  // namespace
}  // namespace tidegate::test
