#include "sandbox/gvisor/gvisor.h"

#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <csignal>

#include "core/atomic_file.h"
#include "core/limits.h"
#include "core/tree_path.h"
#include "sandbox/changes.h"
#include "sandbox/folder_stamps.h"
#include "sandbox/gvisor/bundle.h"
#include "sandbox/gvisor/container.h"
#include "sandbox/gvisor/stream_relay.h"

namespace tidegate {
namespace {

// A sandbox's files are on a mount of the host, so the host compares them itself. None of the
// sandbox's processes may be alive meanwhile: that is what makes it safe to go by paths.

/// The folders on the way to one of `only_paths` are watched too.
bool IsWatched(const Task& task, const std::string& path) {
  const auto is_related = [&](const std::string& only) {
    return IsWithin(path, only) || IsWithin(only, path);
  };
  return std::ranges::find(task.unwatched, path) == task.unwatched.end() &&
         (task.only_paths.empty() || std::ranges::any_of(task.only_paths, is_related));
}

Result<FileStamp> StampFile(const Path& file) {
  struct stat status{};
  if (lstat(file.c_str(), &status) != 0) return Error::FromErrno("inspect " + file.string());
  return FileStamp::Of(status);
}

Result<Change> ReadChange(const Path& folder, const std::string& path, mode_t mode) {
  if (S_ISDIR(mode)) return Change{Change::Kind::kDirectory, path};
  if (S_ISLNK(mode)) {
    std::error_code error;
    const Path target = std::filesystem::read_symlink(folder / path, error);
    if (error) return Error(Code::kSystem, "cannot read the link {}: {}", path, error.message());
    return Change{.kind = Change::Kind::kSymlink, .path = path, .link_target = target};
  }
  UniqueFd file = TRY(OpenFile(folder / path));
  const Content content = TRY(Content::OfWholeFile(std::move(file)));
  return Change{Change::Kind::kFile, path, (mode & 0111) != 0, content};
}

/// The files, folders and links below `folder` that the task watches. Follows no link.
Result<FolderStamps> StampFolder(const Path& folder, const Task& task) {
  FolderStamps stamps;
  std::vector<std::string> unvisited = {""};
  while (!unvisited.empty()) {
    const std::string parent = std::move(unvisited.back());
    unvisited.pop_back();
    for (const Path& file : TRY(ListDirectory(folder / parent))) {
      const std::string path = TRY(CleanPath(JoinPath(parent, file.filename().string())));
      if (!IsWatched(task, path)) continue;
      const FileStamp stamp = TRY(StampFile(file));
      if (S_ISDIR(stamp.mode)) unvisited.push_back(path);
      if (S_ISDIR(stamp.mode) || S_ISREG(stamp.mode) || S_ISLNK(stamp.mode)) stamps[path] = stamp;
    }
  }
  return stamps;
}

/// Passes what has changed since `before` to the task's `on_changes`.
Status SendFolderChanges(const Path& folder, const FolderStamps& before, const Task& task) {
  std::uint64_t size_bytes = 0;
  const Sink send = [&](std::string_view piece) -> Status {
    size_bytes += piece.size();
    TRY(CheckChangesSize(size_bytes, task.watched_folder));
    return task.on_changes ? task.on_changes(piece) : Status(Ok{});
  };
  const FolderStamps after = TRY(StampFolder(folder, task));
  for (const std::string& path : PathsThatDiffer(before, after)) {
    const mode_t old_type = TypeAt(before, path);
    const mode_t new_type = TypeAt(after, path);
    if (old_type != 0 && old_type != new_type) {
      TRY(WriteChange({Change::Kind::kRemoved, path}, send));
    }
    if (new_type != 0) TRY(WriteChange(TRY(ReadChange(folder, path, after.at(path).mode)), send));
  }
  return EndChanges(send);
}

using Clock = std::chrono::steady_clock;
using Ending = TaskOutcome::Ending;

constexpr std::chrono::milliseconds kSampleInterval(50);
/// gVisor's own start takes well under this.
constexpr std::int64_t kCpuMsToFindMemory = 5000;

/// Runs a task's steps, each in a container of its own over one bundle, and holds them to its
/// limits.
class Supervisor {
 public:
  Supervisor(const Task& task, const Bundle& bundle) : task_(task), bundle_(bundle) {}

  Result<TaskOutcome> RunSteps() {
    TaskOutcome outcome;
    for (std::size_t step = 0; step < task_.steps.size() && outcome.exit_status == 0; ++step) {
      outcome = TRY(RunStep(task_.steps[step]));
      outcome.step = step;
    }
    return outcome;
  }

 private:
  Result<TaskOutcome> RunStep(const TaskStep& step) {
    const Path& folder = bundle_.folder();
    TRY(ReplaceFile(folder / "config.json", TRY(ContainerConfig(task_, step, folder))));
    StreamRelay streams(task_, output_bytes_);
    std::vector<UniqueFd> stdio = TRY(streams.Open(folder));
    Container container = TRY(Container::Start(folder, task_, stdio));
    stdio.clear();

    Result<Ending> followed = Follow(container, streams);
    const int status = container.Stop();
    Ending ending = TRY(std::move(followed));
    // After a kill, what is left is unshare's complaint about it.
    if (ending == Ending::kExited) {
      TRY(streams.Drain());
      ending = BreachOfSpace(streams);
    }
    if (ending != Ending::kExited) return TaskOutcome{ending, 128 + SIGKILL};
    if (const std::optional<std::string> failure = container.Failure(); failure && status != 0) {
      return Error(Code::kUnavailable, "gVisor failed: {:.500}", *failure)
          .Hint("check that `runsc --network=none do true` works here, or use a microVM");
    }
    return TaskOutcome{ending, status};
  }

  /// Until the container ends, or a limit says that it must.
  Result<Ending> Follow(const Container& container, StreamRelay& streams) {
    ProcessMeter meter(container.pid());
    const std::int64_t earlier_cpu_ms = cpu_ms_;
    const TaskLimits& allowed = task_.limits;
    Clock::time_point next_sample = Clock::now() + kSampleInterval;
    while (!container.HasEnded()) {
      TRY(streams.Pump(container.exit_fd(), static_cast<int>(kSampleInterval.count())));
      if (Clock::now() < next_sample) continue;
      const SandboxUsage usage = meter.Measure();
      next_sample = Clock::now() + kSampleInterval;
      cpu_ms_ = std::max(cpu_ms_, earlier_cpu_ms + usage.cpu_ms);
      if (!meter.SeesMemory() && usage.cpu_ms > kCpuMsToFindMemory) {
        return Error(Code::kUnavailable, "the memory of this version of gVisor cannot be limited")
            .Hint("use Debian's runsc, or a microVM");
      }
      if (const Ending ending = BreachOfSpace(streams); ending != Ending::kExited) return ending;
      if (usage.memory_bytes + bundle_.MeasureScratch().used_bytes >
          allowed.memory_mib * limits::kMiB) {
        return Ending::kOutOfMemory;
      }
      if (allowed.cpu_seconds > 0 && cpu_ms_ > allowed.cpu_seconds * 1000) return Ending::kOutOfCpu;
      const std::chrono::seconds timeout(allowed.timeout_seconds);
      if (timeout.count() > 0 && Clock::now() - start_ > timeout) return Ending::kTimedOut;
    }
    return Ending::kExited;
  }

  /// The limits that still show once the container is gone.
  Ending BreachOfSpace(const StreamRelay& streams) const {
    if (streams.IsPastOutputLimit()) return Ending::kTooMuchOutput;
    return bundle_.MeasureScratch().is_full ? Ending::kOutOfScratch : Ending::kExited;
  }

  const Task& task_;
  const Bundle& bundle_;
  Clock::time_point start_ = Clock::now();
  std::int64_t cpu_ms_ = 0;
  std::uint64_t output_bytes_ = 0;
};

}  // namespace

Status CheckGvisorHost() {
  if (geteuid() != 0) {
    return Error(Code::kUnavailable, "gVisor runs over a mount of the image, which needs root")
        .Hint("use sudo with --home, or leave out --isolation to use a microVM");
  }
  TRY(FindRunsc());
  return Ok{};
}

std::vector<std::string> GvisorCaveats() {
  return {
      fmt::format("Memory and CPU time are sampled every {} ms, so either can overshoot, and "
                  "both include gVisor's own.",
                  kSampleInterval.count()),
      "Past the limit on processes a fork fails, but the run goes on and no breach is reported.",
      "Scratch space that is full only between two samples fails a write, but is not reported."};
}

Result<TaskOutcome> RunInGvisor(const Task& task, const Path& mount_point) {
  TRY(CheckTask(task));
  if (task.is_observed) return Error(Code::kBadInput, "only a microVM can observe a task");
  TRY(CheckGvisorHost());
  TRY(MakeDirectories(mount_point));
  Bundle bundle(std::filesystem::canonical(mount_point));
  TRY(bundle.Mount(task));
  if (!bundle.HasFolder(task.workdir)) {
    return Error(Code::kBadInput, "the working directory {} is not a folder in the sandbox",
                 task.workdir);
  }
  if (task.watched_folder.empty()) return Supervisor(task, bundle).RunSteps();

  const FolderStamps before = TRY(StampFolder(TRY(bundle.FolderAt(task.watched_folder)), task));
  TaskOutcome outcome = TRY(Supervisor(task, bundle).RunSteps());
  if (outcome.exit_status != 0 && !task.always_reports_changes) return outcome;
  TRY(SendFolderChanges(TRY(bundle.FolderAt(task.watched_folder)), before, task));
  outcome.has_changes = true;
  return outcome;
}

}  // namespace tidegate
