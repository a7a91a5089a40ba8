#include "cli/invocation.h"

#include "cli/output.h"
#include "core/process.h"
#include "core/text.h"
#include "gate/report_json.h"
#include "workflow/feeds/feeds.h"
#include "workflow/home/home.h"
#include "workflow/retention/budget.h"

namespace tidegate::cli {
namespace {

constexpr std::string_view kServedCommands = "vet build review mcp hook";
/// These judge, fetch and run no package for their user. Any other command, a new one too, refuses
/// to stand in for a server.
constexpr std::string_view kUpkeepCommands =
    "backup confirm doctor feeds fleet policy restore token workspace";
/// The first two are the server itself, and the rest print a text.
constexpr std::string_view kUnaffectedCommands = "serve worker manual completions";

}  // namespace

Status Invocation::ChooseServer(std::string_view command) {
  is_hook_ = command == "hook";
  const std::string url =
      options_.server.empty() ? GetEnv("TIDEGATE_SERVER").value_or("") : options_.server;
  if (url.empty()) return Ok{};
  if (!IsAmong(command, kServedCommands)) {
    if (!options_.server.empty()) {
      return Error(Code::kBadInput, "only vet, build, review, mcp and hook take --server")
          .Hint("run this command on the server's machine");
    }
    if (IsAmong(command, kUpkeepCommands)) {
      progress().Note(fmt::format(
          "`tidegate {}` works on this machine's home, not on TIDEGATE_SERVER", command));
    } else if (!IsAmong(command, kUnaffectedCommands)) {
      refusal_ =
          Error(Code::kBadInput,
                "TIDEGATE_SERVER is set, and `tidegate {}` cannot ask a server: it would go by "
                "this machine's policy and registries",
                command)
              .Hint(
                  "ask the server with `tidegate vet` or `tidegate build`, or install through its "
                  "mirror; its operator runs this command on its machine, without the variable");
    }
    return Ok{};
  }
  if (!options_.policy.empty() || options_.offline) {
    return Error(Code::kBadInput, "a server has its own policy and its own network")
        .Hint("leave out --policy and --offline, or else --server and TIDEGATE_SERVER");
  }
  server_ = TRY(api::ServerClient::For(url));
  return Ok{};
}

Result<Context*> Invocation::OpenContext() {
  if (refusal_) return *refusal_;
  if (server_) {
    return Error(Code::kBadInput, "this cannot be done through a server")
        .Hint("run it on the server's machine, without --server and TIDEGATE_SERVER");
  }
  if (!context_) {
    const ContextOptions options = context_options();
    if (is_hook_) TRY(CheckAgentsHome(options));
    context_ = TRY(tidegate::OpenContext(options, progress()));
    if (is_hook_) {
      // Within the hook's usual deadline, so that its answer can name the cause.
      const auto patience = std::chrono::steady_clock::now() + std::chrono::seconds(20);
      context_->refresh_feed = BackgroundRefresher(*context_, options.policy_file, patience);
    }
  }
  return context_.get();
}

void Invocation::KeepHomeToBudget() {
  if (!context_) return;
  const Result<Trimmed> trimmed = KeepToBudget(*context_, context_->now());
  // The command itself is done, and the next one tries again.
  if (!trimmed) {
    return progress().Note("Warning: could not keep the home within its budget: " +
                           trimmed.error().message());
  }
  if (!trimmed->evicted.empty()) {
    progress().Note(fmt::format("Evicted {} and freed {}, to keep the home within its budget",
                                Count(trimmed->evicted.size(), "unused image"),
                                HumanSize(trimmed->freed_bytes)));
  }
  // Even with --quiet, since it is not said again.
  if (!trimmed->warning.empty()) PrintToStderr("Warning: " + trimmed->warning + "\n");
}

Result<Path> Invocation::PolicyFile() {
  if (!options_.policy.empty()) return Path(options_.policy);
  return TRY(OpenContext())->store.home() / "policy.toml";
}

Result<std::string> Invocation::ChooseFormat(const std::string& given,
                                             std::string_view usual) const {
  if (!options_.json) return given.empty() ? std::string(usual) : given;
  if (given.empty() || given == "json") return std::string("json");
  return Error(Code::kBadInput, "--json and --format {} ask for different things", given)
      .Hint("leave out one of them");
}

Result<int> Invocation::Answer(const Json& json, std::string_view text) const {
  TRY(PrintToStdout(options_.json ? json.Pretty() : text));
  return 0;
}

int Invocation::Conclude(const Report& report) const {
  return Conclude(report, options_.json ? ToJson(report) : Json());
}

int Invocation::Conclude(const Report& report, const Json& json) const {
  if (!options_.json || !PrintToStdout(json.Pretty())) PrintToStderr(Describe(report));
  return ExitStatusOf(report);
}

}  // namespace tidegate::cli
