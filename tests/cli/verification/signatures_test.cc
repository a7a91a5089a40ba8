#include <set>

#include "cli/verification/publishing_world.h"
#include "core/text.h"
#include "support/trees.h"

namespace tidegate::test {
namespace {

/// npm asks Sigstore's TUF repository for a registry's keys, and then the registry itself. It has
/// no setting for that address, so this gives the answer that any private registry gets there.
constexpr std::string_view kWithoutSigstore = R"js(
const Module = require('module');
const load = Module._load;
const unlisted = () => Promise.reject({code: 'TUF_FIND_TARGET_ERROR'});
Module._load = (name, ...rest) => name === '@sigstore/tuf'
    ? {initTUF: async () => ({getTarget: unlisted})} : load(name, ...rest);
)js";

JsonDocument AuditWithNpm(PublishingWorld& world) {
  const std::string& registry = world.registry().url();
  const Path preload = world.scratch("without-sigstore.cjs");
  WriteFile(preload, kWithoutSigstore);
  // Should the stand-in ever miss, the proxy keeps the request on loopback.
  const ProcessOutput output = RunTool(
      World::Npm(),
      {"audit", "signatures", "--json", "--no-update-notifier", "--registry=" + registry},
      world.project(),
      {"HOME=" + world.scratch("npm").string(), "NODE_OPTIONS=--require=" + preload.string(),
       "HTTPS_PROXY=" + registry, "NO_PROXY=127.0.0.1"});
  INFO(output.out << output.err);
  CHECK(output.status == 1);
  return Must(JsonDocument::Parse(output.out));
}

std::string SortedNames(JsonView list) {
  std::set<std::string> names;
  for (const JsonView each : list.Items()) names.insert(each["name"].Text());
  return Join(names, " ");
}

TEST_CASE("CorepackVerifiesTheRegistrysSignatureThroughTheMirror") {
  PublishingWorld world;
  const RegistrySigner signer;
  world.ListKeys(signer.Listing());
  const NpmPackage manager{"pnpm",
                           "9.0.0",
                           R"("bin":{"pnpm":"bin/pnpm.cjs"})",
                           {{"bin/pnpm.cjs", "console.log('stand-in ran')"}}};
  const std::string signatures = signer.Signatures(manager);
  world.Publish(manager, {.dist = signatures});
  world.Start();
  const Reply keys = world.Get("/npm/-/npm/v1/keys").Parsed();
  CHECK(keys.json["keys"].Dump() == "[" + signer.Listing() + "]");
  const Reply record = world.Get("/npm/pnpm/9.0.0").Parsed();
  CHECK(R"("signatures":)" + record.json["dist"]["signatures"].Dump() == signatures);

  if (!FindProgram("corepack")) return;
  WriteFile(world.project() / "package.json", R"({"packageManager":"pnpm@9.0.0"})");
  const ProcessOutput output =
      RunTool("corepack", {"pnpm", "-v"}, world.project(),
              {"HOME=" + world.scratch("corepack").string(), "COREPACK_DEFAULT_TO_LATEST=0",
               "COREPACK_NPM_REGISTRY=" + world.url() + "/npm",
               R"(COREPACK_INTEGRITY_KEYS={"npm":)" + keys.json["keys"].Dump() + "}"});
  INFO(output.err);
  CHECK(output.out == "stand-in ran\n");
}

TEST_CASE("NpmAuditSignaturesAgreesOnASignedRegistry") {
  PublishingWorld world;
  const RegistrySigner signer;
  const RegistrySigner retired("SHA256:retired");
  world.ListKeys(signer.Listing() + "," + retired.Listing(R"("2021-01-01T00:00:00.000Z")"));
  const NpmPackage late{.name = "late", .published = "2022-01-01T00:00:00.000Z"};
  world.Publish({"good"}, {.dist = signer.Signatures({"good"})});
  world.Publish({"early"}, {.dist = retired.Signatures({"early"})});
  world.Publish({"altered"}, {.dist = signer.Signatures({"altered", "1.0.0", R"("main":"x")"})});
  world.Publish({"forged"}, {.dist = RegistrySigner().Signatures({"forged"})});
  world.Publish({"bare"});
  WriteFile(world.project() / "package.json", "{}");
  world.RunNpm(world.project(), {"install", "good", "early", "altered", "forged", "bare"});

  const JsonDocument theirs = AuditWithNpm(world);
  CHECK(SortedNames(theirs["invalid"]) == "altered forged");
  CHECK(SortedNames(theirs["missing"]) == "bare");

  world.SetPolicy("rules.unsigned", R"("deny")");
  const Reply ours = world.Ask({"vet"});
  CHECK(ours.status == 1);
  CHECK(ours.RulesOf("good").empty());
  CHECK(ours.RulesOf("early").empty());
  CHECK(ours.RulesOf("altered") == "bad-signature:deny");
  CHECK(ours.RulesOf("forged") == "bad-signature:deny");
  CHECK(ours.RulesOf("bare") == "unsigned:deny");

  world.Publish(late, {.dist = retired.Signatures(late)});
  CHECK_CONTAINS(world.Ask({"vet", "npm:late"}).text, "expired at 2021-01-01");
}

TEST_CASE("KeysAreCachedAndAskedForAgainOnlyForAnUnknownOne") {
  PublishingWorld world;
  const RegistrySigner first("SHA256:first");
  const RegistrySigner second("SHA256:second");
  world.SetPolicy("rules.unsigned", R"("deny")");
  world.ListKeys(first.Listing());
  world.Publish({"a"}, {.dist = first.Signatures({"a"})});
  world.Publish({"b"}, {.dist = second.Signatures({"b"})});

  CHECK(world.Rules("vet", "a@1.0.0").empty());
  CHECK(world.Rules("vet", "a@1.0.0").empty());
  CHECK(world.Requests("/keys") == 1);
  CHECK(world.Rules("vet", "b@1.0.0") == "bad-signature:deny");
  // A key may be new, so an outage proves nothing about a signature by an unknown one.
  world.registry().server().Handle(
      "/-/npm/v1/keys", [](const Request& /*request*/) { return Response{.status = 503}; });
  CHECK(world.Ask({"vet", "npm:b@1.0.0"}).status == 4);
  world.ListKeys(first.Listing() + "," + second.Listing());
  CHECK(world.Rules("vet", "b@1.0.0").empty());
}

TEST_CASE("AKnownKeyServesThroughAnOutageThoughThePolicyCachesNothing") {
  PublishingWorld world;
  const RegistrySigner signer;
  world.SetPolicy("rules.unsigned", R"("deny")");
  world.SetPolicy("network.metadata_max_age_hours", "0");
  world.ListKeys(signer.Listing());
  world.Publish({"a"}, {.dist = signer.Signatures({"a"})});
  REQUIRE(world.Ask({"vet", "npm:a@1.0.0"}).status == 0);

  world.registry().server().Handle(
      "/-/npm/v1/keys", [](const Request& /*request*/) { return Response{.status = 503}; });
  CHECK(world.Ask({"vet", "npm:a@1.0.0"}).status == 0);
}

TEST_CASE("PinnedKeysOutrankTheRegistrysOwn") {
  PublishingWorld world;
  const RegistrySigner pinned;
  const RegistrySigner listed;
  world.ListKeys(listed.Listing());
  world.Publish({"a"}, {.dist = pinned.Signatures({"a"})});
  world.Publish({"b"}, {.dist = listed.Signatures({"b"})});
  world.SetPolicy("npm.signing_keys", fmt::format(R"(["{}"])", pinned.PublicKey()));

  CHECK(world.Rules("vet", "a@1.0.0").empty());
  CHECK(world.Rules("build", "b@1.0.0") == "bad-signature:deny");
  CHECK(world.Requests("/keys") + world.Requests("b-1.0.0.tgz") == 0);
  world.SetPolicy("npm.signing_keys", R"(["bm90IGEga2V5"])");
  const ProcessOutput refused = world.Run({"vet", "npm:a"});
  CHECK(refused.status == 2);
  CHECK_CONTAINS(refused.err, "is not a P-256 public key");
}

TEST_CASE("SignatureWithNoKeyToCheckItNeverCountsAsSigned") {
  PublishingWorld world;
  world.Publish({"a"}, {.dist = RegistrySigner().Signatures({"a"})});
  world.Build({"npm:a"});
  world.SetPolicy("rules.unsigned", R"("deny")");
  CHECK(world.Rules("vet", "a@1.0.0") == "unsigned:deny");
  CHECK_CONTAINS(world.Ask({"audit"}).text, "the registry lists no keys");
}

TEST_CASE("KeysThatCannotBeFetchedLeaveASignedReleaseUnchecked") {
  PublishingWorld world;
  world.Publish({"a"}, {.dist = RegistrySigner().Signatures({"a"})});
  world.Publish({"bare"});
  world.registry().server().Handle(
      "/-/npm/v1/keys", [](const Request& /*request*/) { return Response{.status = 503}; });
  CHECK(world.Ask({"vet", "npm:a@1.0.0"}).status == 4);
  CHECK(world.Ask({"vet", "npm:bare@1.0.0"}).status == 0);
}

TEST_CASE("RegistryThatRefusesItsKeysOrSendsAPageHasNone") {
  for (const int status : {200, 401, 403}) {
    PublishingWorld world;
    world.Publish({"a"}, {.dist = RegistrySigner().Signatures({"a"})});
    world.registry().server().Handle("/-/npm/v1/keys", [status](const Request& /*request*/) {
      return Response{.status = status, .body = "<html>"};
    });
    world.SetPolicy("rules.unsigned", R"("warn")");
    CHECK(world.Rules("vet", "a@1.0.0") == "unsigned:warn");
  }
}

}  // namespace
}  // namespace tidegate::test
