#include <sys/stat.h>

#include "cli/distribution/shipping.h"
#include "core/text.h"

namespace tidegate::test {
namespace {

std::string DigestAmong(JsonView resources, std::string_view name) {
  for (const JsonView resource : resources.Items()) {
    if (resource["name"].String() == name) return resource["digest"]["sha256"].Text();
  }
  return "none";
}

std::string PayloadOf(const World& world, const std::string& image) {
  return world.Ask({"image", "attestation", image, "--format=envelope"})
      .json["envelope"]["payload"]
      .Text();
}

std::string WithOtherClaims(const std::string& payload) {
  return ToBase64(ReplaceAll(*FromBase64(payload), R"("scripts":"run")", R"("scripts":"skip")"));
}

TEST_CASE("AttestationBindsTheImageToItsLockfilesPolicyApprovalsAndEvidence") {
  World world;
  world.EnforceNameRules();
  WriteFile(world.home() / "denied.txt", "npm:unwanted\n");
  world.SetPolicy("lists.deny_files", R"(["denied.txt"])");
  world.Depend({{"qzx-tool"}});
  const std::string review = world.Ask({"build"}).FindingOf("qzx-tool")["review_id"].Text();
  REQUIRE(world.Run({"review", "approve", review, "--reason", "ours"}).status == 0);
  const std::string image = world.Build();

  const Reply printed = world.Ask({"image", "attestation", image});
  const JsonView statement = printed.json["statement"];
  const JsonView definition = statement["predicate"]["buildDefinition"];
  CHECK("sha256:" + DigestAmong(statement["subject"], "image") == image);
  for (const char* name : {"package-lock.json", "tidegate.lock"}) {
    CHECK(DigestAmong(definition["resolvedDependencies"], name) ==
          Digest::Of(Slurp(world.project() / name)).Hex());
  }
  CHECK(DigestAmong(definition["resolvedDependencies"], "policy") ==
        Digest::Of(Slurp(world.home() / "policy.toml")).Hex());
  CHECK(DigestAmong(definition["resolvedDependencies"], "policy-lists") ==
        Digest::Of(Digest::Of("npm:unwanted\n").Hex()).Hex());
  CHECK(definition["internalParameters"]["approvals"].Items().at(0)["id"].Text() == review);
  const std::string evidence = world.Run({"image", "attestation", image, "--format=evidence"}).out;
  CHECK(DigestAmong(statement["predicate"]["runDetails"]["byproducts"], "evidence") ==
        Digest::Of(evidence).Hex());
  CHECK(!Contains(printed.text + evidence, world.home().parent_path().string()));
  CHECK(world.Ask({"image", "inspect", image}).json["evidence"]["lockfile"].Text() ==
        (world.project() / "package-lock.json").string());

  struct stat key{};
  stat((world.home() / "keys/signing.pem").c_str(), &key);
  CHECK((key.st_mode & 0777) == 0600);
}

TEST_CASE("AttestationVerifiesOnlyWithItsKeyAndOnlyUnaltered") {
  World world;
  world.Depend({{"a"}});
  const std::string image = world.Build();
  const Path key = KeyFileOf(world);
  const auto verify = [&](const Path& file) {
    return OutcomeOf(world.Ask({"image", "verify", image, "--key", file}));
  };
  WriteFile(key, "\xEF\xBB\xBF" + ReplaceAll(Slurp(key), "\n", "\r\n"));
  CHECK(verify(key) == "0: ");
  CHECK_CONTAINS(verify(KeyFileOf(World())), "1: " + image + " is not signed by a trusted key");
  CHECK(verify(world.project() / "package.json").starts_with("2: "));

  const std::string payload = PayloadOf(world, image);
  AlterEvidence(world, image, payload, WithOtherClaims(payload));
  CHECK_CONTAINS(verify(key), "1: the attestation of " + image + " was altered");
  world.Build();
  AlterEvidence(world, image, R"("observed":false)", R"("observed":true)");
  CHECK_CONTAINS(verify(key), "1: the evidence of " + image + " was altered");
  world.Build();
  AlterEvidence(world, image, R"("pulled_from":null)", R"("pulled_from":null,"facts":[])");
  CHECK_CONTAINS(verify(key), "1: the evidence of " + image + " was altered");
  world.Build();
  AlterEvidence(world, image, R"("attestation":)", R"("other":)");
  CHECK_CONTAINS(verify(key), "1: the evidence of " + image + " was altered");
  CHECK(world.Run({"image", "verify", image}).status == 0);
}

TEST_CASE("AttestationIsSignedWithThePolicysKeyAndNeverWithoutIt") {
  World world;
  world.Depend({{"a"}});
  world.SetPolicy("images.signing_key", R"("ci.pem")");
  CHECK_CONTAINS(OutcomeOf(world.Ask({"build"})), "2: the signing key");
  CHECK(world.CountImages() == 0);

  RunTool("openssl", {"ecparam", "-name", "prime256v1", "-genkey", "-out", "ci.pem"}, world.home());
  RunTool("openssl", {"pkey", "-in", "ci.pem", "-pubout", "-out", "ci.pub"}, world.home());
  CHECK(world.Run({"image", "verify", world.Build(), "--key", world.home() / "ci.pub"}).status ==
        0);
  CHECK(!Exists(world.home() / "keys"));
}

TEST_CASE("AttestationByAListedKeyCanBeDemandedForRunAndMount") {
  World world;
  world.Depend({{"a"}});
  const std::string image = world.Build();
  const World other;
  Trust(world, other);
  CHECK(world.Run({"image", "verify", image}).status == 0);
  world.SetPolicy("images.require_signature", "true");
  const std::string refusal = image + " is not signed by a trusted key";
  CHECK_CONTAINS(OutcomeOf(world.Ask({"run", image, "--", "true"})), "125: " + refusal);
  CHECK_CONTAINS(OutcomeOf(world.Ask({"image", "mount", image, world.scratch("m")})),
                 "1: " + refusal);
  Trust(world, world);
  CHECK(world.Run({"image", "verify", image}).status == 0);
}

TEST_CASE("CosignVerifiesOurSignatureAndRejectsAnAlteredStatement") {
  if (!Needs(Exists(CosignProgram()), "cosign")) return;
  World world;
  world.Depend({{"a"}});
  const std::string image = world.Build();
  const auto check = [&](const std::string& bundle) {
    WriteFile(world.scratch("bundle.json"), bundle);
    return RunCosign(
        world, {"verify-blob-attestation", "--key", KeyFileOf(world), "--bundle",
                world.scratch("bundle.json"), "--digestAlg=sha256", "--digest", image.substr(7)});
  };
  const std::string bundle = world.Run({"image", "attestation", image, "--format=bundle"}).out;
  CHECK_CONTAINS(check(bundle).err, "Verified OK");
  const std::string payload = PayloadOf(world, image);
  const ProcessOutput altered = check(ReplaceAll(bundle, payload, WithOtherClaims(payload)));
  CHECK(altered.status != 0);
  CHECK_CONTAINS(altered.err, "could not verify envelope");
}

}  // namespace
}  // namespace tidegate::test
