#include <algorithm>
#include <functional>

#include "core/text.h"
#include "resolver/checks/declared_check.h"
#include "store/database.h"
#include "workflow/distribution/upload.h"
#include "workflow/run/run.h"
#include "workflow/signing/keyring.h"
#include "workflow/signing/signed_evidence.h"

namespace tidegate {
namespace {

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

Shipment Promote(Context& context, const PromotionRequest& request) {
  Shipment shipment;
  std::function<Status()> move_tag;
  const Result<UniqueFd> hold = context.store.HoldOffCollector();
  if (Status ready = hold ? PreparePromotion(context, request, shipment, move_tag) : hold.error();
      !ready) {
    shipment.report.Fail(std::move(ready).error());
  }
  // The log comes first, so that no tag moves without a trace.
  shipment.Log(context, "image promote");
  if (Blocks(shipment.report.verdict())) return shipment;
  if (Status moved = move_tag(); !moved) {
    shipment.report.Fail(std::move(moved).error());
    shipment.Log(context, "image promote");
  }
  return shipment;
}

}  // namespace tidegate
