#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "core/text.h"
#include "core/unicode.h"
#include "gate/report_json.h"
#include "pipeline/record.h"
#include "workflow/distribution/distribution.h"
#include "workflow/signing/signed_evidence.h"
#include "workflow/stored_image.h"

namespace tidegate::cli {
namespace {

struct SigningOptions {
  std::string image;
  std::vector<std::string> key_files;
  std::string format = "statement";
};

Status CheckSignedBy(const ImageRecord& record, const std::vector<attestation::PublicKey>& keys,
                     std::optional<Digest>& signer) {
  const SignedEvidence kept = TRY(SignedEvidence::Of(record));
  Result<attestation::BuildClaims> claims = kept.Verify(record.digest, keys);
  if (!claims) {
    return Error(Code::kIntegrity, "{}", claims.error().message())
        .Hint("do not use the image unless its builder can explain that");
  }
  signer = claims->signer;
  return Ok{};
}

Result<int> VerifyImage(Invocation& invocation, const SigningOptions& options) {
  std::vector<attestation::PublicKey> keys;
  keys.reserve(options.key_files.size());
  for (const std::string& file : options.key_files) keys.push_back(TRY(LoadPublicKey(file)));
  Context& context = *TRY(invocation.OpenContext());
  Report report;
  std::optional<Digest> image;
  std::optional<Digest> signer;
  const Status checked = [&]() -> Status {
    const OpenImage opened = TRY(OpenAndJudge(context, options.image, report, image));
    return keys.empty() ? Ok{} : CheckSignedBy(opened.record, keys, signer);
  }();
  if (!checked) report.Fail(checked.error());
  if (image) RecordVerdict(context, {"image verify", image->ToString()}, report);
  if (Blocks(report.verdict())) return invocation.Conclude(report);

  Json json = ToJson(report).Add("image", image->ToString());
  if (signer) json.Add("signed_by", signer->ToString());
  return invocation.Answer(
      json, fmt::format("{}{} is intact, {}and today's policy allows it\n", Describe(report),
                        image->ToString(), signer ? "signed by " + signer->ToString() + ", " : ""));
}

Result<int> PrintAttestation(Invocation& invocation, const SigningOptions& options) {
  const ImageRecord record = TRY(TRY(invocation.OpenContext())->store.images().Find(options.image));
  const SignedEvidence kept = TRY(SignedEvidence::Of(record).As(Code::kBadInput));
  // The evidence is printed as it was hashed, with no newline added.
  std::string text = kept.evidence;
  if (options.format == "statement") {
    text = Json(TRY(JsonDocument::Parse(kept.envelope.statement)).root()).Pretty();
  } else if (options.format == "envelope") {
    text = kept.envelope.ToJson().Pretty();
  } else if (options.format == "bundle") {
    const auto claims = TRY(attestation::BuildClaims::Parse(kept.envelope.statement));
    text = kept.envelope.ToBundle(claims.signer).Pretty();
  }
  const JsonDocument document = TRY(JsonDocument::Parse(text));
  return invocation.Answer(Json::Object({{"verdict", "allow"},
                                         {"image", record.digest.ToString()},
                                         {options.format, Json(document.root())}}),
                           text);
}

Result<int> PrintPublicKey(Invocation& invocation) {
  const attestation::PublicKey key = TRY(OwnKey(*TRY(invocation.OpenContext()))).public_key();
  return invocation.Answer(
      Json::Object(
          {{"verdict", "allow"}, {"id", key.id().ToString()}, {"public_key", key.ToPem()}}),
      key.ToPem());
}

struct DistributionOptions {
  std::string image;
  std::string target;
  std::string folder;
  std::vector<std::string> tags;
  std::string isolation = "microvm";
};

/// For a shipment that went through: `result` goes to standard output, and `note` to the person.
Result<int> ShowShipment(Invocation& invocation, const Shipment& shipment,
                         const std::string& result, const std::string& note) {
  if (!invocation.options().json) {
    PrintToStderr(Describe(shipment.report));
    invocation.progress().Note(note);
  }
  return invocation.Answer(
      shipment.Describe(ToJson(shipment.report).Add("image", shipment.image->ToString())),
      Printable(result) + "\n");
}

Result<int> ExportImage(Invocation& invocation, const DistributionOptions& options) {
  if (options.folder.empty()) {
    return Error(Code::kBadInput, "export needs a folder").Hint("add --oci DIR");
  }
  const Shipment done =
      Export(*TRY(invocation.OpenContext()), options.image, options.folder, options.target);
  if (Blocks(done.report.verdict())) return invocation.Conclude(done.report);
  return ShowShipment(invocation, done, done.tar_form->ToString(),
                      fmt::format("Wrote oci:{}:{}", options.folder, done.target));
}

Result<int> PushImage(Invocation& invocation, const DistributionOptions& options) {
  const Shipment done = Push(*TRY(invocation.OpenContext()), options.image, options.target);
  if (Blocks(done.report.verdict())) return invocation.Conclude(done.report);
  return ShowShipment(invocation, done, done.target + "@" + done.index->ToString(),
                      "Sent " + HumanSize(*done.transferred_bytes));
}

Result<int> PullImage(Invocation& invocation, const DistributionOptions& options) {
  const Shipment done = Pull(*TRY(invocation.OpenContext()), options.target, options.tags);
  if (Blocks(done.report.verdict())) return invocation.Conclude(done.report);
  return ShowShipment(invocation, done, done.image->ToString(),
                      fmt::format("Fetched {} of layers, signed by {}",
                                  HumanSize(*done.transferred_bytes), done.signer->ToString()));
}

Result<int> PromoteImage(Invocation& invocation, const DistributionOptions& options) {
  const Shipment done =
      Promote(*TRY(invocation.OpenContext()), {options.image, options.target, options.isolation});
  if (Blocks(done.report.verdict())) return invocation.Conclude(done.report);
  return ShowShipment(invocation, done,
                      fmt::format("{} is now {}", done.target, done.image->ToString()),
                      done.checks->empty() ? "Its tidegate.toml declared no check"
                                           : Count(done.checks->size(), "check") + " passed");
}

}  // namespace

void AddSigningCommands(CommandSpec image) {
  const auto options = std::make_shared<SigningOptions>();
  image.Subcommand("verify", "Check an image against its digest and today's policy")
      .Argument("IMAGE", options->image, kImageHelp)
      .Repeated("--key", "FILE", options->key_files,
                "Also demand that this public key, or one of these, signed its attestation")
      .Does([options](Invocation& invocation) { return VerifyImage(invocation, *options); });
  image.Subcommand("attestation", "Print what was signed about an image's build, unchecked")
      .Argument("IMAGE", options->image, kImageHelp)
      .Choice("--format", options->format, {"statement", "envelope", "bundle", "evidence"},
              "The in-toto statement (the default), its DSSE envelope, a bundle for cosign, or the "
              "evidence that it names")
      .Does([options](Invocation& invocation) { return PrintAttestation(invocation, *options); });
  image.Subcommand("key", "Print the public half of the key that signs this home's builds")
      .Does(PrintPublicKey);
}

void AddDistributionCommands(CommandSpec image) {
  const auto options = std::make_shared<DistributionOptions>();
  const auto add = [&](const std::string& name, const std::string& help, auto* action) {
    return image.Subcommand(name, help).Does([options, action](Invocation& invocation) {
      return action(invocation, *options);
    });
  };
  const std::string reference_help = "Such as registry.example/team/app:1.2";
  add("export", "Write an image with tar layers, for Docker, Podman and Kubernetes", ExportImage)
      .Argument("IMAGE", options->image, kImageHelp)
      .Option("--oci", "DIR", options->folder, "The OCI layout to make or add to")
      .Option("--tag", "NAME", options->target,
              "Its tag there; by default IMAGE if that is a tag, else latest");
  add("push", "Send an image, its SBOM and its attestation to a registry", PushImage)
      .Argument("IMAGE", options->image, kImageHelp)
      .Argument("REFERENCE", options->target, reference_help);
  add("pull", "Fetch and verify an image that a trusted key signed, and print its digest",
      PullImage)
      .Argument("REFERENCE", options->target, reference_help)
      .Repeated("--tag", "NAME", options->tags, "Give the image this name, in place of REFERENCE");
  add("promote", "Move a tag to an image that is signed, allowed and passes its checks",
      PromoteImage)
      .Argument("IMAGE", options->image, kImageHelp)
      .Argument("TAG", options->target, "A tag in this home, or a reference with a registry")
      .Choice("--isolation", options->isolation, {"microvm", "gvisor"},
              "Run the checks in a microVM (the default), or in gVisor if the policy allows it");
}

}  // namespace tidegate::cli
