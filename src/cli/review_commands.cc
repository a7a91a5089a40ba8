#include <unistd.h>

#include <iostream>

#include "api/client/remote_workflow.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/manual/ecosystem_help.h"
#include "cli/output.h"
#include "cli/package_arguments.h"
#include "core/text.h"
#include "core/unicode.h"
#include "gate/downloads.h"
#include "workflow/baseline.h"
#include "workflow/review.h"

namespace tidegate::cli {
namespace {

struct ReviewOptions {
  ReviewSelection selection;
  Ruling ruling;
  bool no_downloads = false;
  std::string pinned_for;
  std::string release;
  std::vector<std::string> advisories;
  std::string url;
  std::string sha256;
  std::string project = ".";
  PackageArguments packages;
  std::string scripts = "run";
  std::vector<std::string> rules;
  std::string file = "allowlists/decisions.toml";
};

Json ToJson(const std::vector<Decision>& decisions) {
  Json list = Json::Array();
  for (const Decision& decision : decisions) list.Push(tidegate::ToJson(decision));
  return list;
}

/// Calls `work` with the server if there is one, and otherwise with this machine's context.
template <typename Work>
auto HereOrOnServer(Invocation& invocation, Work work) -> decltype(work(*invocation.server())) {
  if (invocation.server() != nullptr) return work(*invocation.server());
  return work(*TRY(invocation.OpenContext()));
}

std::string TermOf(const Decision& decision) {
  if (decision.expires_at == 0) return "";
  const std::string end = FormatTimestamp(decision.expires_at);
  return decision.IsInForce(Now()) ? " until " + end : ", no longer in force since " + end;
}

/// The rule, and what tells this decision from others on it.
std::string ScopeOf(const ReviewKey& key) {
  if (const std::optional<DownloadReview> downloads = DownloadReview::Of(key))
    return fmt::format("{} fetch {}", key.rule, Join(downloads->folders, " "));
  const bool is_readable = key.rule == NameOf(Rule::kSetAside) ||
                           key.rule == NameOf(Rule::kPinnedSource) || key == SkipKey(key);
  return is_readable ? key.rule + " " + key.detail : key.rule;
}

Result<int> ShowDecisions(Invocation& invocation, const std::vector<Decision>& decisions,
                          std::string_view heading) {
  std::vector<std::vector<std::string>> rows;
  rows.reserve(decisions.size());
  for (const Decision& each : decisions) {
    rows.push_back({each.key.Id(), each.key.Spec(), ScopeOf(each.key),
                    fmt::format("{} by {}{}: {}", each.approved ? "approved" : "rejected", each.by,
                                TermOf(each), each.reason)});
  }
  return invocation.Answer(
      Json::Object({{"verdict", "allow"}, {"decisions", ToJson(decisions)}}),
      fmt::format("{}{} {}\n", Table(rows), heading, Count(decisions.size(), "decision")));
}

Result<int> ListWaiting(Invocation& invocation, const ReviewOptions& /*options*/) {
  Json list = Json::Array();
  std::string text;
  const auto list_waiting = [](auto& gate) { return ListWaiting(gate); };
  for (const WaitingReview& review : TRY(HereOrOnServer(invocation, list_waiting))) {
    list.Push(tidegate::ToJson(review.key)
                  .Add("message", review.message)
                  .Add("via", review.via)
                  .Add("evidence", review.evidence)
                  .Add("first_seen", FormatTimestamp(review.first_seen)));
    text += fmt::format("{} {}{}\n  {}: {}\n", review.key.Id(), Printable(review.key.Spec()),
                        review.via.empty() ? "" : " (via " + Printable(review.via) + ")",
                        review.key.rule, Printable(review.message));
    for (const std::string_view line : Words(review.evidence, "\n"))
      text += fmt::format("    | {}\n", Printable(line));
  }
  TRY(invocation.Answer(Json::Object({{"verdict", "allow"}, {"waiting", list}}),
                        text.empty() ? "Nothing waits for review\n" : text));
  if (!text.empty() && !invocation.options().json) {
    invocation.progress().Note(
        "Look with `tidegate inspect SPEC`, and decide with `tidegate review approve|reject ID "
        "--reason TEXT`");
  }
  return 0;
}

Result<int> Decide(Invocation& invocation, const ReviewOptions& options, bool approved) {
  Ruling ruling = options.ruling;
  ruling.approved = approved;
  ruling.fetches_downloads = !options.no_downloads;
  const auto decide = [&](auto& gate) { return Decide(gate, options.selection, ruling); };
  return ShowDecisions(invocation, TRY(HereOrOnServer(invocation, decide)), "Recorded");
}

Result<int> Approve(Invocation& invocation, const ReviewOptions& options) {
  return Decide(invocation, options, true);
}

Result<int> Reject(Invocation& invocation, const ReviewOptions& options) {
  return Decide(invocation, options, false);
}

Result<int> Skip(Invocation& invocation, const ReviewOptions& options) {
  const auto skip = [&](auto& gate) {
    return SkipScripts(gate, options.selection, options.ruling);
  };
  return ShowDecisions(invocation, TRY(HereOrOnServer(invocation, skip)), "Recorded");
}

Result<int> PinUrl(Invocation& invocation, const ReviewOptions& options) {
  const auto pin = [&](auto& gate) {
    return PinDownload(gate, options.pinned_for, options.url, options.sha256, options.ruling);
  };
  return ShowDecisions(invocation, TRY(HereOrOnServer(invocation, pin)), "Recorded");
}

Result<int> SetAdvisoriesAside(Invocation& invocation, const ReviewOptions& options) {
  const auto set_aside = [&](auto& gate) {
    return SetAside(gate, options.release, options.advisories, options.ruling);
  };
  return ShowDecisions(invocation, TRY(HereOrOnServer(invocation, set_aside)), "Recorded");
}

Result<int> TakeBack(Invocation& invocation, const ReviewOptions& options) {
  const auto revoke = [&](auto& gate) { return Revoke(gate, options.selection); };
  return ShowDecisions(invocation, TRY(HereOrOnServer(invocation, revoke)), "Revoked");
}

Result<int> ListDecisions(Invocation& invocation, const ReviewOptions& /*options*/) {
  if (const api::ServerClient* server = invocation.server()) {
    return ShowDecisions(invocation, TRY(api::DecisionsOn(*server)), "On record:");
  }
  const Context& context = *TRY(invocation.OpenContext());
  std::vector<Decision> decisions = TRY(context.store.reviews().Decisions());
  decisions.insert(decisions.end(), context.policy.decisions.begin(),
                   context.policy.decisions.end());
  return ShowDecisions(invocation, decisions, "On record:");
}

/// With nobody at a terminal to ask, running the command was the answer.
bool ConfirmBaseline(Invocation& invocation, const Report& covered) {
  if (!invocation.options().quiet) PrintToStderr("The baseline covers:\n" + DescribeEach(covered));
  if (isatty(STDIN_FILENO) == 0 || isatty(STDERR_FILENO) == 0) return true;
  PrintToStderr("Approve these? [y/N] ");
  std::string answer;
  std::getline(std::cin, answer);
  return IsAmong(ToLower(Trim(answer)), "y yes");
}

Result<int> AcceptProject(Invocation& invocation, const ReviewOptions& options) {
  TRY(invocation.OpenContext());
  PackageArguments packages = options.packages;
  packages.arguments = {options.project};
  BaselineRequest request{{TRY(packages.Source()), TRY(packages.Omit()), options.scripts == "run"},
                          options.ruling};
  if (!request.build.source.specs.empty()) {
    return Error(Code::kBadInput, "a baseline is of a project, not of specs")
        .Hint("vet them, and decide with `tidegate review approve`");
  }
  for (const std::string& name : options.rules) {
    const std::optional<Rule> rule = RuleNamed(name);
    if (!rule) {
      return Error(Code::kBadInput, "there is no rule '{:.80}'", name)
          .Hint("give one as a finding shows it, such as unfamiliar");
    }
    request.rules.push_back(*rule);
  }
  request.ruling.fetches_downloads = !options.no_downloads;
  if (request.ruling.reason.empty()) {
    request.ruling.reason =
        "already in use by " + std::filesystem::canonical(options.project).filename().string();
  }
  const Baseline baseline = TRY(MakeBaseline(
      [&] { return OpenContext(invocation.context_options(), invocation.progress()); }, request,
      [&](const Report& covered) { return ConfirmBaseline(invocation, covered); }));
  if (baseline.approved.empty() && baseline.remaining.verdict() == Verdict::kError)
    return invocation.Conclude(baseline.remaining);
  if (Blocks(baseline.remaining.verdict()))
    PrintToStderr("Still in the way:\n" + Describe(baseline.remaining));
  return ShowDecisions(invocation, baseline.approved, "Recorded");
}

Result<int> Export(Invocation& invocation, const ReviewOptions& options) {
  return ShowDecisions(invocation,
                       TRY(ExportDecisions(*TRY(invocation.OpenContext()), options.file)),
                       Printable(options.file) + " holds");
}

Result<int> ImportFile(Invocation& invocation, const ReviewOptions& options) {
  return ShowDecisions(
      invocation, TRY(ImportDecisions(*TRY(invocation.OpenContext()), options.file)), "Imported");
}

}  // namespace

void AddReviewCommands(CommandSpec root) {
  const auto options = std::make_shared<ReviewOptions>();
  const auto bind = [&](auto* action) {
    return [options, action](Invocation& invocation) { return action(invocation, *options); };
  };
  const auto with_selection = [&](CommandSpec command) {
    return command.RequiredArguments("WHAT", options->selection.references, kFindingsHelp)
        .Option("--rule", "RULE", options->selection.rule, "Only the findings of this rule");
  };
  const auto with_ruling = [&](CommandSpec command) {
    return command
        .Option("--reason", "TEXT", options->ruling.reason,
                "Why, for the record; only baseline can do without")
        .Option("--by", "NAME", options->ruling.by, "Who decides, if not this account")
        .Option("--expires", "WHEN", options->ruling.expires,
                "A date, or days such as 30d; by default never");
  };

  CommandSpec review = root.Subcommand("review", "List what waits for review, and decide it");
  review.Does(bind(ListWaiting));
  review.Subcommand("list", "List what waits, with the reasons").Does(bind(ListWaiting));
  with_ruling(with_selection(review.Subcommand("approve", "Approve findings")))
      .Flag("--no-downloads", options->no_downloads,
            "Let a script pass, but fetch nothing that it asks for")
      .Does(bind(Approve));
  with_ruling(with_selection(review.Subcommand("reject", "Turn findings into denials")))
      .Does(bind(Reject));
  with_ruling(
      review.Subcommand("skip", "Install a package without its script that wants the network"))
      .RequiredArguments("WHAT", options->selection.references, kFindingsHelp)
      .Does(bind(Skip));
  with_ruling(review.Subcommand("pin", "Let a package's script have one download"))
      .Argument("WHAT", options->pinned_for, kFindingOfReleaseHelp)
      .Argument("URL", options->url, "As the evidence shows it")
      .Option("--sha256", "HEX", options->sha256, "The file's hash; required")
      .Does(bind(PinUrl));
  with_ruling(review.Subcommand("set-aside", "Record that an advisory is wrong about one release"))
      .Argument("RELEASE", options->release, kReleaseHelp)
      .RequiredArguments("ADVISORY", options->advisories, "Its id, as `tidegate vet` shows it")
      .Does(bind(SetAdvisoriesAside));
  with_selection(review.Subcommand("revoke", "Take decisions back")).Does(bind(TakeBack));
  CommandSpec baseline =
      review.Subcommand("baseline", "Show and approve all that an existing project raises");
  options->packages.AddSelectionTo(baseline);
  with_ruling(baseline)
      .Argument("PROJECT", options->project,
                "A folder, its manifest or its lockfile; by default this folder")
      .Repeated("--rule", "RULE", options->rules, "Approve only the findings of this rule")
      .Choice("--scripts", options->scripts, {"run", "skip"},
              "Run install scripts in microVMs to see what they do (the default), or skip them")
      .Flag("--no-downloads", options->no_downloads,
            "Approve nothing that would be fetched from outside a registry")
      .Does(bind(AcceptProject));
  review.Subcommand("decisions", "List the decisions on record").Does(bind(ListDecisions));
  review.Subcommand("export", "Add this home's decisions to a file")
      .Argument("FILE", options->file, "By default " + options->file)
      .Does(bind(Export));
  review.Subcommand("import", "Add a file's decisions to this home")
      .Argument("FILE", options->file, "By default " + options->file)
      .Does(bind(ImportFile));
}

}  // namespace tidegate::cli
