#include "workflow/run/run.h"

#include <algorithm>
#include <chrono>
#include <future>

#include "core/spool.h"
#include "core/text.h"
#include "ecosystems/plugin.h"
#include "gate/finding.h"
#include "imagebuild/erofs_writer.h"
#include "runtime/input/app_tree.h"
#include "runtime/machine.h"
#include "runtime/tree_files.h"
#include "sandbox/gvisor/gvisor.h"
#include "store/image_states.h"
#include "workflow/build.h"
#include "workflow/run/evidence.h"
#include "workflow/run/patch.h"
#include "workflow/run/script.h"
#include "workflow/stored_image.h"

namespace tidegate {
namespace {

Result<bool> Hides(const Change& change, const FileTree& input) {
  if (change.kind == Change::Kind::kRemoved) return true;
  if (change.kind == Change::Kind::kDirectory) return !input.is_directory();
  return !TRY(AreSame(input, NodeOf(change)));
}

/// Someone who edits such a file on the host would otherwise wonder why nothing changes.
Status NoteHiddenInput(Progress& progress, const std::vector<Change>& kept, const FileTree& input) {
  std::vector<std::string> hidden;
  for (const Change& change : kept) {
    const FileTree* file = input.Find(change.path);
    if (!file || (!hidden.empty() && hidden.back() == change.path)) continue;
    if (TRY(Hides(change, *file))) hidden.push_back(change.path);
  }
  if (hidden.empty()) return Ok{};
  const std::string count = Count(hidden.size(), "input file");
  progress.Note(fmt::format("Using the workspace's version of {}: {}", count,
                            FirstFew(hidden, ", ", kMostPathsNamed)));
  return Ok{};
}

Status CheckIsNotHome(const Path& folder, const Store& store) {
  std::error_code ignored;
  if (!std::filesystem::equivalent(folder, store.home(), ignored)) return Ok{};
  return Error(Code::kBadInput,
               "{} is tidegate's home, whose keys and policy a command may not read or change",
               folder.string())
      .Hint("give --input and --output other folders, or keep the home in one of its own");
}

/// The files of one run: the input and workspace on their way in, and the workspace, exports and
/// patch on their way out. It notes what it does in the record, whose contract must be set.
class RunFiles {
 public:
  RunFiles(Context& context, const RunRequest& request, RunRecord& record)
      : context_(context), request_(request), record_(record), spool_(context.store.staging()) {}

  /// Takes hold of the places that results go to, so that a bad one fails before any work.
  Status Reserve() {
    TRY(CheckIsNotHome(request_.output, context_.store));
    if (!request_.patch_file.empty()) TRY(CheckResultFile(request_.patch_file));
    if (!request_.output.empty()) output_ = TRY(OutputFolder::Open(request_.output));
    if (!request_.workspace.empty()) {
      workspace_ = TRY(Workspace::Open(context_.store, request_.workspace));
    }
    return Ok{};
  }

  /// The layer that shows the input and the workspace, if there is either.
  Result<std::optional<UniqueFd>> MakeLayer(const Image& image,
                                            const std::optional<InlineScript>& script) {
    if (!record_.input.empty()) {
      TRY(ReadInput());
      if (script) {
        ShowScript(*script);
      } else {
        PrepareProject(image);
      }
    } else if (!request_.includes.empty()) {
      return Error(Code::kBadInput, "--include has no input to take files from")
          .Hint("add --input DIR");
    } else if (!workspace_) {
      return std::nullopt;
    }
    start_ = input_.files;
    if (workspace_) {
      const std::vector<Change> kept = workspace_->Changes();
      TRY(NoteHiddenInput(context_.progress, kept, input_.files));
      ApplyChanges(kept, start_);
      diverged_ = TRY(workspace_->DivergedFrom(input_.files));
      if (!diverged_.empty() && !request_.patch_file.empty()) {
        context_.progress.Note(fmt::format(
            "Warning: the patch would undo what you changed since the workspace took {}",
            FirstFew(diverged_, ", ", kMostPathsNamed)));
      }
      TRY(workspace_->BeginRun(image.digest, request_.limits.workspace_mib));
      record_.workspace = workspace_->record();
    }
    FileTree layer;
    layer.Put("app", start_);
    return TRY(WriteScratchErofs(layer, kSandboxUid, context_.store.staging()));
  }

  /// Has the task report the changes that are needed, if any.
  Status Watch(Task& task) {
    const bool needs_all = workspace_ || !request_.patch_file.empty();
    if (!needs_all && !output_) return Ok{};
    changes_ = TRY(CreateScratchFile(context_.store.staging()));
    task.watched_folder = "/app";
    task.unwatched = {"node_modules"};
    const std::vector<std::string>& exports = record_.contract->exports;
    if (!needs_all && std::ranges::count(exports, "") == 0) task.only_paths = exports;
    task.always_reports_changes = true;
    task.on_changes = [this](std::string_view piece) { return WriteAll(changes_.get(), piece); };
    return Ok{};
  }

  /// Delivers all that it can, and returns the first failure.
  Status Deliver(const TaskOutcome& outcome) {
    if (!changes_) return Ok{};
    if (!outcome.has_changes) {
      record_.withheld.push_back({"/app", "the sandbox ended before it reported its files"});
      return Error(Code::kUnavailable, "the command's files were lost with the sandbox");
    }
    const Content stream = TRY(Content::OfWholeFile(std::move(changes_)));
    const std::vector<Change> changes = TRY(ParseChanges(stream));
    FileTree app = start_;
    ApplyChanges(changes, app);
    for (const Status& step :
         {KeepInWorkspace(changes), Export(app, outcome.exit_status == 0), WritePatch(app)}) {
      TRY(step);
    }
    return Ok{};
  }

 private:
  Status ReadInput() {
    const Path& folder = record_.input;
    TRY(CheckIsNotHome(folder, context_.store));
    input_ = TRY(InputFolder::Read(folder, request_.includes, context_.store.home(), spool_,
                                   context_.progress));
    record_.hidden = input_.hidden;
    return Ok{};
  }

  /// It was asked for by name, so it is shown even if git ignores it or it is a link.
  void ShowScript(const InlineScript& script) {
    const FileTree* shown = input_.files.Find(script.path);
    if (shown == nullptr || !shown->is_file())
      input_.files.Put(script.path, FileTree::File(Content(script.text)));
    record_.hidden.erase(script.path);
  }

  void PrepareProject(const Image& image) {
    const Path& folder = record_.input;
    std::string fingerprint;
    bool has_lockfile = true;
    for (const auto& plugin : Plugins()) {
      const Result<std::string> own =
          plugin->PrepareRunInput(FilesIn(input_.files, folder), input_.files);
      has_lockfile = has_lockfile && !own.FailedWith(Code::kNotFound);
      fingerprint += own ? *own : "unreadable";
    }
    if (has_lockfile && fingerprint != image.contents.lock_fingerprint) {
      context_.progress.Note(
          fmt::format("Warning: the lockfile in {0} is not the one that this image was built from; "
                      "`tidegate build {0}` makes its image",
                      folder.string()));
    }
  }

  Status KeepInWorkspace(const std::vector<Change>& changes) {
    if (!workspace_) return Ok{};
    TRY(workspace_->Keep(changes, input_.files, start_));
    record_.workspace = workspace_->record();
    return Ok{};
  }

  Status Export(const FileTree& app, bool has_succeeded) {
    if (!output_) return Ok{};
    const RunContract& contract = *record_.contract;
    const ExportBase base{input_, output_->Is(record_.input), diverged_, context_.store.home()};
    TRY(output_->Export(app, base, contract.exports, contract.export_bytes, record_.exported,
                        record_.withheld));
    for (const std::string& path : contract.exports) {
      if (app.Find(path)) continue;
      // After a failure, the command's own status says more.
      if (has_succeeded) {
        return Error(Code::kBadInput, "the command succeeded, but left no /app/{} to export", path)
            .Hint("--export takes a path from /app, whatever --workdir is, and follows no link");
      }
      record_.withheld.push_back({path, "the command left nothing there"});
    }
    return Ok{};
  }

  Status WritePatch(const FileTree& app) {
    if (request_.patch_file.empty()) return Ok{};
    const std::string patch =
        TRY(MakePatch(input_, app, record_.contract->export_bytes, record_.withheld));
    TRY(WriteResultFile(request_.patch_file, patch));
    record_.patch = {
        .path = request_.patch_file, .size_bytes = patch.size(), .digest = Digest::Of(patch)};
    return Ok{};
  }

  Context& context_;
  const RunRequest& request_;
  RunRecord& record_;
  Spool spool_;
  std::optional<Workspace> workspace_;
  std::optional<OutputFolder> output_;
  InputFolder input_;
  /// As in ExportBase.
  std::set<std::string> diverged_;
  /// The input under the workspace's changes.
  FileTree start_;
  UniqueFd changes_;
};

class Stopwatch {
 public:
  std::int64_t Milliseconds() const {
    return (std::chrono::steady_clock::now() - start_) / std::chrono::milliseconds(1);
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// An image outranks a folder of its name, so that a checkout cannot capture `run NAME`.
bool NamesProject(const Store& store, const std::string& target) {
  if (target.starts_with('.') || target.starts_with('/')) return true;
  return Exists(target) && store.images().Find(target).FailedWith(Code::kBadInput);
}

std::vector<std::string> EnvironmentFor(const Image& image, const RunRequest& request) {
  std::vector<std::string> environment = image.contents.environment;
  if (request.terminal) environment.emplace_back("TERM=xterm");
  for (const std::string& variable : request.environment) {
    const std::string_view name = Cut(variable, "=").first;
    std::erase_if(environment, [&](const std::string& old) { return Cut(old, "=").first == name; });
    environment.push_back(variable);
  }
  return environment;
}

class Runner {
 public:
  Runner(Context& context, RunRequest& request, RunRecord& record, Report& report)
      : context_(context), request_(request), record_(record), report_(report) {}

  /// Also succeeds if the gate refuses, which the report then says.
  Status Run() {
    TRY(WriteEvidence(request_, record_, nullptr));
    script_ = TRY(InlineScript::Of(context_, request_));
    if (script_) {
      request_.command = script_->command;
      request_.input = script_->input;
    }
    record_.contract = TRY(RunContract::Of(request_, context_.policy));
    if (record_.contract->uses_gvisor) TRY(CheckGvisorHost());
    TRY(CheckSelection());
    RunFiles files(context_, request_, record_);
    TRY(files.Reserve());
    std::optional<OpenImage> opened = OpenTarget();
    if (!opened) return Ok{};
    const UniqueFd running = TRY(MarkRunning(context_.store, opened->image.digest));

    UniqueFd hold = TRY(context_.store.HoldOffCollector());
    if (auto layer = TRY(files.MakeLayer(opened->image, script_)))
      opened->layers.push_back(*std::move(layer));
    Task task = TaskOver(*opened);
    TRY(files.Watch(task));
    std::optional<Machine> machine;
    if (!record_.contract->uses_gvisor) {
      machine = TRY(PrepareMachine(context_));
      record_.accelerator = machine->accelerator;
    }
    hold.Close();

    TRY(WriteEvidence(request_, record_, nullptr));
    const Stopwatch stopwatch;
    const TaskOutcome outcome = TRY(machine ? RunOnMachine(*machine, opened->admitted.value(), task)
                                            : RunInGvisor(task, context_.store.home() / "gvisor"));
    record_.sandbox_ms = stopwatch.Milliseconds();
    record_.outcome = outcome;
    Status delivered = files.Deliver(outcome);
    if (outcome.ending == TaskOutcome::Ending::kExited) return delivered;
    if (!delivered && outcome.has_changes) report_.Note(delivered.error().message());
    return record_.contract->Breach(outcome.ending);
  }

 private:
  Status CheckSelection() const {
    const Selection& chosen = request_.selection;
    if ((chosen.groups.empty() && chosen.extras.empty() && chosen.packages.empty()) || script_ ||
        NamesProject(context_.store, request_.target)) {
      return Ok{};
    }
    return Error(Code::kBadInput, "--group, --extra and --package are for projects, not images")
        .Hint("name the project's folder, such as `.`");
  }

  std::optional<OpenImage> OpenTarget() {
    std::string reference = request_.target;
    record_.input = request_.input;
    if (script_ || NamesProject(context_.store, request_.target)) {
      PackageSource source{.project = request_.target, .selection = request_.selection};
      if (script_) source.made_up_files = script_->project;
      BuildOutcome built = Build(context_, {.source = std::move(source)});
      if (script_) built.report = script_->Reworded(built.report);
      if (!built.image) {
        report_ = std::move(built.report);
        return std::nullopt;
      }
      for (const std::string& note : built.report.notes()) context_.progress.Note(note);
      reference = built.image->ToString();
      const Path project = std::filesystem::absolute(request_.target);
      if (record_.input.empty()) {
        record_.input = std::filesystem::is_directory(project) ? project : project.parent_path();
      }
    }
    const Stopwatch stopwatch;
    names_ready_ = std::async(std::launch::async, [this] { context_.admission.PrepareNames(); });
    std::optional<OpenImage> opened =
        OpenForUse(context_, "run", reference, report_, OpenLayerAgain);
    record_.image_check_ms = stopwatch.Milliseconds();
    if (opened) {
      record_.image = opened->image.digest;
    } else if (const Result<ImageRecord> refused = context_.store.images().Find(reference)) {
      record_.image = refused->digest;
    }
    return opened;
  }

  Task TaskOver(const OpenImage& opened) {
    std::vector<std::string> environment = EnvironmentFor(opened.image, request_);
    for (const std::string& variable : environment) {
      record_.variable_names.emplace_back(Cut(variable, "=").first);
    }
    Task task{.steps = {{request_.command, std::move(environment)}},
              .workdir = record_.contract->workdir,
              .limits = record_.contract->limits,
              .stdin_fd = request_.stdin_fd,
              .on_stdout = request_.on_stdout,
              .on_stderr = request_.on_stderr,
              .terminal = request_.terminal};
    for (const UniqueFd& layer : opened.layers) task.layers.push_back(layer.get());
    return task;
  }

  Context& context_;
  RunRequest& request_;
  RunRecord& record_;
  Report& report_;
  std::optional<InlineScript> script_;
  /// On a spare core, while the image is read. One with no obscure name does not wait for it.
  std::future<void> names_ready_;
};

}  // namespace

RunOutcome Run(Context& context, RunRequest request) {
  RunOutcome outcome;
  RunRecord record;
  const auto note = [&](Status status) {
    if (!status) outcome.report.Fail(std::move(status).error());
  };
  note(Runner(context, request, record, outcome.report).Run());
  note(WriteEvidence(request, record, &outcome.report));
  if (record.outcome && !outcome.report.error()) outcome.exit_status = record.outcome->exit_status;
  outcome.withheld = std::move(record.withheld);
  return outcome;
}

}  // namespace tidegate
