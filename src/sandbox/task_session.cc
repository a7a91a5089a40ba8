#include "sandbox/task_session.h"

#include <algorithm>
#include <csignal>

#include "sandbox/behaviour_recorder.h"
#include "sandbox/change_writer.h"
#include "sandbox/task_encoding.h"

namespace tidegate {
namespace {

using wire::Message;
using Ending = TaskOutcome::Ending;

static_assert(static_cast<int>(Ending::kTooMuchOutput) ==
              static_cast<int>(wire::Ending::kTooMuchOutput));

constexpr int kKilledStatus = 128 + SIGKILL;
/// How long after its timeout a guest may still send evidence and changes.
constexpr std::chrono::seconds kReportPatience(60);
constexpr std::chrono::milliseconds kResizePeriod(100);

Status Deliver(const Sink& sink, std::string_view bytes) {
  return sink ? sink(bytes) : Status(Ok{});
}

Error OutOfTurn() {
  return {Code::kUnavailable, "the microVM sent a message that makes no sense at that point"};
}

/// The guest keeps to the timeout itself, so that it can still report. The host keeps the time too,
/// since a guest that was taken over would not.
Deadline DeadlineFor(const Task& task) {
  const std::chrono::seconds timeout(task.limits.timeout_seconds);
  if (timeout.count() == 0) return Deadline::max();
  const Deadline end = std::chrono::steady_clock::now() + timeout;
  return task.is_observed || task.always_reports_changes ? end + kReportPatience : end;
}

/// Follows a task through the untrusted messages of its guest.
class TaskTracker {
 public:
  TaskTracker(GuestLink& link, const Task& task)
      : link_(link), task_(task), deadline_(DeadlineFor(task)) {}

  Status Start() {
    std::vector<Decoy> decoys;
    if (task_.is_observed) decoys = MakeDecoys();
    if (task_.terminal) window_ = task_.terminal();
    link_.Send(Message::kTask, TRY(EncodeForGuest(task_, decoys, window_)));
    link_.ForwardStdin(task_.stdin_fd);
    if (task_.is_observed) recorder_.emplace(std::move(decoys));
    return Ok{};
  }

  Result<TaskOutcome> Follow() {
    while (true) {
      const Result<std::optional<wire::Frame>> received = Receive();
      if (!received) return BrokenOff(received.error());
      if (!*received) return Killed(Ending::kTimedOut);
      const auto& [message, payload] = **received;
      if (!IsInTurn(message)) return BrokenOff(OutOfTurn());
      switch (message) {
        case Message::kStepStarted:
          ++started_steps_;
          break;
        case Message::kEvidence:
          recorder_->AddEvidence(payload);
          break;
        case Message::kChanges:
          TRY(HandleChanges(payload));
          break;
        case Message::kFinished:
          return Finish(payload);
        case Message::kRefused:
          return Error(Code::kBadInput, "{:.500}", payload);
        case Message::kFailed:
          return BrokenOff(Error(Code::kUnavailable, "in the microVM: {:.500}", payload));
        default:
          if (!TRY(HandleOutput(message, payload))) return Killed(Ending::kTooMuchOutput);
      }
    }
  }

 private:
  bool InLastStep() const { return started_steps_ == task_.steps.size(); }

  bool MayReportChanges() const {
    return !task_.watched_folder.empty() && started_steps_ > 0 &&
           (InLastStep() || task_.always_reports_changes);
  }

  bool IsInTurn(Message message) const {
    switch (message) {
      case Message::kStepStarted:
        return !InLastStep() && changes_bytes_ == 0;
      case Message::kStdout:
      case Message::kStderr:
      case Message::kFinished:
        return started_steps_ > 0;
      case Message::kEvidence:
        return recorder_.has_value();
      case Message::kChanges:
        return MayReportChanges();
      case Message::kRefused:
        return started_steps_ == 0;
      default:
        return message == Message::kFailed;
    }
  }

  /// Nothing at the deadline.
  Result<std::optional<wire::Frame>> Receive() {
    while (task_.terminal && std::chrono::steady_clock::now() < deadline_) {
      if (const TerminalSize window = task_.terminal(); window != window_) {
        window_ = window;
        link_.Send(Message::kResize, wire::BytesOf(wire::WindowSize{window.rows, window.columns}));
      }
      std::optional<wire::Frame> frame =
          TRY(link_.Receive(std::min(deadline_, std::chrono::steady_clock::now() + kResizePeriod)));
      if (frame) return frame;
    }
    return link_.Receive(deadline_);
  }

  /// Whether it was within the limit, which an honest guest keeps to by itself.
  Result<bool> HandleOutput(Message stream, std::string_view bytes) {
    const std::uint64_t limit = task_.limits.output_bytes;
    const std::string_view kept = limit == 0 ? bytes : bytes.substr(0, limit - output_bytes_);
    output_bytes_ += kept.size();
    if (recorder_) recorder_->AddOutput(stream, kept);
    TRY(Deliver(stream == Message::kStdout ? task_.on_stdout : task_.on_stderr, kept));
    return kept.size() == bytes.size();
  }

  Status HandleChanges(std::string_view piece) {
    changes_bytes_ += piece.size();
    TRY(CheckChangesSize(changes_bytes_, task_.watched_folder));
    return Deliver(task_.on_changes, piece);
  }

  Result<TaskOutcome> Finish(std::string_view payload) {
    const std::optional<wire::Finished> finished = wire::Take<wire::Finished>(payload);
    if (!finished || !payload.empty() || finished->ending > wire::Ending::kTooMuchOutput) {
      return BrokenOff(OutOfTurn());
    }
    const auto ending = static_cast<Ending>(finished->ending);
    const int status = ending == Ending::kExited ? finished->exit_status : kKilledStatus;
    const bool has_changes = finished->has_changes != 0;
    const bool owes_changes = status == 0 && !task_.watched_folder.empty();
    if ((status == 0 && !InLastStep()) || (owes_changes && !has_changes) ||
        (has_changes && changes_bytes_ == 0)) {
      return BrokenOff(OutOfTurn());
    }
    return Outcome(ending, status, has_changes);
  }

  Result<TaskOutcome> BrokenOff(const Error& error) {
    if (!recorder_ || started_steps_ == 0) return error;
    recorder_->NoteGap(error.message());
    return Killed(Ending::kExited);
  }

  TaskOutcome Killed(Ending ending) { return Outcome(ending, kKilledStatus, false); }

  TaskOutcome Outcome(Ending ending, int status, bool has_changes) {
    TaskOutcome outcome{ending, status, started_steps_ == 0 ? 0 : started_steps_ - 1, has_changes};
    if (recorder_) outcome.behaviour = std::move(*recorder_).Finish();
    return outcome;
  }

  GuestLink& link_;
  const Task& task_;
  Deadline deadline_;
  TerminalSize window_;
  std::optional<BehaviourRecorder> recorder_;
  std::size_t started_steps_ = 0;
  std::uint64_t output_bytes_ = 0;
  std::uint64_t changes_bytes_ = 0;
};

}  // namespace

Result<TaskOutcome> RunTaskSession(GuestLink& link, const Task& task) {
  TaskTracker tracker(link, task);
  TRY(tracker.Start());
  return tracker.Follow();
}

}  // namespace tidegate
