#include "workflow/evidence.h"

#include <set>

#include "core/limits.h"
#include "core/version.h"
#include "runtime/debian/source_packages.h"
#include "workflow/graph.h"
#include "workflow/signing/signed_evidence.h"

namespace tidegate {
namespace {

Json ParametersOf(const BuildRequest& request) {
  std::vector<std::string> omitted;
  if (request.omit.dev) omitted.emplace_back("dev");
  if (request.omit.optional) omitted.emplace_back("optional");
  if (request.omit.peer) omitted.emplace_back("peer");
  const Selection& selection = request.source.selection;
  return Json::Object({{"specs", request.source.specs},
                       {"scripts", request.run_scripts ? "run" : "skip"},
                       {"omit", omitted},
                       {"groups", selection.groups},
                       {"extras", selection.extras},
                       {"packages", selection.packages}});
}

std::map<std::string, Digest> FilesOf(const OpenedProject& project) {
  std::map<std::string, Digest> files;
  for (const auto& [ecosystem, part] : project.parts) {
    for (const auto& [path, text] : part->files) files.emplace(path, Digest::Of(text));
  }
  if (project.work->folder.empty()) return files;
  if (project.work->settings.text)
    files.emplace("tidegate.toml", Digest::Of(*project.work->settings.text));
  // The build may have written this one.
  if (const auto pins = ReadFile(project.work->folder / "tidegate.lock", limits::kProjectFileBytes))
    files.emplace("tidegate.lock", Digest::Of(*pins));
  return files;
}

std::vector<Decision> ApprovalsOf(const Decisions& decisions, const Image& image) {
  std::set<const Decision*> seen;
  std::vector<Decision> approvals;
  for (const auto& [release, integrity] : image.contents.packages) {
    for (const Decision* approval : decisions.ApprovalsFor(release, integrity)) {
      if (seen.insert(approval).second) approvals.push_back(*approval);
    }
  }
  return approvals;
}

}  // namespace

Sealer::Sealer(const OpenedProject& project, const BuildRequest& request)
    : project_(project),
      request_(request),
      work_(*project.work),
      context_(work_.context),
      key_(std::async(std::launch::async, [this] {
        Result<attestation::SigningKey> key = OwnKey(context_);
        // OpenSSL sets up much for a first signature, and nothing for a second.
        if (key) std::ignore = key->Sign("");
        return key;
      })) {}

Result<std::string> Sealer::Evidence(const AdmittedSet& admitted, const ImageContents& contents,
                                     trust::Draft graph) const {
  Toolchain& toolchain = work_.toolchain();
  const Report& report = work_.report;
  Json evidence = Json::Object({{"version", 1},
                                {"tidegate", ProductVersion()},
                                {"check", ToJson(work_.settings.checks)},
                                {"observed", report.HasObserved()},
                                {"report", ToJson(report.OnlyFindings())},
                                {"scripts", toolchain.evidence()}});
  const std::optional<BaseImage>& base = work_.runtime.base;
  if (base)
    evidence.Add("base", Json::Object({{"name", base->name}, {"digest", base->digest.ToString()}}));
  const SourcePackages sources =
      base ? TRY(SourcePackages::InBaseLayer(context_.store, contents.layers.front().digest))
           : toolchain.Runtime()->sources;
  evidence.Add("debian_sources", sources.ToJson());
  TRY(context_.admission.Testify(admitted, toolchain.run_keys(), contents, report, evidence));
  return evidence.Add("graph", TRY(OutlineOf(context_, *toolchain.Runtime(), std::move(graph))))
      .Compact();
}

bool Sealer::MustSpareRecordOf(const Digest& image) const {
  if (!request_.is_from_a_caller || !request_.tags.empty()) return false;
  const Result<ImageRecord> known = context_.store.images().Find(image.ToString());
  if (!known) return false;
  const Result<JsonDocument> evidence = JsonDocument::Parse(known->evidence);
  const std::string checks = evidence ? (*evidence)["check"].Dump() : "";
  if (known->tags.empty() && (!evidence || (*evidence)["check"].Items().empty())) return false;
  if (checks != ToJson(work_.settings.checks).Compact()) {
    work_.report.Note(
        "The image keeps the checks of its earlier build; a build with a tag replaces them.");
  }
  return true;
}

Status Sealer::Record(const Image& image, std::string evidence) {
  if (MustSpareRecordOf(image.digest)) return Ok{};
  const Path& lockfile = project_.parts.begin()->second->lockfile;
  const attestation::SigningKey key = TRY(key_.get());
  SignedEvidence sealed{.evidence = std::move(evidence),
                        .lockfile = std::filesystem::absolute(lockfile).lexically_normal()};
  const Result<Feeds>& feeds = context_.feeds();
  const std::string& lists = context_.policy.list_digests;
  std::string statement = attestation::BuildStatement(
      {image.digest, Digest::Of(sealed.evidence), key.public_key().id(), Now(),
       context_.policy.observe_only},
      {.parameters = ParametersOf(request_),
       .files = FilesOf(project_),
       .policy = Digest::Of(context_.policy.text),
       .policy_lists = lists.empty() ? std::nullopt : std::optional(Digest::Of(lists)),
       .feeds = feeds ? feeds->status() : std::vector<FeedStatus>(),
       .approvals = ApprovalsOf(context_.decisions(), image),
       .started_at = started_at_});
  sealed.envelope = TRY(attestation::Envelope::Sign(std::move(statement), key));
  return context_.store.images().Add({image.digest, Now(), sealed.ToLedgerText(), request_.tags},
                                     image.Blobs());
}

}  // namespace tidegate
