#include "workflow/signing/build_signer.h"

#include <set>

#include "core/limits.h"
#include "gate/approvals.h"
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
  for (const FileTexts* texts : {&project.npm_files, &project.python_files}) {
    for (const auto& [path, text] : *texts) files.emplace(path, Digest::Of(text));
  }
  if (project.folder.empty()) return files;
  if (project.settings.text) files.emplace("tidegate.toml", Digest::Of(*project.settings.text));
  // The build may have written this one.
  if (const auto pins = ReadFile(project.folder / "tidegate.lock", limits::kProjectFileBytes))
    files.emplace("tidegate.lock", Digest::Of(*pins));
  return files;
}

std::vector<Decision> ApprovalsOf(const Gate& gate, const Image& image) {
  std::set<const Decision*> seen;
  std::vector<Decision> approvals;
  for (const auto& [release, integrity] : image.contents.packages) {
    for (const Decision* approval : ApprovalsFor(gate, release, integrity)) {
      if (seen.insert(approval).second) approvals.push_back(*approval);
    }
  }
  return approvals;
}

}  // namespace

BuildSigner::BuildSigner(const Context& context)
    : context_(context), key_(std::async(std::launch::async, [&context] {
        Result<attestation::SigningKey> key = OwnKey(context);
        // OpenSSL sets up much for a first signature, and nothing for a second.
        if (key) std::ignore = key->Sign("");
        return key;
      })) {}

Result<std::string> BuildSigner::Seal(const Image& image, const OpenedProject& project,
                                      const BuildRequest& request, std::string evidence,
                                      const Path& lockfile) {
  const attestation::SigningKey key = TRY(key_.get());
  SignedEvidence sealed{.evidence = std::move(evidence),
                        .lockfile = std::filesystem::absolute(lockfile).lexically_normal()};
  const Result<Feeds>& feeds = context_.gate.feeds();
  const std::string& lists = context_.policy.list_digests;
  std::string statement = attestation::BuildStatement(
      {image.digest, Digest::Of(sealed.evidence), key.public_key().id(), Now(),
       context_.policy.observe_only},
      {.parameters = ParametersOf(request),
       .files = FilesOf(project),
       .policy = Digest::Of(context_.policy.text),
       .policy_lists = lists.empty() ? std::nullopt : std::optional(Digest::Of(lists)),
       .feeds = feeds ? feeds->status() : std::vector<FeedStatus>(),
       .approvals = ApprovalsOf(context_.gate, image),
       .started_at = started_at_});
  sealed.envelope = TRY(attestation::Envelope::Sign(std::move(statement), key));
  return sealed.ToLedgerText();
}

}  // namespace tidegate
