#include <csignal>

#include "api/serving.h"
#include "core/limits.h"
#include "core/text.h"

namespace tidegate::test {
namespace {

std::uint64_t LedgerBytes(const World& world) {
  std::uint64_t size_bytes = 0;
  for (const char* name : {"ledger.sqlite", "ledger.sqlite-wal"}) {
    if (Exists(world.home() / name)) size_bytes += std::filesystem::file_size(world.home() / name);
  }
  return size_bytes;
}

/// A request to vet the names in a lockfile that has these entries, the first of them direct.
std::string VetOfLockfile(const std::vector<std::pair<std::string, std::string>>& entries) {
  const std::string root = fmt::format(R"({{"dependencies":{{"{}":"*"}}}})", entries[0].first);
  std::string packages = R"("":)" + root;
  for (const auto& [name, members] : entries)
    packages += fmt::format(R"(,"node_modules/{}":{{{}}})", name, members);
  const std::string lock = fmt::format(R"({{"lockfileVersion":3,"packages":{{{}}}}})", packages);
  return Json::Object(
             {{"files", Json::Object({{"package.json", root}, {"package-lock.json", lock}})},
              {"names_only", true}})
      .Compact();
}

std::vector<std::pair<std::string, std::string>> ChainOfLength(int length) {
  std::vector<std::pair<std::string, std::string>> entries;
  for (int i = 0; i < length; ++i) {
    const std::string next = i + 1 < length ? fmt::format(R"("qzx-link-{}":"*")", i + 1) : "";
    entries.emplace_back(fmt::format("qzx-link-{}", i),
                         fmt::format(R"("version":"1.0.0","dependencies":{{{}}})", next));
  }
  return entries;
}

TEST_CASE("LongChainOfPackagesCostsInProportionToItsLength") {
  ServedWorld world;
  world.EnforceNameRules();
  const std::string token = world.Token("agent");
  world.Start();
  const Reply reply = world.Post("/v1/vet", VetOfLockfile(ChainOfLength(3000)), token);
  CHECK(reply.json["verdict"].Text() == "review");
  CHECK(reply.json["packages"].Items().size() == 3000);
  REQUIRE(reply.text.size() < 3000 * 1000);
  for (const JsonView package : reply.json["packages"].Items()) {
    if (package["name"].Text() != "qzx-link-2999") continue;
    const std::vector<std::string> via = package["via"].Strings();
    REQUIRE(via.size() == 16);
    CHECK(Join(std::vector{via[0], via[1], via[15]}, " ") ==
          "qzx-link-0@1.0.0 ... qzx-link-2998@1.0.0");
  }
  CHECK_CONTAINS(reply.json["notes"].Dump(), "queues at most 2000 findings");

  const Reply queue = world.Get("/v1/reviews", token).Parsed();
  CHECK(queue.json["waiting"].Items().size() == limits::kStoredFindings);
  CHECK_CONTAINS(queue.text, R"("name":"qzx-link-0")");
  CHECK(world.Stop(SIGTERM) == 0);
  CHECK(LedgerBytes(world) < 8 * limits::kMiB);
}

TEST_CASE("HugeNameOrVersionIsNeitherEchoedNorStored") {
  ServedWorld world;
  world.EnforceNameRules();
  world.Start();
  const std::string huge(2 * limits::kMiB, 'x');
  const auto specs = [](const std::string& spec) {
    return Json::Object({{"specs", Json::Array({spec})}}).Compact();
  };
  auto long_version = ChainOfLength(10);
  long_version[0].second = ReplaceAll(long_version[0].second, "1.0.0", "1.0.0-" + huge);
  for (const std::string& body :
       {specs("npm:" + huge), specs("pypi:" + huge),
        VetOfLockfile({{huge, R"("version":"1.0.0")"}}), specs("npm:qzx@" + huge),
        specs("pypi:qzx==1+" + huge), specs("npm:qzx@https://files.example/" + huge),
        specs("pkg:" + huge + "/qzx"), VetOfLockfile(long_version)}) {
    CAPTURE(body.substr(0, 60));
    const Reply reply = world.Post("/v1/vet", body);
    CHECK(reply.json["verdict"].Text() != "allow");
    CHECK(reply.text.size() < 100'000);
  }
  CHECK(world.Stop(SIGTERM) == 0);
  CHECK(LedgerBytes(world) < limits::kMiB);
}

TEST_CASE("LogEntryPastItsLimitKeepsTheWorstPackagesAndCountsTheRest") {
  World world;
  world.SetPolicy("lists.deny", R"(["npm:zz-last"])");
  std::string specs = "npm:zz-last\n";
  for (int i = 0; i < 6000; ++i) specs += fmt::format("npm:{:q<200}\n", i);
  CHECK(world.Run({"vet", "--names-only", "--from", "-"}, specs).status == 1);

  const Reply log = world.Ask({"audit", "log"});
  const JsonView entry = log.json["entries"].Items().back();
  const std::vector<std::string> lines = entry["packages"].Strings();
  CHECK(lines.back() == "npm:zz-last denylist=deny");
  CHECK(entry["packages"].Dump().size() <= limits::kLoggedPackagesBytes + 1);
  CHECK(std::ssize(lines) + entry["more_packages"].Integer().value_or(0) == 6001);
}

TEST_CASE("BaselineApprovesNothingThatADeniedPackageBringsInHoweverDeep") {
  World world;
  world.EnforceNameRules();
  world.SetPolicy("lists.deny", R"(["npm:qzx-link-2"])");
  std::map<std::string, std::string> entries = {{"", R"("dependencies":{"qzx-link-0":"*"})"}};
  for (int i = 0; i < 40; ++i) {
    const std::string name = fmt::format("qzx-link-{}", i);
    const std::string next = i < 39 ? fmt::format(R"("qzx-link-{}":"*")", i + 1) : "";
    world.registry().Publish({name, "1.0.0", fmt::format(R"("dependencies":{{{}}})", next)});
    entries["node_modules/" + name] = world.registry().EntryFor(name);
  }
  world.WriteLock(entries);
  world.Run({"review", "baseline", "--rule", "unfamiliar"});
  const Reply decided = world.Ask({"review", "decisions"});
  CHECK(decided.json["decisions"].Items().size() == 2);
}

}  // namespace
}  // namespace tidegate::test
