#include "workflow/distribution/distribution.h"

#include <algorithm>
#include <functional>

#include "core/text.h"
#include "imagebuild/oci/documents.h"
#include "pipeline/image_registry.h"
#include "pipeline/record.h"
#include "resolver/checks/declared_check.h"
#include "store/database.h"
#include "store/image_states.h"
#include "workflow/distribution/transfer.h"
#include "workflow/run/run.h"
#include "workflow/signing/signed_evidence.h"

namespace tidegate {
namespace {

/// Runs one command, and logs its verdict.
Shipment Ship(Context& context, const std::string& command,
              const std::function<Status(Shipment&)>& attempt) {
  Shipment shipment;
  if (Status done = attempt(shipment); !done) shipment.report.Fail(std::move(done).error());
  shipment.Log(context, command);
  return shipment;
}

Status TryExport(Context& context, const std::string& image, const Path& folder,
                 Shipment& shipment) {
  if (!shipment.target.empty()) TRY(CheckTagName(shipment.target));
  const UniqueFd hold = TRY(context.store.HoldOffCollector());
  OpenImage opened = TRY(OpenAndJudge(context, image, shipment.report, shipment.image));
  if (Blocks(shipment.report.verdict())) return Ok{};
  if (shipment.target.empty()) {
    shipment.target = std::ranges::count(opened.record.tags, image) > 0 ? image : "latest";
  }

  const OciLayout layout = TRY(OciLayout::Open(folder));
  const std::vector<Blob> layers = TRY(ExportLayers(context, layout.blobs(), opened, shipment));
  const TarForm form = TRY(TarForm::Of(context.store.blobs(), opened.image, layers));
  TRY(layout.blobs().Put(form.config));
  TRY(layout.Add(form.manifest, shipment.target));
  shipment.tar_form = form.manifest.digest();
  return Ok{};
}

Status TryPush(Context& context, const std::string& image, const std::string& reference,
               Shipment& shipment) {
  const RemoteTag remote = TRY(RemoteTag::Open(context, reference));
  shipment.target = remote.reference.ToString();
  const UniqueFd hold = TRY(context.store.HoldOffCollector());
  OpenImage opened = TRY(OpenAndJudge(context, image, shipment.report, shipment.image));
  if (Blocks(shipment.report.verdict())) return Ok{};
  const oci::Manifest index = TRY(Upload(context, remote.client, std::move(opened), shipment));
  return remote.client.PutManifest(index, remote.reference.tag);
}

Status TryPull(Context& context, const oci::Reference& reference, std::vector<std::string> tags,
               Shipment& shipment) {
  for (const std::string& tag : tags) TRY(CheckTagName(tag));
  if (tags.empty() && CheckTagName(shipment.target)) tags.push_back(shipment.target);
  const oci::Client client = TRY(OpenRepository(context, reference));
  const std::vector<attestation::PublicKey> keys = TRY(TrustedKeys(context));

  constexpr std::string_view kForeignHint =
      "pull takes what `tidegate image push` sent; any other image can be a [runtime] base";
  const oci::Manifest manifest = TRY(FetchErofsForm(client, reference).Hint(kForeignHint));
  const Blob config = TRY(ConfigOfErofsForm(manifest).Hint(kForeignHint));
  shipment.image = manifest.digest();
  VerifiedEvidence evidence = TRY(FetchEvidence(client, manifest.digest(), keys));
  shipment.signer = evidence.claims.signer;
  evidence.contents.pulled_from = shipment.target;

  const UniqueFd hold = TRY(context.store.HoldOffCollector());
  const BlobStore blobs = context.store.blobs();
  TRY(DownloadBlob(blobs, client, config));
  TRY(blobs.Put(manifest.text));
  const Image image = TRY(ReadImage(blobs, manifest.digest()));
  const ImageRecord record{image.digest, evidence.claims.finished_at,
                           evidence.contents.ToLedgerText(), std::move(tags)};
  JudgeImage(context, record, image, shipment.report);
  if (Blocks(shipment.report.verdict())) return Ok{};
  shipment.transferred_bytes = TRY(ObtainLayers(context, client, image.contents.layers));
  TRY(context.store.images().Add(record, image.Blobs()));
  return ImageStates(context.store.ledger()).Note(image.digest, {.obstacle = "pulled"});
}

constexpr std::size_t kShownOutputBytes = 2048;

Result<std::vector<DeclaredCheck>> ChecksIn(const std::string& evidence) {
  const JsonDocument json = TRY(JsonDocument::Parse(evidence));
  SettingsReader root(json.root());
  for (const std::string& key : root.Keys()) {
    if (key != "check") root.Skip(key);
  }
  std::vector<DeclaredCheck> checks = ReadDeclaredChecks(root);
  TRY(root.Finish().While("the image's evidence").Hint("upgrade tidegate"));
  return checks;
}

/// It sees the image alone, so that it means the same on any machine.
Status RunCheck(Context& context, const DeclaredCheck& check, const std::string& isolation,
                Shipment& shipment) {
  context.progress.Note(fmt::format("Running the check '{}'", check.name));
  std::string output;
  const Sink keep_end = [&](std::string_view piece) {
    output += piece;
    output.erase(0, output.size() - std::min(output.size(), kShownOutputBytes));
    return Ok{};
  };
  const RunOutcome outcome = Run(context, {.target = shipment.image->ToString(),
                                           .command = check.command,
                                           .isolation = isolation,
                                           .limits = {.timeout_seconds = check.timeout_seconds},
                                           .on_stdout = keep_end,
                                           .on_stderr = keep_end});
  if (outcome.exit_status == 0) return Ok{};
  for (const std::string_view line : Words(output, "\r\n"))
    shipment.report.Note(fmt::format("  | {}", line));
  if (outcome.exit_status) {
    return Error(Code::kIntegrity, "the check '{}' exited with status {}", check.name,
                 *outcome.exit_status)
        .Hint("mend the project, build it again, and promote that image");
  }
  return Error(
             outcome.report.error().value_or(Error(Code::kUnavailable, "the gate refused the run")))
      .While(fmt::format("the check '{}'", check.name));
}

Status Qualify(Context& context, const ImageRecord& record, const std::string& isolation,
               Shipment& shipment) {
  const SignedEvidence kept = TRY(SignedEvidence::Of(record));
  const attestation::BuildClaims claims =
      TRY(kept.Verify(record.digest, TRY(TrustedKeys(context))));
  shipment.signer = claims.signer;
  if (claims.observe_mode) {
    return Error(Code::kIntegrity, "{} was built in observe mode", record.digest.ToString())
        .Hint(R"(build it again under a policy with mode = "enforce")");
  }
  if (shipment.report.HasObserved()) {
    return Error(Code::kIntegrity, "today's policy lets {} pass only because it is set to observe",
                 record.digest.ToString())
        .Hint("ask a reviewer to decide on its findings in `tidegate review`");
  }
  const std::vector<DeclaredCheck> checks = TRY(ChecksIn(kept.evidence));
  shipment.checks = std::vector<std::string>();
  for (const DeclaredCheck& check : checks) {
    TRY(RunCheck(context, check, isolation, shipment));
    shipment.checks->push_back(check.name);
  }
  return Ok{};
}

/// All but the moving of the tag, which is left in `move_tag` if nothing blocks.
Status PreparePromotion(Context& context, const PromotionRequest& request, Shipment& shipment,
                        std::function<Status()>& move_tag) {
  std::optional<RemoteTag> remote;
  if (oci::NamesRegistry(request.tag)) {
    remote = TRY(RemoteTag::Open(context, request.tag));
  } else {
    TRY(CheckTagName(request.tag));
  }
  shipment.target = remote ? remote->reference.ToString() : request.tag;
  OpenImage opened = TRY(OpenAndJudge(context, request.image, shipment.report, shipment.image));
  if (Blocks(shipment.report.verdict())) return Ok{};
  TRY(Qualify(context, opened.record, request.isolation, shipment));
  TRY(ImageStates(context.store.ledger()).NotePromotion(opened.record.digest));
  if (remote) {
    // The tar form is derived from what was checked, not taken from whatever the registry holds.
    const oci::Manifest index = TRY(Upload(context, remote->client, std::move(opened), shipment));
    move_tag = [remote, index] { return remote->client.PutManifest(index, remote->reference.tag); };
    return Ok{};
  }
  opened.record.tags = {request.tag};
  move_tag = [&context, record = opened.record, blobs = opened.image.Blobs()] {
    return context.store.ledger().Transaction(Durability::kDurable, [&]() -> Status {
      if (TRY(context.store.images().Find(record.digest.ToString())).evidence != record.evidence) {
        return Error(Code::kUnavailable, "{} was built or pulled again during its checks",
                     record.digest.ToString())
            .Hint("promote it again");
      }
      return context.store.images().Add(record, blobs);
    });
  };
  return Ok{};
}

}  // namespace

Json Shipment::Describe(Json json) const {
  if (!target.empty()) json.Add("target", target);
  if (tar_form) json.Add("tar_form", tar_form->ToString());
  if (index) json.Add("index", index->ToString());
  if (signer) json.Add("signed_by", signer->ToString());
  if (transferred_bytes) json.Add("transferred_bytes", *transferred_bytes);
  if (checks) json.Add("checks", *checks);
  return json;
}

void Shipment::Log(Context& context, const std::string& command) {
  // Bad usage is no verdict on anything.
  if (!image && report.verdict() != Verdict::kDeny) return;
  Json details =
      Describe(DescribeVerdict(context, {command, image ? image->ToString() : ""}, report));
  const Status logged = context.store.ledger().Transaction(Durability::kDurable, [&]() -> Status {
    TRY(QueueReviews(context, report));
    return LogEvent(context, "verdict", std::move(details));
  });
  if (!logged) report.Fail(Error(logged.error()).While("recording the verdict"));
}

Shipment Export(Context& context, const std::string& image, const Path& folder,
                const std::string& tag) {
  return Ship(context, "image export", [&](Shipment& shipment) {
    shipment.target = tag;
    return TryExport(context, image, folder, shipment);
  });
}

Shipment Push(Context& context, const std::string& image, const std::string& reference) {
  return Ship(context, "image push",
              [&](Shipment& shipment) { return TryPush(context, image, reference, shipment); });
}

Shipment Pull(Context& context, const std::string& reference,
              const std::vector<std::string>& tags) {
  return Ship(context, "image pull", [&](Shipment& shipment) -> Status {
    const auto parsed = TRY(oci::Reference::Parse(reference, context.policy.images.default_prefix));
    shipment.target = parsed.ToString();
    return TryPull(context, parsed, tags, shipment).While("pulling " + parsed.ToString());
  });
}

Shipment Promote(Context& context, const PromotionRequest& request) {
  std::function<Status()> move_tag;
  UniqueFd hold;
  // The log comes first, so that no tag moves without a trace.
  Shipment shipment = Ship(context, "image promote", [&](Shipment& prepared) -> Status {
    hold = TRY(context.store.HoldOffCollector());
    return PreparePromotion(context, request, prepared, move_tag);
  });
  if (Blocks(shipment.report.verdict())) return shipment;
  if (Status moved = move_tag(); !moved) {
    shipment.report.Fail(std::move(moved).error());
    shipment.Log(context, "image promote");
  }
  return shipment;
}

}  // namespace tidegate
