#include "cli/sources/source_world.h"
#include "core/digest.h"
#include "support/wheels.h"

namespace tidegate::test {
namespace {

constexpr std::string_view kFarWheel = "far-2.0-py3-none-any.whl";

/// Serves a wheel that needs `helper`, and puts its URL and hash in place of <url> and <hash>.
void WriteWithWheel(SourceWorld& world, const SourceWorld::Files& files) {
  world.Publish({"helper"});
  const std::string wheel = PythonPackage{
      .name = "far",
      .version = "2.0",
      .requirements = {"helper"},
      .files = {{"far.py", ""}}}.Wheel();
  world.site.Serve(fmt::format("/{}", kFarWheel), wheel);
  for (const auto& [name, text] : files) {
    world.Write(name,
                ReplaceAll(ReplaceAll(text, "<url>", world.site.url() + std::string(kFarWheel)),
                           "<hash>", Digest::Of(wheel).Hex()));
  }
}

void CheckBuildsOnlyOnceApproved(SourceWorld& world, const std::string& packages) {
  const std::size_t connections = world.site.connections();
  for (const char* command : {"build", "vet"}) {
    const Reply reply = world.Ask({command});
    INFO(reply.text);
    CHECK(reply.RulesOf("far") == "pinned-source:review");
  }
  CHECK(world.site.connections() == connections);
  world.ApproveAll();
  CHECK(world.Run({"vet"}).status == 0);
  const std::string image = world.Build();
  CHECK(world.PackagesOf(image) == packages);
  CHECK(world.Run({"audit"}).status == 0);
  CHECK(world.Requests("far") == 0);
  REQUIRE(world.Run({"review", "revoke", "pypi:far"}).status == 0);
  CHECK(world.Ask({"image", "verify", image}).RulesOf("far") == "pinned-source:review");
}

TEST_CASE("AWheelAtAUrlWithAHashIsFetchedOnlyOnceApproved") {
  for (const SourceWorld::Files& files :
       std::vector<SourceWorld::Files>{{{"requirements.txt", "far @ <url>#sha256=<hash>\n"}},
                                       {{"requirements.txt", "<url>#sha256=<hash>\n"}},
                                       {{"pyproject.toml",
                                         "[project]\nname = 'app'\nversion = '1'\ndependencies = "
                                         "['far @ <url>#sha256=<hash>']"}}}) {
    INFO(files.begin()->second);
    SourceWorld world;
    WriteWithWheel(world, files);
    CheckBuildsOnlyOnceApproved(world, "far==2.0 helper==1.0");
  }
}

TEST_CASE("EachPythonLockfileCanPinAUrl") {
  for (const SourceWorld::Files& files :
       std::vector<SourceWorld::Files>{{{"requirements.txt", "far @ <url> --hash=sha256:<hash>\n"}},
                                       {{"Pipfile.lock", R"({"_meta": {"pipfile-spec": 6},
               "default": {"far": {"file": "<url>", "hashes": ["sha256:<hash>"]}}})"}},
                                       {{"poetry.lock", R"([[package]]
name = "far"
version = "2.0"
groups = ["main"]
files = [{file = "far-2.0-py3-none-any.whl", hash = "sha256:<hash>"}]
source = {type = "url", url = "<url>"}
[metadata]
lock-version = "2.1"
)"}}}) {
    INFO(files.begin()->second);
    SourceWorld world;
    WriteWithWheel(world, files);
    CheckBuildsOnlyOnceApproved(world, "far==2.0");
  }
}

TEST_CASE("UvsLockfilesPinWhatTheManifestLeavesOpen") {
  for (const bool is_exported : {false, true}) {
    SourceWorld world;
    WriteWithWheel(world, {{"pyproject.toml",
                            "[project]\nname = 'app'\nversion = '1'\n"
                            "dependencies = ['far @ <url>']"}});
    CHECK(world.Ask({"vet"}).RulesOf("far") == "source:deny");
    world.Client("uv", {"lock"});
    if (is_exported) {
      world.Client("uv", {"export", "-o", "pylock.toml"});
      std::filesystem::remove(world.project() / "uv.lock");
    }
    CheckBuildsOnlyOnceApproved(world, "far==2.0 helper==1.0");
  }
}

TEST_CASE("LockWritesAnApprovedSourceWithWhatItNeeds") {
  SourceWorld world;
  WriteWithWheel(world, {{"requirements.txt", "far @ <url>#sha256=<hash>\n"}});
  CHECK(world.Run({"lock"}).status == 3);
  world.ApproveAll();
  REQUIRE(world.Run({"lock"}).status == 0);
  CHECK_CONTAINS(Slurp(world.project() / "pylock.toml"), "archive = { url = ");
  CHECK(world.Run({"lock", "--check"}).status == 0);
  CHECK(world.PackagesOf(world.Build()) == "far==2.0 helper==1.0");

  world.Publish({"far"});
  world.Write("requirements.txt", "far\n");
  REQUIRE(world.Run({"lock"}).status == 0);
  CHECK(world.PackagesOf(world.Build()) == "far==1.0");
}

TEST_CASE("APythonCommitIsBuiltInAMicroVm") {
  if (!World::CanBootVms()) return;
  SourceWorld world(World::Runtime::kReal);
  world.Publish({"helper"});
  const std::string commit = world.Commit(
      "far", {{"VERSION", "2.5"},
              {"python/pyproject.toml",
               "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']"},
              {"python/backend.py", R"py(
import zipfile
def build_wheel(folder):
    version = open("../VERSION").read()
    with zipfile.ZipFile(f"{folder}/far-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr("far.py", "")
        info = f"far-{version}.dist-info/"
        wheel.writestr(info + "METADATA",
                       f"Metadata-Version: 2.1\nName: far\nVersion: {version}\nRequires-Dist: helper\n")
        wheel.writestr(info + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(info + "RECORD", "")
)py"}});
  world.Write("requirements.txt",
              fmt::format("git+{}@{}#egg=far&subdirectory=python\n", world.UrlOf("far"), commit));
  CheckBuildsOnlyOnceApproved(world, "far==2.5 helper==1.0");
}

}  // namespace
}  // namespace tidegate::test
