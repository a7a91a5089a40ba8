#include "workflow/stored_image.h"

#include "core/debian/traits.h"
#include "core/parallel.h"
#include "core/text.h"
#include "workflow/debian/source_packages.h"
#include "workflow/observations.h"
#include "workflow/record.h"
#include "workflow/signing/signed_evidence.h"

namespace tidegate {
namespace {

/// For a blob that the ledger says is there, missing is as bad as changed.
template <typename T>
Result<T> AsDamage(Result<T> result) {
  if (!result.FailedWith(Code::kNotFound) && !result.FailedWith(Code::kIntegrity)) return result;
  return std::move(result)
      .As(Code::kIntegrity)
      .Hint(
          "find out what touched the store; building the project again replaces the damaged file");
}

Result<OpenImage> OpenVerified(const Store& store, const ImageRecord& record) {
  OpenImage opened{record, TRY(LoadImage(store, record.digest))};
  const std::vector<Blob>& layers = opened.image.contents.layers;
  std::vector<std::optional<Result<UniqueFd>>> files(layers.size());
  ParallelFor(layers.size(), CoreCount(),
              [&](std::size_t i) { files[i] = OpenLayer(store, layers[i].digest); });
  for (auto& file : files) opened.layers.push_back(TRY(*std::move(file)));
  return opened;
}

}  // namespace

Result<UniqueFd> OpenLayer(const Store& store, const Digest& layer) {
  Result<UniqueFd> file = store.blobs().Open(layer);
  if (file.FailedWith(Code::kIntegrity)) TRY(store.memos().ForgetBlob(layer));
  return AsDamage(std::move(file));
}

Result<Image> LoadImage(const Store& store, const Digest& digest) {
  return AsDamage(ReadImage(store.blobs(), digest));
}

void JudgeImage(const Context& context, const ImageRecord& record, const Image& image,
                Report& report) {
  const Gate& gate = context.gate;
  const Result<JsonDocument> evidence = JsonDocument::Parse(record.evidence);
  if (!evidence) return report.Fail(Error(evidence.error()).As(Code::kIntegrity));
  for (const JsonView json : (*evidence)["facts"].Items()) {
    const Result<Candidate> candidate = CandidateFromJson(json);
    if (!candidate) return report.Fail(Error(candidate.error()).As(Code::kIntegrity));
    report.Add(candidate->release, gate.Judge(*candidate));
  }
  SourcePackages sources;
  if (context.policy.denylist.Mentions(debian::kEcosystem)) {
    Result<SourcePackages> known = SourcePackages::OfImage(context.store, evidence->root(), image);
    if (known) {
      sources = *std::move(known);
    } else {
      report.Fail(known.error());
    }
  }
  // The runtime's packages, and those that came inside others.
  for (const auto& [release, integrity] : image.contents.packages) {
    if (!report.rows().contains(release)) report.Add(release, sources.Judge(gate, release));
  }
  JudgeObservations(gate, (*evidence)["observations"], report);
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
                               std::optional<Digest>& found) {
  const UniqueFd hold = TRY(context.store.HoldOffCollector());
  const ImageRecord record = TRY(context.store.images().Find(reference));
  found = record.digest;
  TRY(CheckSigner(context, record));
  OpenImage opened = TRY(OpenVerified(context.store, record));
  JudgeImage(context, record, opened.image, report);
  return opened;
}

std::optional<OpenImage> OpenForUse(Context& context, const std::string& command,
                                    std::string_view reference, Report& report) {
  std::optional<Digest> found;
  Result<OpenImage> opened = OpenAndJudge(context, reference, report, found);
  if (!opened) report.Fail(opened.error());
  if (found) RecordVerdict(context, {command, found->ToString()}, report);
  if (Blocks(report.verdict())) return std::nullopt;
  return *std::move(opened);
}

}  // namespace tidegate
