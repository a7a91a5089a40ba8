#include "runtime/script_runner.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "core/spool.h"
#include "core/target.h"
#include "core/text.h"
#include "core/ticker.h"
#include "core/tree_path.h"
#include "imagebuild/erofs_writer.h"
#include "pipeline/layers.h"
#include "sandbox/microvm.h"

namespace tidegate {
namespace {

constexpr std::size_t kKeptOutputBytes = 4096;

Result<std::string> HashOf(const Content& content) {
  Hasher hasher;
  TRY(content.CopyTo([&](std::string_view piece) {
    hasher.Update(piece);
    return Ok{};
  }));
  return hasher.Finish().Hex();
}

Result<std::string> CacheKey(const ScriptJob& job) {
  Json inputs = Json::Array({GuestInitDigest().ToString(), job.workdir, job.watched_folder,
                             job.only_paths, job.unwatched, job.is_observed});
  for (const Blob& layer : job.base) inputs.Push(layer.digest.ToString());
  for (const TaskStep& step : job.steps) inputs.Push(Json::Array({step.command, step.environment}));
  for (const ServedFile& file : job.served) inputs.Push(file.url).Push(file.sha256->Hex());
  return Digest::Of(inputs.Push(TRY(FingerprintOf(job.layer)).Hex()).Compact()).Hex();
}

Result<std::vector<std::string>> DifferingPaths(const ScriptResult& one,
                                                const ScriptResult& other) {
  std::map<std::string, std::array<std::string, 2>> states;
  for (std::size_t run = 0; const ScriptResult* result : {&one, &other}) {
    for (const Change& change : result->changes) {
      const std::string hash = TRY(HashOf(change.content));
      states[change.path][run] = fmt::format("{} {} {} {}", static_cast<int>(change.kind),
                                             change.executable, hash, change.link_target);
    }
    ++run;
  }
  std::vector<std::string> paths;
  for (const auto& [path, state] : states) {
    if (state[0] != state[1]) paths.push_back(path);
  }
  return paths;
}

/// Adds all that the gate judges. The commands and resources stay those of `seen`.
void AddDeeds(Behaviour& seen, Behaviour more) {
  for (const auto deeds :
       {&Behaviour::connections, &Behaviour::names, &Behaviour::refused_requests,
        &Behaviour::downloads, &Behaviour::keys_read, &Behaviour::settings_read, &Behaviour::leaks,
        &Behaviour::changed_elsewhere, &Behaviour::writes_tried, &Behaviour::left_running}) {
    (seen.*deeds).merge(more.*deeds);
  }
  if (seen.gap.empty()) seen.gap = std::move(more.gap);
}

bool IsWorthRemembering(const ScriptJob& job, const ScriptResult& result) {
  const std::optional<Behaviour>& behaviour = result.outcome.behaviour;
  if (job.is_observed && (!behaviour || !behaviour->gap.empty())) return false;
  const bool leads_on = !result.outcome.refused_in_order.empty();
  return job.may_fail || leads_on ? result.HasExited() : result.Succeeded();
}

TaskLimits LimitsOf(const ScriptJob& job, const SandboxPolicy& policy, Accelerator accelerator) {
  TaskLimits given{.memory_mib = policy.memory_mib,
                   .timeout_seconds = job.timeout_seconds.value_or(policy.script_timeout_seconds),
                   .processes = kMostScriptProcesses,
                   .scratch_mib = policy.memory_mib / 2,
                   .output_bytes = kMostScriptOutputBytes};
  constexpr std::int64_t kEmulationSlowdown = 12;
  if (accelerator == Accelerator::kTcg && (job.compiles || !job.served.empty()))
    given.timeout_seconds *= kEmulationSlowdown;

  // Written files take memory, and a browser with its archive is about five times the download. In
  // whole GiB, since each size of memory has a snapshot of its own.
  constexpr std::uint64_t kUnpackingFactor = 5;
  std::uint64_t room_bytes = 0;
  for (const ServedFile& file : job.served) room_bytes += kUnpackingFactor * file.content.size();
  const auto more_mib = static_cast<std::int64_t>(
      (std::min(room_bytes, limits::kScriptChangesBytes) + limits::kGiB / 2) / limits::kGiB * 1024);
  given.memory_mib += more_mib;
  given.scratch_mib += more_mib;
  return given;
}

std::vector<std::string> PathsForGuest(const ScriptJob& job, std::vector<std::string> paths) {
  if (job.has_short_paths) std::ranges::transform(paths, paths.begin(), PathInImage);
  return paths;
}

/// Undoes PathsForGuest(), and leaves out what lies neither in the project nor in the home.
void ShortenPaths(const ScriptJob& job, std::vector<Change>& changes) {
  if (!job.has_short_paths) return;
  for (Change& change : changes) {
    std::string_view path = change.path;
    if (Consume(path, "home/sandbox/")) {
      change.path = JoinPath("~", path);
    } else {
      change.path = std::string(Consume(path, "app/") && !path.starts_with('~') ? path : "");
    }
  }
  std::erase_if(changes, [](const Change& change) { return change.path.empty(); });
}

}  // namespace

std::string PathInImage(std::string_view path) {
  const bool is_in_home = Consume(path, "~/");
  return JoinPath(is_in_home ? "home/sandbox" : "app", path);
}

Result<std::optional<ScriptResult>> ScriptRunner::Recall(const std::string& key) const {
  const std::optional<Memo> memo = TRY(context_.store.memos().Find(MemoKind::kScriptResult, key));
  if (!memo) return std::nullopt;
  const JsonDocument notes = TRY(JsonDocument::Parse(memo->value));
  ScriptResult result{.changes_digest = memo->blob,
                      .output = notes["output"].Text(),
                      .accelerator = notes["accelerator"].Text(),
                      .was_cached = true};
  result.outcome.exit_status = static_cast<int>(notes["exit_status"].Integer().value_or(0));
  result.outcome.step = notes["step"].Integer().value_or(0);
  result.outcome.behaviour = Behaviour::FromJson(notes["behaviour"]);
  result.outcome.refused_in_order = notes["refused"].Strings();
  if (!result.Succeeded()) return result;
  if (!memo->blob) return std::nullopt;
  const Result<Content> stream = context_.store.blobs().OpenContent(*memo->blob);
  if (!stream) return std::nullopt;
  result.changes = TRY(ParseChanges(*stream));
  return result;
}

Status ScriptRunner::Remember(const std::string& key, const ScriptResult& result) const {
  const TaskOutcome& outcome = result.outcome;
  const Json notes =
      Json::Object({{"accelerator", result.accelerator},
                    {"output", result.output},
                    {"exit_status", outcome.exit_status},
                    {"step", outcome.step},
                    {"refused", outcome.refused_in_order},
                    {"behaviour", outcome.behaviour ? outcome.behaviour->ToJson() : Json()}});
  return context_.store.memos().Save(MemoKind::kScriptResult, key,
                                     {notes.Compact(), result.changes_digest, Now()});
}

Result<Accelerator> ScriptRunner::Prepare() {
  std::call_once(machine_made_, [&] { machine_.emplace(PrepareMachine(context_)); });
  if (!*machine_) return machine_->error();
  return (*machine_)->accelerator;
}

Result<ScriptResult> ScriptRunner::RunAfresh(const MayRun& admitted, const ScriptJob& job) {
  const Store& store = context_.store;
  TRY(Prepare());
  const Machine& machine = **machine_;
  ScriptResult result{.accelerator = std::string(NameOf(machine.accelerator)),
                      .limits = LimitsOf(job, context_.policy.sandbox, machine.accelerator)};
  std::mutex output_mutex;
  const Sink keep_output = [&](std::string_view piece) {
    const std::scoped_lock lock(output_mutex);
    result.output += piece;
    result.output.erase(0, result.output.size() - std::min(result.output.size(), kKeptOutputBytes));
    return Ok{};
  };
  Task task{.steps = job.steps,
            .workdir = job.workdir,
            .watched_folder = job.watched_folder,
            .unwatched = PathsForGuest(job, job.unwatched),
            .limits = result.limits,
            .on_stdout = keep_output,
            .on_stderr = keep_output,
            .only_paths = PathsForGuest(job, job.only_paths),
            .is_observed = job.is_observed,
            .served = job.served};
  for (const Blob& blob : job.base) {
    const Result<UniqueFd>& file =
        open_layers_.Get(blob.digest, [&] { return OpenLayerAgain(store, blob.digest); });
    if (!file) return file.error();
    task.layers.push_back(file->get());
  }
  const UniqueFd layer = TRY(WriteScratchErofs(job.layer, kSandboxUid, store.staging()));
  task.layers.push_back(layer.get());

  context_.progress.Note(job.label + " in a microVM");
  Spool spool(store.staging());
  const Content stream = TRY(spool.Add([&](const Sink& keep_changes) -> Status {
    task.on_changes = keep_changes;
    const Ticker progress(std::chrono::minutes(1), [&, minutes = 0]() mutable {
      const std::scoped_lock lock(output_mutex);
      const std::vector<std::string_view> lines = Words(result.output, "\r\n");
      context_.progress.Note(fmt::format(
          "{}: {} of at most {} min{}{:.100}", job.label, ++minutes,
          (result.limits.timeout_seconds + 59) / 60,
          lines.empty() ? "" : "; last printed: ", lines.empty() ? "" : Trim(lines.back())));
    });
    result.outcome = TRY(RunOnMachine(machine, admitted, task));
    return Ok{};
  }));
  if (!result.Succeeded()) return result;
  result.changes = TRY(ParseChanges(stream));
  ShortenPaths(job, result.changes);
  result.changes_digest =
      TRY(store.blobs().Write([&](const Sink& sink) { return stream.CopyTo(sink); })).digest;
  return result;
}

Result<ScriptResult> ScriptRunner::Run(const MayRun& admitted, const ScriptJob& job) {
  const std::string key = TRY(CacheKey(job));
  std::optional<ScriptResult> result = TRY(Recall(key));
  if (result) ShortenPaths(job, result->changes);
  if (!result || !IsWorthRemembering(job, *result) ||
      (job.retries_failure && !result->Succeeded())) {
    result = TRY(RunAfresh(admitted, job));
    if (IsWorthRemembering(job, *result)) TRY(Remember(key, *result));
  }
  result->key = key;
  if (!checks_reproducibility_ || !job.shapes_image || !result->Succeeded())
    return *std::move(result);

  ScriptResult other = TRY(RunAfresh(admitted, job));
  if (other.Succeeded()) {
    result->varying_paths = TRY(DifferingPaths(*result, other));
  } else {
    other.key = key;
    std::swap(*result, other);
  }
  // A script may misbehave only now and then, so what either run did counts, in later builds too.
  if (result->outcome.behaviour && other.outcome.behaviour) {
    AddDeeds(*result->outcome.behaviour, *std::move(other.outcome.behaviour));
    if (result->Succeeded() && IsWorthRemembering(job, *result)) TRY(Remember(key, *result));
  }
  return *std::move(result);
}

}  // namespace tidegate
