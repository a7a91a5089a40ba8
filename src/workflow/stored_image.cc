#include "workflow/stored_image.h"

#include "core/debian/traits.h"
#include "core/parallel.h"
#include "core/text.h"
#include "pipeline/admission.h"
#include "pipeline/record.h"
#include "runtime/debian/source_packages.h"
#include "store/image_states.h"
#include "workflow/rebuild.h"
#include "workflow/signing/signed_evidence.h"

namespace tidegate {
namespace {

Result<OpenImage> OpenVerified(const Store& store, ImageRecord record, LayerOpener open) {
  Image image = TRY(LoadImage(store, record.digest));
  OpenImage opened{std::move(record), std::move(image)};
  const std::vector<Blob>& layers = opened.image.contents.layers;
  std::vector<std::optional<Result<UniqueFd>>> files(layers.size());
  ParallelFor(layers.size(), CoreCount(),
              [&](std::size_t i) { files[i] = open(store, layers[i].digest); });
  for (auto& file : files) opened.layers.push_back(TRY(*std::move(file)));
  return opened;
}

}  // namespace

std::optional<AdmittedImage> JudgeImage(const Context& context, const ImageRecord& record,
                                        const Image& image, Report& report) {
  const Result<JsonDocument> evidence = JsonDocument::Parse(record.evidence);
  if (!evidence) {
    report.Fail(Error(evidence.error()).As(Code::kIntegrity));
    return std::nullopt;
  }
  // Advisories need them too, but are not matched in a base, and can make do with binaries' names.
  const bool is_needed = context.policy.denylist.Mentions(debian::kEcosystem);
  Result<SourcePackages> sources = SourcePackages();
  if (is_needed || !(*evidence)["base"])
    sources = SourcePackages::OfImage(context.store, evidence->root(), image);
  if (!sources && is_needed) report.Fail(sources.error());
  const auto source_of = [&](const Release& binary) {
    return sources ? sources->Of(binary) : binary;
  };
  return context.admission.Replay(evidence->root(), image.contents, source_of, report);
}

void CheckImage(const Context& context, const ImageRecord& record, std::set<Digest>& sound,
                Report& report) {
  const auto check = [&]() -> Status {
    const Image image = TRY(LoadImage(context.store, record.digest));
    JudgeImage(context, record, image, report);
    TRY(CheckSigner(context, record));
    if (TRY(ImageStates(context.store.ledger()).FindEvicted(record.digest))) return Ok{};
    for (const Blob& layer : image.contents.layers) {
      if (!sound.contains(layer.digest)) TRY(OpenLayer(context.store, layer.digest));
      sound.insert(layer.digest);
    }
    return Ok{};
  };
  if (const Status checked = check(); !checked) report.Fail(checked.error());
}

void NoteSkippedScripts(const ImageContents& contents, Progress& progress) {
  if (contents.skipped_scripts.empty()) return;
  progress.Note("Skipped the install scripts of " + Join(contents.skipped_scripts, ", "));
}

bool WasOnlyObserved(const ImageRecord& record) {
  const Result<JsonDocument> evidence = JsonDocument::Parse(record.evidence);
  return evidence && (*evidence)["observed"].IsTrue();
}

Result<OpenImage> OpenAndJudge(const Context& context, std::string_view reference, Report& report,
                               std::optional<Digest>& found, LayerOpener open) {
  const UniqueFd hold = TRY(context.store.HoldOffCollector());
  ImageRecord record = TRY(context.store.images().Find(reference));
  found = record.digest;
  TRY(CheckSigner(context, record));
  if (const BuildOutcome whole = RebuildIfEvicted(context, record.digest); !whole.image) {
    report.Merge(whole.report);
    return OpenImage{record, TRY(LoadImage(context.store, record.digest))};
  }
  OpenImage opened = TRY(OpenVerified(context.store, std::move(record), open));
  opened.admitted = JudgeImage(context, opened.record, opened.image, report);
  return opened;
}

std::optional<OpenImage> OpenForUse(Context& context, const std::string& command,
                                    std::string_view reference, Report& report, LayerOpener open) {
  std::optional<Digest> found;
  Result<OpenImage> opened = OpenAndJudge(context, reference, report, found, open);
  if (!opened) report.Fail(opened.error());
  if (found) RecordVerdict(context, {command, found->ToString()}, report);
  if (Blocks(report.verdict())) return std::nullopt;
  return *std::move(opened);
}

}  // namespace tidegate
