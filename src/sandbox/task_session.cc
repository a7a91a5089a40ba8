#include "sandbox/task_session.h"

#include <csignal>

#include "core/limits.h"
#include "core/text.h"
#include "sandbox/wire_task.h"

namespace tidegate {
namespace {

using wire::Message;

constexpr int kKilledStatus = 128 + SIGKILL;
constexpr std::size_t kEntropyBytes = 64;

Result<std::string> EncodeForGuest(const Task& task) {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  wire::Task sent{.entropy = std::string(kEntropyBytes, '\0'),
                  .unix_time_ns = static_cast<std::uint64_t>(now.count()),
                  .layer_count = task.layers.size(),
                  .memory_bytes = task.limits.memory_mib * limits::kMiB,
                  .workdir = task.workdir,
                  .watched_folder = task.watched_folder,
                  .unwatched = task.unwatched};
  if (getentropy(sent.entropy.data(), sent.entropy.size()) != 0) {
    return Error::FromErrno("get random bytes");
  }
  for (const TaskStep& step : task.steps) sent.steps.push_back({step.command, step.environment});
  std::string bytes = wire::EncodeTask(std::move(sent));
  if (bytes.size() > wire::kTaskBytes) {
    return Error(Code::kBadInput, "the commands and their environments are larger than {}",
                 HumanSize(wire::kTaskBytes));
  }
  return bytes;
}

Status Deliver(const Sink& sink, std::string_view bytes) {
  return sink ? sink(bytes) : Status(Ok{});
}

Error OutOfTurn() {
  return {Code::kUnavailable, "the microVM sent a message that makes no sense at that point"};
}

/// Follows a task through the untrusted messages of its guest.
class TaskTracker {
 public:
  explicit TaskTracker(const Task& task) : task_(task) {}

  /// For any message but kFinished.
  Status Handle(const wire::Frame& frame) {
    switch (frame.message) {
      case Message::kStepStarted:
        if (InLastStep()) return OutOfTurn();
        ++started_steps_;
        return Ok{};
      case Message::kStdout:
        return Deliver(task_.on_stdout, frame.payload);
      case Message::kStderr:
        return Deliver(task_.on_stderr, frame.payload);
      case Message::kChanges:
        return HandleChanges(frame.payload);
      case Message::kRefused:
        return Error(Code::kBadInput, "{:.500}", frame.payload);
      case Message::kFailed:
        return Error(Code::kUnavailable, "in the microVM: {:.500}", frame.payload);
      default:
        return OutOfTurn();
    }
  }

  Result<TaskOutcome> Finish(std::string_view payload) const {
    const std::optional<wire::Finished> finished = wire::Take<wire::Finished>(payload);
    if (!finished || !payload.empty() || started_steps_ == 0) return OutOfTurn();
    if (finished->out_of_memory != 0) return Killed(TaskOutcome::Ending::kOutOfMemory);
    if (finished->exit_status == 0 && !InLastStep()) return OutOfTurn();
    return TaskOutcome{TaskOutcome::Ending::kExited, finished->exit_status, CurrentStep()};
  }

  TaskOutcome Killed(TaskOutcome::Ending ending) const {
    return {ending, kKilledStatus, CurrentStep()};
  }

 private:
  bool InLastStep() const { return started_steps_ == task_.steps.size(); }
  std::size_t CurrentStep() const { return started_steps_ == 0 ? 0 : started_steps_ - 1; }

  Status HandleChanges(std::string_view piece) {
    if (task_.watched_folder.empty() || !InLastStep()) return OutOfTurn();
    changes_bytes_ += piece.size();
    if (changes_bytes_ > limits::kScriptChangesBytes) {
      return Error(Code::kUnsafeArchive, "the changes to {} are larger than the limit of {}",
                   task_.watched_folder, HumanSize(limits::kScriptChangesBytes));
    }
    return Deliver(task_.on_changes, piece);
  }

  const Task& task_;
  std::size_t started_steps_ = 0;
  std::uint64_t changes_bytes_ = 0;
};

}  // namespace

Result<TaskOutcome> RunTaskSession(GuestLink& link, const Task& task) {
  link.Send(Message::kTask, TRY(EncodeForGuest(task)));
  link.ForwardStdin(task.stdin_fd);
  // The host keeps the time, since a guest that was taken over would not.
  const std::chrono::seconds timeout(task.limits.timeout_seconds);
  const Deadline deadline =
      timeout.count() == 0 ? Deadline::max() : std::chrono::steady_clock::now() + timeout;
  TaskTracker tracker(task);
  while (true) {
    const std::optional<wire::Frame> frame = TRY(link.Receive(deadline));
    if (!frame) return tracker.Killed(TaskOutcome::Ending::kTimedOut);
    if (frame->message == Message::kFinished) return tracker.Finish(frame->payload);
    TRY(tracker.Handle(*frame));
  }
}

}  // namespace tidegate
