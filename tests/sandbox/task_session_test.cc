#include "sandbox/task_session.h"

#include <sys/socket.h>

#include "core/process.h"
#include "sandbox/behaviour_recorder.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

using wire::Evidence;
using wire::Message;

std::string Say(Message message, std::string_view payload = {}) {
  return wire::EncodeFrame(message, payload);
}

std::string SayFinished(wire::Finished finished = {}) {
  return Say(Message::kFinished, wire::BytesOf(finished));
}

std::string SayEndOfEvidence(wire::Usage usage = {}) {
  return wire::EncodeEvidence(Evidence::kEnd, wire::BytesOf(usage));
}

Task OneStep() {
  return {.steps = {{{"true"}, {}}}, .workdir = "/"};
}

/// Runs a task on a guest that says `replies`, whatever it is told, and hangs up.
Result<TaskOutcome> RunOnForger(const Task& task, const std::string& replies) {
  SocketPair port = Must(SocketPair::Create());
  Must(WriteAll(port.theirs.get(), replies));
  shutdown(port.theirs.get(), SHUT_WR);
  GuestLink link(std::move(port.ours), UniqueFd());
  return RunTaskSession(link, task);
}

TEST_CASE("ForgedRepliesNeverPassForSuccess") {
  const std::string started = Say(Message::kStepStarted);
  Task task = OneStep();
  CHECK(Must(RunOnForger(task, started + SayFinished())).exit_status == 0);
  for (const std::string& replies : {
           SayFinished(),
           started,
           started + started + SayFinished(),
           started + Say(Message::kFinished, "\1"),
           started + SayFinished({.ending = wire::Ending{99}}),
           started + SayFinished({.has_changes = 1}),
           started + Say(Message::kChanges, "x") + SayFinished(),
           started + SayEndOfEvidence() + SayFinished(),
           started + Say(Message{200}) + SayFinished(),
           started + Say(Message::kStdout, std::string(wire::kChunkBytes + 1, 'x')) + SayFinished(),
       }) {
    CHECK_FALSE(RunOnForger(task, replies));
  }
  task.watched_folder = "/app";
  CHECK_FALSE(RunOnForger(task, started + SayFinished()));
}

TEST_CASE("TheHostKeepsToTheOutputLimitIfTheGuestDoesNot") {
  std::string output;
  Task task = OneStep();
  task.limits.output_bytes = 3;
  task.on_stdout = [&](std::string_view piece) {
    output += piece;
    return Ok{};
  };
  const std::string replies =
      Say(Message::kStepStarted) + Say(Message::kStdout, "abcdef") + SayFinished();
  CHECK(Must(RunOnForger(task, replies)).ending == TaskOutcome::Ending::kTooMuchOutput);
  CHECK(output == "abc");
}

TEST_CASE("MissingOrMalformedEvidenceIsAGapAndKeepsWhatCameBefore") {
  Task task = OneStep();
  task.is_observed = true;
  const auto behaviour_after = [&](const std::string& rest) {
    const std::string start =
        Say(Message::kStepStarted) + wire::EncodeEvidence(Evidence::kName, "seen.invalid");
    return Must(RunOnForger(task, start + rest)).behaviour.value();
  };
  const std::string proper_end = SayEndOfEvidence() + SayFinished();
  CHECK(behaviour_after(proper_end).gap.empty());
  for (const std::string& rest : {
           std::string(),
           SayFinished(),
           SayEndOfEvidence(),
           SayEndOfEvidence() + proper_end,
           SayEndOfEvidence({.cpu_ms = -1}) + SayFinished(),
           Say(Message::kEvidence) + proper_end,
           Say(Message::kReady) + proper_end,
           wire::EncodeEvidence(Evidence{99}, "") + proper_end,
           wire::EncodeEvidence(Evidence::kGap, "") + proper_end,
           wire::EncodeEvidence(Evidence::kDecoyOpened, "/no/decoy") + proper_end,
           wire::EncodeEvidence(Evidence::kRefusedRequest, std::string(9000, 'x')) + proper_end,
       }) {
    const Behaviour behaviour = behaviour_after(rest);
    CHECK_FALSE(behaviour.gap.empty());
    CHECK(behaviour.names.contains("seen.invalid"));
  }
}

TEST_CASE("AFloodIsAGapAndPushesNothingOutOfAnotherList") {
  const auto after_flood = [](Evidence kind) {
    BehaviourRecorder recorder({});
    for (int i = 0; i < 30'000; ++i) recorder.AddEvidence(wire::BytesOf(kind) + std::to_string(i));
    recorder.AddEvidence(wire::BytesOf(Evidence::kName) + "last.invalid");
    recorder.AddEvidence(wire::BytesOf(Evidence::kEnd) + wire::BytesOf(wire::Usage{}));
    return std::move(recorder).Finish();
  };
  const Behaviour writes = after_flood(Evidence::kWriteTried);
  CHECK(writes.gap == "there were too many attempts to write to record");
  CHECK(writes.writes_tried.size() == 20'000);
  CHECK(writes.names.contains("last.invalid"));

  const Behaviour commands = after_flood(Evidence::kCommand);
  CHECK(commands.gap.empty());
  CHECK(commands.commands.size() == 500);
  const JsonDocument json = Must(JsonDocument::Parse(commands.ToJson().Compact()));
  CHECK(Behaviour::FromJson(json.root()).value().ToJson().Compact() == commands.ToJson().Compact());
  CHECK_FALSE(Behaviour::FromJson(json["commands"]));
}

TEST_CASE("ASecretIsFoundInEachSpellingAndAcrossPieces") {
  const LeakFinder finder({"0123456789abcdefghijABCDEFGHIJ", "TheQuickBrownFoxJumpsOver13Dogs"});
  const auto find = [&](std::string_view text) {
    std::set<std::size_t> found;
    LeakFinder::Window window = 0;
    for (const char c : text) found.merge(finder.Find({&c, 1}, window));
    return found;
  };
  for (const char* text : {"token=thequickbrownfox.jumpsover13dogs",
                           "5468655175 69636B4272\n6F776E", "VGhlUXVpY2tCcm93bkZveEp1bXBz",
                           "eFRoZVF1aWNrQnJvd25Gb3hKdW1w", "eHhUaGVRdWlja0Jyb3duRm94SnVt"}) {
    CHECK(find(text) == std::set<std::size_t>{1});
  }
  CHECK(find("TheQuickBrownFox sleeps").empty());
  CHECK(MakeDecoys().front().secret != MakeDecoys().front().secret);
}

TEST_CASE("ATaskThatNoSandboxCouldRunIsRefused") {
  const auto complaint = [](const std::function<void(Task&)>& spoil) {
    Task task = OneStep();
    task.layers = {0};
    spoil(task);
    return MustFail(CheckTask(task)).message();
  };
  CHECK_CONTAINS(complaint([](Task& task) { task.limits.processes = -1; }), "number of processes");
  CHECK_CONTAINS(complaint([](Task& task) { task.only_paths = {"a//b"}; }), "not a plain");
  CHECK_CONTAINS(complaint([](Task& task) { task.served = {{"http://a.invalid/"}}; }), "observed");
  CHECK_CONTAINS(complaint([](Task& task) {
                   task.is_observed = true;
                   task.served = {{"https://user:word@a.invalid/"}};
                 }),
                 "cannot serve");
}

}  // namespace
}  // namespace tidegate::test
