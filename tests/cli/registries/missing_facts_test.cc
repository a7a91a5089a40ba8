// Indexes that give no dates, as Nexus does, or no hashes, as PyTorch's did.

#include "cli/registries/operator_world.h"
#include "core/digest.h"
#include "core/integrity.h"
#include "core/text.h"
#include "core/toml.h"

namespace tidegate::test {
namespace {

/// Serves a page in the plain HTML of PEP 503, which has no place for a date.
void ListAsHtml(HttpServer& server, const std::vector<PythonPackage>& releases, bool has_hashes) {
  std::string page = "<html><body>";
  for (const PythonPackage& each : releases) {
    server.Serve("/packages/" + each.WheelName(), each.Wheel());
    page += fmt::format(R"(<a href="../../packages/{0}{1}">{0}</a><br/>)", each.WheelName(),
                        has_hashes ? "#sha256=" + Digest::Of(each.Wheel()).Hex() : "");
  }
  server.Handle("/simple/" + releases.front().name + "/", [page](const Request&) {
    return Response{200, page, {{"Content-Type", "text/html"}}};
  });
}

TEST_CASE("OneDecisionSettlesAnUndatedIndexAndLaterReleasesStillWait") {
  OperatorWorld world;
  HttpServer& server = world.registry().server();
  ListAsHtml(server, {{"p", "0.9"}, {"p", "1.0"}}, true);
  ListAsHtml(server, {{"q"}}, true);
  ListAsHtml(server, {{"r"}}, true);
  const Reply held = world.Ask({"vet", "pypi:p", "pypi:q"});
  CHECK(held.status == 3);
  CHECK_CONTAINS(held.FindingOf("p")["message"].Text(), "gives no dates");
  const ProcessOutput shown = world.Run({"vet", "pypi:p", "pypi:q"});
  CHECK(Split(shown.out + shown.err, "gives no dates").size() == 2);
  REQUIRE(world.Ask({"review"}).json["waiting"].Items().size() == 1);
  REQUIRE(world.Run({"review", "approve", "pypi:undated-index", "--reason", "ours"}).status == 0);
  CHECK(world.Run({"vet", "pypi:p==0.9", "pypi:q", "pypi:r"}).status == 0);

  ListAsHtml(server, {{"p", "0.9"}, {"p", "0.9.1"}, {"p", "1.0"}, {"p", "1.1"}}, true);
  CHECK(world.Ask({"vet", "pypi:p"}).RulesOf("p") == "held-back:warn");
  const Reply later = world.Ask({"vet", "pypi:p==0.9.1"});
  CHECK(later.RulesOf("p") == "too-new:review");
  CHECK_CONTAINS(later.FindingOf("p")["message"].Text(), "first seen");

  // A runner's fresh home has only the file, and the decision covers no other index.
  const Path decisions = world.scratch("decisions.toml");
  REQUIRE(world.Run({"review", "export", decisions}).status == 0);
  OperatorWorld runner;
  runner.SetPolicy("lists.decision_files", "[" + TomlString(decisions.string()) + "]");
  ListAsHtml(runner.registry().server(), {{"r"}}, true);
  CHECK(runner.Run({"vet", "pypi:r"}).status == 3);
  runner.SetPolicy("pypi.index", TomlString(world.index.url()));
  const std::string image = runner.Build({"pypi:q"});
  CHECK(runner.Run({"image", "verify", image}).status == 0);
  runner.SetPolicy("lists.decision_files", "[]");
  CHECK(runner.Run({"image", "verify", image}).status == 3);
}

TEST_CASE("RejectingAnUndatedRegistryLeavesEachReleaseToWait") {
  OperatorWorld world;
  world.registry().Publish({.name = "a", .published = ""});
  CHECK(world.Run({"vet", "npm:a"}).status == 3);
  REQUIRE(world.Run({"review", "reject", "npm:undated-index", "--reason", "no"}).status == 0);
  CHECK_CONTAINS(world.Ask({"vet", "npm:a"}).FindingOf("a")["message"].Text(), "first seen");
}

TEST_CASE("FileWithNoHashIsPinnedOnFirstUseAndHeldToThat") {
  const PythonPackage honest{"tensors", "2.0+cpu"};
  const PythonPackage altered{.name = "tensors", .version = "2.0+cpu", .files = {{"x.py", ""}}};
  const std::string hash = Integrity(Hash::Of(HashAlgorithm::kSha256, honest.Wheel())).ToString();
  OperatorWorld world;
  HttpServer& server = world.registry().server();
  ListAsHtml(server, {{"tensors", "1.0"}, honest}, false);
  WriteFile(world.project() / "pyproject.toml",
            "[project]\nname = 'mine'\nversion = '1'\ndependencies = ['tensors']\n");
  if (GENERATE(false, true)) {
    WriteFile(
        world.project() / "uv.lock",
        fmt::format("version = 1\n[[package]]\nname = 'mine'\nversion = '1'\n"
                    "source = {{ virtual = '.' }}\ndependencies = [{{ name = 'tensors' }}]\n"
                    "[[package]]\nname = 'tensors'\nversion = '2.0+cpu'\n"
                    "source = {{ registry = '{}' }}\nwheels = [{{ url = '{}packages/{}' }}]\n",
                    world.index.url(), server.url(), honest.WheelName()));
  }
  CHECK(world.Run({"build"}).status == 3);
  CHECK(world.Run({"graph"}).status < 4);
  CHECK(server.CountRequests(".whl") == 0);

  world.SetPolicy("gate.min_release_age_days", "0");
  const Reply built = world.Ask({"build"});
  INFO(built.text);
  REQUIRE(built.status == 0);
  CHECK(built.RulesOf("tensors") == "no-registry-hash:warn");
  CHECK_CONTAINS(built.FindingOf("tensors")["message"].Text(), "as it is first fetched");
  CHECK(server.CountRequests(".whl") == 1);
  const std::string pins = Slurp(world.project() / "tidegate.lock");
  CHECK_CONTAINS(pins, fmt::format("[file_hashes]\n\"{}\" = \"{}\"", honest.WheelName(), hash));
  if (Exists(world.project() / "uv.lock")) CHECK(world.Run({"build", "--frozen"}).status == 0);

  // The home holds it to that hash without the project, and the project without the home.
  ListAsHtml(server, {altered}, false);
  std::filesystem::remove_all(world.home() / "archives");
  CHECK_CONTAINS(world.Ask({"inspect", "pypi:tensors"}).text, "first download pins " + hash);
  OperatorWorld other;
  other.SetPolicy("pypi.index", TomlString(world.index.url()));
  other.SetPolicy("gate.min_release_age_days", "0");
  const Reply refused = other.Ask({"vet", world.project()});
  CHECK(refused.status == 1);
  CHECK_CONTAINS(refused.text, "tidegate.lock pins " + hash);
}

TEST_CASE("LockWritesTheHashThatTheIndexLacks") {
  OperatorWorld world;
  const std::string hex = world.index.Upload({"p"}, {.has_hash = false});
  WriteFile(world.project() / "requirements.txt", "p\n");
  world.SetPolicy("rules.no-registry-hash", R"("review")");
  for (const std::vector<std::string>& command : std::vector<std::vector<std::string>>{
           {"lock"}, {"add", "pypi:p"}, {"build"}, {"vet"}, {"why", "p"}, {"sbom"}, {"graph"}}) {
    INFO(command.front());
    const int status = world.Run(command).status;
    CHECK((status == 0 || status == 3));
  }
  CHECK(world.registry().server().CountRequests(".whl") ==
        world.registry().server().CountRequests(".whl.metadata"));
  CHECK_FALSE(Exists(world.project() / "pylock.toml"));

  world.SetPolicy("rules.no-registry-hash", R"("warn")");
  REQUIRE(world.Run({"lock"}).status == 0);
  CHECK_CONTAINS(Slurp(world.project() / "pylock.toml"), hex);
}

}  // namespace
}  // namespace tidegate::test
