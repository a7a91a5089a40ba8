#include "sandbox/task_session.h"

#include <openssl/pem.h>

#include <algorithm>
#include <csignal>
#include <string>
#include <vector>

#include "core/limits.h"
#include "core/text.h"
#include "sandbox/behaviour_recorder.h"
#include "sandbox/certificate.h"
#include "sandbox/changes.h"
#include "sandbox/decoys.h"

namespace tidegate {
namespace {

constexpr std::string_view kAuthorityPath = "/etc/sandbox-ca.pem";

struct AuthorityPem {
  std::string key;
  std::string certificate;
};

std::string TextOf(const tls::Buffer& buffer) {
  char* data = nullptr;
  const long size = BIO_ctrl(buffer.get(), BIO_CTRL_INFO, 0, static_cast<void*>(&data));
  return {data, static_cast<std::size_t>(size)};
}

Result<AuthorityPem> MakeAuthority() {
  tls::Identity authority{.key = tls::MakeKey()};
  authority.certificate = tls::StartCertificate("Sandbox authority", authority.key.get());
  const tls::Buffer key(BIO_new(BIO_s_mem()));
  const tls::Buffer certificate(BIO_new(BIO_s_mem()));
  if (!authority.certificate ||
      !tls::Sign(
          authority.certificate.get(),
          {{NID_basic_constraints, "critical,CA:TRUE"}, {NID_key_usage, "critical,keyCertSign"}},
          authority) ||
      PEM_write_bio_PrivateKey(key.get(), authority.key.get(), nullptr, nullptr, 0, nullptr,
                               nullptr) != 1 ||
      PEM_write_bio_X509(certificate.get(), authority.certificate.get()) != 1) {
    return Error(Code::kSystem, "OpenSSL cannot make a certificate for the sandbox");
  }
  return AuthorityPem{TextOf(key), TextOf(certificate)};
}

/// Leaves a variable alone that a step sets itself.
void AddVariable(wire::Task& task, std::string_view name, std::string_view value) {
  for (wire::Step& step : task.steps) {
    const auto has_name = [&](const std::string& old) { return Cut(old, "=").first == name; };
    if (std::ranges::none_of(step.environment, has_name)) {
      step.environment.push_back(fmt::format("{}={}", name, value));
    }
  }
}

Status AddObservation(wire::Task& sent, const Task& task, const std::vector<Decoy>& decoys) {
  const AuthorityPem authority = TRY(MakeAuthority());
  sent.observation = {.files = {{std::string(kAuthorityPath), authority.certificate},
                                {"/etc/resolv.conf", "nameserver 127.0.0.1\n"}},
                      .served = TRY(LayOutServedFiles(task.served)),
                      .authority = authority.key + authority.certificate};
  for (const char* name : {"NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "PIP_CERT",
                           "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"}) {
    AddVariable(sent, name, kAuthorityPath);
  }
  for (const Decoy& decoy : decoys) {
    if (decoy.kind == Decoy::Kind::kVariable) {
      AddVariable(sent, decoy.name, decoy.content);
    } else {
      sent.observation.files.push_back({decoy.name, decoy.content, /*is_decoy=*/true});
    }
  }
  return Ok{};
}

wire::Limits LimitsForGuest(const TaskLimits& given) {
  const std::uint64_t memory_bytes = given.memory_mib * limits::kMiB;
  // Files count as memory. With half, too many of them are told apart from too large a heap.
  return {
      .memory_bytes = memory_bytes,
      .scratch_bytes = given.scratch_mib > 0 ? given.scratch_mib * limits::kMiB : memory_bytes / 2,
      .wall_seconds = static_cast<std::uint64_t>(given.timeout_seconds),
      .cpu_seconds = static_cast<std::uint64_t>(given.cpu_seconds),
      .processes = static_cast<std::uint64_t>(given.processes),
      .output_bytes = given.output_bytes};
}

/// The payload of Message::kTask for a checked task. One that is observed gets `decoys`, and a new
/// certificate authority that its steps are told to trust.
Result<std::string> EncodeForGuest(const Task& task, const std::vector<Decoy>& decoys,
                                   TerminalSize window) {
  wire::Task sent{.layer_count = task.layers.size(),
                  .limits = LimitsForGuest(task.limits),
                  .workdir = task.workdir,
                  .scope = {task.watched_folder, task.unwatched, task.only_paths},
                  .always_reports_changes = task.always_reports_changes,
                  .has_terminal = static_cast<bool>(task.terminal),
                  .window = {window.rows, window.columns},
                  .is_observed = task.is_observed};
  for (const TaskStep& step : task.steps) sent.steps.push_back({step.command, step.environment});
  if (task.is_observed) TRY(AddObservation(sent, task, decoys));
  std::string bytes = wire::EncodeTask(std::move(sent));
  if (bytes.size() > wire::kTaskBytes) {
    return Error(Code::kBadInput, "the commands and their environments are larger than {}",
                 HumanSize(wire::kTaskBytes));
  }
  return bytes;
}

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
    if (!recorder_) return outcome;
    outcome.refused_in_order = recorder_->refused_in_order();
    outcome.behaviour = std::move(*recorder_).Finish();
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
