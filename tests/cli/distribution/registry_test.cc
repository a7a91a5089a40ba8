#include "cli/distribution/shipping.h"
#include "cli/run/sandbox_world.h"
#include "core/text.h"

namespace tidegate::test {
namespace {

/// An image that one machine has pushed, and an empty home that trusts that machine.
struct Pushed {
  Pushed() {
    builder.SetPolicy("images.registry", registry.PolicyValue());
    puller.SetPolicy("images.registry", registry.PolicyValue());
    builder.Depend({{"a"}});
    image = builder.Build();
    const Reply push = builder.Ask({"image", "push", image, reference});
    REQUIRE(OutcomeOf(push) == "0: ");
    Trust(puller, builder);
  }
  Reply Pull() const { return puller.Ask({"image", "pull", reference}); }
  std::string Printed(const std::string& format) const {
    return builder.Run({"image", "attestation", image, "--format", format}).out;
  }
  Digest Layer() const {
    return Must(Digest::Parse("sha256:" + builder.LayerOf(image, 1).filename().string()));
  }

  OciRegistry registry;
  World builder;
  World puller;
  std::string reference = registry.name() + "/team/app:1";
  std::string image;
};

TEST_CASE("PullIntoAnEmptyHomeGivesTheSameDigestGraphAndSignature") {
  if (!OciRegistry::IsInstalled()) return;
  Pushed pushed;
  const World& puller = pushed.puller;
  CHECK(puller.Run({"image", "pull", pushed.reference}).out == pushed.image + "\n");
  CHECK(puller.Run({"image", "verify", pushed.reference, "--key", KeyFileOf(pushed.builder)})
            .status == 0);
  const ProcessOutput graph = puller.Run({"graph", pushed.image});
  CHECK_CONTAINS(graph.out, "a@1.0.0");
  CHECK(graph.out == pushed.builder.Run({"graph", pushed.image}).out);
  CHECK(puller.Ask({"image", "ls"}).json["images"].Items().at(0)["pulled_from"].Text() ==
        pushed.reference);

  const std::size_t uploads = pushed.registry.CountRequests("POST ");
  const Reply again = pushed.builder.Ask({"image", "push", pushed.image, pushed.reference});
  CHECK(again.json["transferred_bytes"].Integer() == 0);
  CHECK(pushed.registry.CountRequests("POST ") == uploads);
  const Reply by_digest =
      puller.Ask({"image", "pull", pushed.registry.name() + "/team/app@" + pushed.image});
  CHECK(by_digest.json["transferred_bytes"].Integer() == 0);

  pushed.puller.SetPolicy("images.trusted_keys", "[]");
  const std::string refusal = pushed.image + " is not signed by a trusted key";
  CHECK_CONTAINS(OutcomeOf(puller.Ask({"run", pushed.image, "--", "true"})), "125: " + refusal);
  CHECK_CONTAINS(OutcomeOf(puller.Ask({"image", "mount", pushed.image, puller.scratch("m")})),
                 "1: " + refusal);
}

TEST_CASE("PullRefusesAnAlteredLayerConfigAttestationOrEvidence") {
  if (!OciRegistry::IsInstalled()) return;
  const Pushed pushed;
  const std::string bundle = Must(JsonDocument::Parse(pushed.Printed("bundle"))).root().Dump();
  const std::string config =
      pushed.builder.Ask({"image", "inspect", pushed.image}).json["config"].Text();
  for (const Digest& blob : {pushed.Layer(), Must(Digest::Parse(config)), Digest::Of(bundle),
                             Digest::Of(pushed.Printed("evidence"))}) {
    const Path file = pushed.registry.PathOf(blob);
    const std::string intact = Slurp(file);
    FlipBit(file);
    const Reply refused = pushed.Pull();
    CHECK(refused.status == 1);
    CHECK_CONTAINS(OutcomeOf(refused), "asked the registry for " + blob.ToString());
    WriteFile(file, intact);
  }
  CHECK(pushed.puller.CountImages() == 0);
  CHECK(pushed.Pull().status == 0);
}

TEST_CASE("PullRefusesAStatementThatWasAlteredBeforeItWasPushed") {
  if (!OciRegistry::IsInstalled()) return;
  Pushed pushed;
  const std::string payload =
      Must(JsonDocument::Parse(pushed.Printed("envelope")))["payload"].Text();
  AlterEvidence(pushed.builder, pushed.image, payload, ToBase64(*FromBase64(payload) + " "));
  pushed.reference = pushed.registry.name() + "/forged:1";
  REQUIRE(pushed.builder.Run({"image", "push", pushed.image, pushed.reference}).status == 0);
  const Reply refused = pushed.Pull();
  CHECK(refused.status == 1);
  CHECK_CONTAINS(OutcomeOf(refused), "was altered after it was signed");
}

TEST_CASE("PullFetchesNoLayerOfAnImageThatIsUntrustedOrDenied") {
  if (!OciRegistry::IsInstalled()) return;
  Pushed pushed;
  pushed.puller.SetPolicy("lists.deny", R"(["npm:a"])");
  CHECK(pushed.Pull().RulesOf("a") == "denylist:deny");
  pushed.puller.SetPolicy("images.trusted_keys", "[]");
  CHECK_CONTAINS(OutcomeOf(pushed.Pull()), "is not signed by a trusted key");
  CHECK(pushed.registry.CountRequests("GET /v2/team/app/blobs/" + pushed.Layer().ToString()) == 0);
  CHECK(pushed.puller.CountImages() == 0);

  pushed.puller.SetPolicy("images.registry", "[]");
  const Reply unapproved = pushed.Pull();
  CHECK(unapproved.status == 2);
  CHECK_CONTAINS(unapproved.json["error"]["next_step"].Text(), "[[images.registry]]");
}

TEST_CASE("CosignVerifiesAPushedTagWithOurKeyAlone") {
  if (!OciRegistry::IsInstalled() || !Needs(Exists(CosignProgram()), "cosign")) return;
  const Pushed pushed;
  const auto verify = [&](const World& signer) {
    return RunCosign(pushed.puller, {"verify-attestation", "--allow-http-registry", "--key",
                                     KeyFileOf(signer), pushed.reference});
  };
  const ProcessOutput verified = verify(pushed.builder);
  INFO(verified.err);
  CHECK(verified.status == 0);
  CHECK(verify(pushed.puller).status != 0);
}

TEST_CASE("PushedImageIsCopiedBySkopeoUnpackedByUmociAndRunsUnderRunsc") {
  if (!OciRegistry::IsInstalled() || !SandboxWorld::CanUse("gvisor")) return;
  const OciRegistry registry(OciRegistry::Access::kBasicAuth);
  World world(World::Runtime::kReal);
  world.SetPolicy("images.registry", registry.PolicyValue());
  world.Depend({{"a", "1.0.0", "", {{"index.js", "module.exports = 6 * 7"}}}});
  const std::string reference = registry.name() + "/app:1";
  Command push = world.CommandFor({"image", "push", world.Build(), reference});
  CHECK_CONTAINS(Must(RunProcess(push)).err, "HTTP 401");
  push.environment.push_back("DOCKER_CONFIG=" + registry.docker_config().string());
  REQUIRE(Must(RunProcess(push, {}, 240)).status == 0);

  const auto run = [&](std::string_view tool, std::vector<std::string> arguments) {
    const ProcessOutput output = RunTool(tool, std::move(arguments), world.scratch(""));
    INFO(tool << ": " << output.err);
    REQUIRE(output.status == 0);
    return output.out;
  };
  run("skopeo", {"copy", "--insecure-policy", "--src-tls-verify=false", "--src-creds",
                 std::string(OciRegistry::kLogin), "--dest-oci-accept-uncompressed-layers",
                 "docker://" + reference, "oci:copy:1"});
  run("umoci", {"config", "--image", "copy:1", "--config.cmd=node", "--config.cmd=-p",
                "--config.cmd=require('a') + ' ' + process.getuid()"});
  run("umoci", {"unpack", "--image", "copy:1", "bundle"});
  const Path config = world.scratch("bundle/config.json");
  WriteFile(config, ReplaceAll(Slurp(config), R"("terminal": true)", R"("terminal": false)"));
  CHECK(run("runsc", {"--root", world.scratch("runsc"), "--platform=ptrace", "--network=none",
                      "--ignore-cgroups", "run", "--bundle", "bundle", "copied"}) == "42 1000\n");
}

}  // namespace
}  // namespace tidegate::test
