#include "workflow/script_runner.h"

#include "core/json_reader.h"
#include "core/json_writer.h"
#include "core/spool.h"
#include "core/target.h"
#include "imagebuild/erofs_writer.h"
#include "workflow/stored_image.h"

namespace tidegate {
namespace {

constexpr std::size_t kKeptOutputBytes = 4096;

Result<std::string> CacheKey(const ScriptJob& job) {
  Json base = Json::Array();
  for (const Blob& layer : job.base) base.Push(layer.digest.ToString());
  Json steps = Json::Array();
  for (const TaskStep& step : job.steps) steps.Push(Json::Array({step.command, step.environment}));
  Hasher hasher;
  hasher.Update(Json::Array({GuestInitDigest().ToString(), base, job.folder, job.unwatched, steps})
                    .Compact());
  // Hashing the very disk that the script would get leaves nothing that it can see out of the key.
  TRY(WriteErofs(job.layer, kSandboxUid, [&](std::string_view piece) {
    hasher.Update(piece);
    return Ok{};
  }));
  return hasher.Finish().Hex();
}

}  // namespace

Json EvidenceOf(const Release& release, const ScriptResult& result) {
  return Json::Object({{"package", release.ToString()},
                       {"exit_status", result.outcome.exit_status},
                       {"changes", result.changes.size()},
                       {"accelerator", result.accelerator},
                       {"cached", result.was_cached},
                       {"output", result.output}});
}

Finding DescribeFailure(const Context& context, const Subject& subject, std::string_view what,
                        const ScriptResult& result, std::string next_step) {
  const SandboxPolicy& limits = context.policy.sandbox;
  std::string ending = fmt::format("exited with status {}", result.outcome.exit_status);
  if (result.outcome.ending == TaskOutcome::Ending::kTimedOut) {
    ending = fmt::format("did not finish within {} s", limits.script_timeout_seconds);
    next_step = "if it is only slow, raise [sandbox] script_timeout_seconds in the policy";
  } else if (result.outcome.ending == TaskOutcome::Ending::kOutOfMemory) {
    ending = fmt::format("ran out of its {} MiB of memory", limits.memory_mib);
    next_step = "if it really needs more, raise [sandbox] memory_mib in the policy";
  }
  Finding finding = context.gate.Raise(subject, "", Rule::kScriptFailed,
                                       fmt::format("{} {}", what, ending), std::move(next_step));
  finding.output = result.output;
  return finding;
}

Result<std::optional<ScriptResult>> ScriptRunner::Recall(const std::string& key) const {
  const std::optional<Memo> memo = TRY(context_.store.memos().Find(MemoKind::kScriptResult, key));
  if (!memo || !memo->blob) return std::nullopt;
  const Result<Content> stream = context_.store.blobs().OpenContent(*memo->blob);
  if (!stream) return std::nullopt;
  const JsonDocument notes = TRY(JsonDocument::Parse(memo->value));
  ScriptResult result{.changes_digest = memo->blob,
                      .output = notes["output"].Text(),
                      .accelerator = notes["accelerator"].Text(),
                      .was_cached = true};
  result.changes = TRY(ParseChanges(*stream));
  return result;
}

Result<ScriptResult> ScriptRunner::RunAfresh(const ScriptJob& job, const std::string& key) {
  const Store& store = context_.store;
  if (!machine_) machine_ = TRY(PrepareMachine(context_));
  std::vector<int> layers;
  for (const Blob& blob : job.base) {
    UniqueFd& file = open_layers_[blob.digest];
    if (!file) file = TRY(OpenLayer(store, blob.digest));
    layers.push_back(file.get());
  }
  context_.progress.Note(job.label + " in a microVM");
  const UniqueFd layer = TRY(WriteScratchErofs(job.layer, kSandboxUid, store.staging()));

  layers.push_back(layer.get());
  ScriptResult result{.accelerator = std::string(NameOf(machine_->accelerator))};
  const Sink keep_output = [&](std::string_view piece) {
    result.output += piece;
    result.output.erase(0, result.output.size() - std::min(result.output.size(), kKeptOutputBytes));
    return Ok{};
  };
  Spool spool(store.staging());
  const Content stream = TRY(spool.Add([&](const Sink& keep_changes) -> Status {
    const Task task{
        .layers = layers,
        .steps = job.steps,
        .workdir = job.folder,
        .watched_folder = job.folder,
        .unwatched = job.unwatched,
        .limits = {.memory_mib = context_.policy.sandbox.memory_mib,
                   .timeout_seconds = context_.policy.sandbox.script_timeout_seconds},
        .on_stdout = keep_output,
        .on_stderr = keep_output,
        .on_changes = keep_changes,
    };
    result.outcome = TRY(RunInMicroVm(machine_->kernel, machine_->accelerator, task));
    return Ok{};
  }));
  if (!result.Succeeded()) return result;

  result.changes = TRY(ParseChanges(stream));
  const Blob blob = TRY(store.blobs().Write([&](const Sink& sink) { return stream.CopyTo(sink); }));
  result.changes_digest = blob.digest;
  const Json notes = Json::Object({{"accelerator", result.accelerator}, {"output", result.output}});
  TRY(store.memos().Save(MemoKind::kScriptResult, key, {notes.Compact(), blob.digest, Now()}));
  return result;
}

Result<ScriptResult> ScriptRunner::Run(const ScriptJob& job) {
  const std::string key = TRY(CacheKey(job));
  if (std::optional<ScriptResult> known = TRY(Recall(key))) return *std::move(known);
  return RunAfresh(job, key);
}

}  // namespace tidegate
