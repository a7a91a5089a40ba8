#include "api/builds/job_process.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <exception>
#include <mutex>

#include "api/monitor.h"
#include "api/service.h"
#include "api/settings.h"
#include "core/content.h"
#include "core/process.h"
#include "core/text.h"
#include "gate/policy_reader.h"
#include "pipeline/record.h"
#include "workflow/home/home.h"

namespace tidegate::api {
namespace {

constexpr std::size_t kShownCrashBytes = 2000;

Json ErrorAsJson(const Error& error) {
  return Json::Object({{"code", static_cast<int>(error.code())},
                       {"message", error.message()},
                       {"hint", error.hint()}});
}

Error ErrorFromJson(JsonView json) {
  return Error(static_cast<Code>(json["code"].Integer().value_or(0)), "{}", json["message"].Text())
      .Hint(json["hint"].Text());
}

/// The server's end of one job's process.
class JobWatch {
 public:
  JobWatch(Service& service, const std::string& caller, Progress& progress)
      : service_(service), caller_(caller), progress_(progress) {}

  Result<JobEnd> Run(std::string_view kind, const Json& job, const std::stop_token& stop) && {
    const std::shared_ptr<const LoadedPolicy> policy = service_.PolicyInForce();
    const UniqueFd input =
        TRY(CreateMemoryFile(InputFor(job, *policy).Add("kind", kind).Compact()));
    UniqueFd errors = TRY(CreateMemoryFile(""));
    Pipe output = TRY(Pipe::Create());
    // This path is still this program after an upgrade has replaced its file.
    ChildProcess process =
        TRY(ChildProcess::Start({"/proc/self/exe",
                                 {std::string(kJobProcessFlag), service_.home(), policy->file},
                                 CurrentEnvironment(),
                                 "."},
                                {input.get(), output.writing.get(), errors.get()}));
    output.writing.Close();
    {
      // Only until it is waited for is the number its own.
      const std::stop_callback killer(stop, [&] { kill(process.pid(), SIGKILL); });
      TRY(ReadToEnd(output.reading.get(), [this](std::string_view piece) { return Take(piece); }));
    }
    const int status = process.Wait();
    if (end_) return *std::move(end_);
    if (stop.stop_requested()) return Error(Code::kUnavailable, "the server is shutting down");

    const std::string said = TRY(TRY(Content::OfWholeFile(std::move(errors))).ReadAll());
    service_.monitor().Tell("job-crashed",
                            Json::Object({{"caller", caller_},
                                          {"status", status},
                                          {"output", Abridged(said, kShownCrashBytes)}}));
    return JobEnd{Error(Code::kUnavailable, "the process for this job died with status {}", status)
                      .Hint("the operator should look for job-crashed in the server's log; "
                            "status 137 usually means a lack of memory"),
                  true};
  }

 private:
  /// The policy's files may have changed or gone since the server accepted them.
  Json InputFor(const Json& job, const LoadedPolicy& policy) const {
    Json texts = Json::Array();
    for (const std::string& text : policy.texts) texts.Push(ToBase64(text));
    return Json::Object({{"job", job},
                         {"caller", caller_},
                         {"review_quota", ReviewQuotaOf(service_.Current(), caller_)},
                         {"offline", policy.policy.network.offline},
                         {"policy", std::move(texts)}});
  }

  Status Take(std::string_view piece) {
    while (Contains(piece, "\n")) {
      const auto [end_of_line, rest] = Cut(piece, "\n");
      TRY(TakeLine(std::exchange(line_, {}).append(end_of_line)));
      piece = rest;
    }
    line_ += piece;
    return Ok{};
  }

  Status TakeLine(std::string_view line) {
    JsonDocument json = TRY(JsonDocument::Parse(line).As(Code::kSystem));
    if (json["note"]) {
      progress_.Note(json["note"].Text());
    } else if (json["step"]) {
      progress_.Advance(json["step"].Text(), json["done"].Integer().value_or(0),
                        json["total"].Integer().value_or(0));
    } else if (const JsonView dropped = json["dropped"]) {
      TellOfDroppedReviews(
          service_.monitor(), caller_,
          dropped.IsObject() ? ErrorFromJson(dropped) : Result<std::int64_t>(*dropped.Integer()));
    } else if (json["error"]) {
      end_.emplace(JobEnd{ErrorFromJson(json["error"])});
    } else {
      end_.emplace(JobEnd{std::move(json)});
    }
    return Ok{};
  }

  Service& service_;
  const std::string& caller_;
  Progress& progress_;
  std::string line_;
  std::optional<JobEnd> end_;
};

/// The job's end.
class ServerLink : public Progress {
 public:
  void Note(std::string_view message) override { Send(Json::Object({{"note", message}})); }
  void Advance(std::string_view step, std::size_t done, std::size_t total) override {
    Send(Json::Object({{"step", step}, {"done", done}, {"total", total}}));
  }
  void Send(const Json& message) {
    const std::scoped_lock lock(mutex_);
    // This process is killed when the server has gone.
    std::ignore = WriteAll(STDOUT_FILENO, message.Compact() + "\n");
  }

 private:
  std::mutex mutex_;
};

Result<Policy> ServersPolicy(const Path& file, JsonView input) {
  const std::vector<std::string> texts = input["policy"].Strings();
  std::size_t next = 0;
  Policy policy = TRY(LoadPolicyWith(file, [&](const Path& /*named*/) -> Result<std::string> {
    return FromBase64(texts.at(next++)).value();
  }));
  policy.network.offline = input["offline"].IsTrue();
  return policy;
}

Result<Json> DoJob(std::span<const std::string> arguments, const JobHandlers& handlers,
                   ServerLink& server) try {
  if (arguments.size() != 2) return Error(Code::kBadInput, "only a server starts a job's process");
  const JsonDocument input = TRY(
      JsonDocument::Parse(TRY(TRY(Content::OfWholeFile(UniqueFd(dup(STDIN_FILENO)))).ReadAll())));
  const std::unique_ptr<Context> context =
      TRY(OpenContextUnder(TRY(ServersPolicy(arguments[1], input.root())), arguments[0], server));
  const std::string caller = input["caller"].Text();
  const ActingFor acting(caller);
  const auto hold_to_quota = [&](Report& report) {
    const std::optional<std::int64_t> quota = input["review_quota"].Integer();
    if (!quota) return;
    const Result<std::int64_t> dropped = MakeRoomInQueue(context->store, caller, *quota, report);
    server.Send(
        Json::Object({{"dropped", dropped ? Json(*dropped) : ErrorAsJson(dropped.error())}}));
  };
  return handlers.at(input["kind"].Text())({*context, hold_to_quota}, input["job"]);
} catch (const std::exception& exception) {
  return Error(Code::kSystem, "{}", exception.what());
}

}  // namespace

JobEnd RunJobProcess(Service& service, const std::string& caller, std::string_view kind,
                     const Json& job, Progress& progress, const std::stop_token& stop) {
  Result<JobEnd> end = JobWatch(service, caller, progress).Run(kind, job, stop);
  return end ? *std::move(end) : JobEnd{std::move(end).error()};
}

int JobProcessMain(std::span<const std::string> arguments, const JobHandlers& handlers) {
  // A terminal and systemd signal the server's children too, but the server decides when they stop.
  // Ignoring a signal would pass on to this process's own children; a handler does not.
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) std::ignore = std::signal(number, [](int) {});
  // When memory runs out, the kernel should kill a job and not the server.
  const UniqueFd oom_score(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  std::ignore = WriteAll(oom_score.get(), "1000");

  ServerLink server;
  const Result<Json> answer = DoJob(arguments, handlers, server);
  server.Send(answer ? Json::Object({{"answer", *answer}})
                     : Json::Object({{"error", ErrorAsJson(answer.error())}}));
  return answer ? 0 : 4;
}

}  // namespace tidegate::api
