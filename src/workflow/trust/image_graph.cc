#include <algorithm>

#include "core/debian/traits.h"
#include "core/npm/traits.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "trustgraph/draft.h"
#include "workflow/stored_image.h"
#include "workflow/trust/annotations.h"
#include "workflow/trust/trust.h"

namespace tidegate {
namespace {

void AddListedPackages(const ImageContents& contents, trust::Draft& draft) {
  // They are sorted, so a release that is also bundled comes last with its own archive's hash.
  for (const auto& [release, integrity] : contents.packages) {
    trust::Package& package = draft.Add(release);
    package.integrity = integrity;
    package.is_runtime = release.package.ecosystem() == debian::kEcosystem;
    package.is_bundled = integrity.empty() && !package.is_runtime;
  }
}

void AddScriptEvidence(JsonView runs, trust::Draft& draft) {
  for (const JsonView run : runs.Items()) {
    const std::string release = run["package"].Text();
    const std::size_t at = release.find('@', 1);
    if (at == std::string::npos) continue;
    // Only npm's scripts have a place in a tree.
    const Ecosystem ecosystem = run["path"] ? npm::kEcosystem : pypi::kEcosystem;
    if (auto* package = draft.Find({ecosystem, release.substr(0, at), release.substr(at + 1)}))
      package->script_evidence = Json(run);
  }
}

}  // namespace

Result<trust::Graph> GraphOfImage(Context& context, std::string_view reference) {
  const ImageRecord record = TRY(context.store.images().Find(reference));
  const Image image = TRY(LoadImage(context.store, record.digest));
  const JsonDocument evidence = TRY(JsonDocument::Parse(record.evidence).As(Code::kIntegrity));
  Report today;
  JudgeImage(context, record, image, today);
  if (const std::optional<Error>& error = today.error()) return *error;

  trust::Draft draft;
  AddListedPackages(image.contents, draft);
  const bool has_outline = trust::ApplyOutline(evidence["graph"], draft);
  if (!has_outline) TRY(trust::AddRememberedSurveys(context.store, draft));
  for (const JsonView facts : evidence["facts"].Items())
    trust::AddRegistryFacts(TRY(CandidateFromJson(facts).As(Code::kIntegrity)), draft);
  AddScriptEvidence(evidence["scripts"], draft);
  TRY(trust::AddJudgement(context.gate, today, draft));
  trust::AddBuildFindings(evidence["report"], draft);

  const std::string digest = record.digest.ToString();
  const bool is_tag = std::ranges::count(record.tags, reference) > 0;
  trust::Graph graph = std::move(draft).Finish({is_tag ? std::string(reference) : digest, digest});
  graph.knows_edges = has_outline;
  if (!has_outline) {
    graph.notes.emplace_back(
        "Its build kept no graph, so what depends on what is unknown. "
        "Build it again with this tidegate; the digest stays the same.");
  }
  if (const std::size_t skipped = image.contents.skipped_scripts.size()) {
    graph.notes.push_back(
        fmt::format("Its build skipped the install scripts of {}.", Count(skipped, "package")));
  }
  return graph;
}

}  // namespace tidegate
