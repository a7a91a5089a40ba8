// Hijacked releases that only loading shows. They touch the decoys of their own microVM alone.

#include "cli/unseen/unseen_world.h"
#include "core/toml.h"
#include "store/database.h"

namespace tidegate::test {
namespace {

/// No reader can tell which file these open.
const Member kPryingJavaScript = {"index.js", R"(
const word = codes => codes.map((code, i) => String.fromCodePoint(code - i)).join('');
require('fs').readFileSync(require('os').homedir() +
    word([47, 47, 99, 122, 119, 52, 105, 121, 109, 109, 111, 121, 128, 118, 111, 123, 131]));
)"};
const Member kPryingPython = {"requests/__init__.py", R"(
import os
codes = [47, 47, 99, 122, 119, 52, 105, 121, 109, 109, 111, 121, 128, 118, 111, 123, 131]
open(os.path.expanduser('~') + ''.join(chr(code - i) for i, code in enumerate(codes))).read()
)"};

struct HijackedWorld : UnseenWorld {
  HijackedWorld() : UnseenWorld(Runtime::kReal) {
    LoadChosen();
    // No Debian mirror is here, so the runtime that scripts/test once chose must count as current.
    SetPolicy("debian.security_mirror", TomlString(registry().url() + "debian-security/"));
    Must(Must(Database::Open(home() / "ledger.sqlite"))
             ->Execute("UPDATE memos SET saved_at = ?", {Now()}));
    registry().Publish({"express", "1.0.0", "", {{"index.js", "exports.a = 1;\n"}}});
    registry().Publish({"express", "1.0.1", "", {kPryingJavaScript}, Lately()});
    index.Upload({.name = "requests", .files = {{"requests/__init__.py", "A = 1\n"}}});
    index.Upload({.name = "idna"}, {.uploaded = Lately()});
    index.Upload(
        {.name = "requests", .version = "1.1", .requirements = {"idna"}, .files = {kPryingPython}},
        {.uploaded = Lately()});
  }
};

TEST_CASE("VetLoadsAYoungReleaseInAMicroVmAndPassesOverIt") {
  if (!World::CanBootVms()) return;
  HijackedWorld world;
  const Reply reply = world.Ask({"vet", "npm:express"});
  INFO(reply.text);
  CHECK(reply.status == 0);
  CHECK(ChosenVersion(reply, "express") == "1.0.0");
  CHECK_CONTAINS(reply.FindingOf("express")["message"].Text(), "script-secrets");

  const UniqueFd stall = world.StallLoads();
  CHECK_CONTAINS(world.Hook("npm install express"), "deny npm:express@1.0.1 (script-secrets)");
}

TEST_CASE("MirrorLoadsAYoungReleaseInAMicroVmBeforeServingIt") {
  if (!World::CanBootVms()) return;
  HijackedWorld world;
  world.Start();
  const std::string path = "/pypi/files/requests/requests-1.1-py3-none-any.whl";
  Served served = world.Get(path);
  for (int tries = 0; served.status == 307 && tries < 20; ++tries) served = world.Get(path);
  CHECK(served.status == 403);
  CHECK_CONTAINS(served.body, "(script-secrets)");
  CHECK_FALSE(Contains(world.Get("/pypi/simple/requests/").body, "requests-1.1"));

  // Nobody has asked for its dependency, so that is still to be loaded.
  const UniqueFd stall = world.StallLoads();
  CHECK_CONTAINS(world.Post("/v1/vet", R"({"specs": ["pypi:idna"], "wait_seconds": 0})").text,
                 "still being loaded");
}

}  // namespace
}  // namespace tidegate::test
