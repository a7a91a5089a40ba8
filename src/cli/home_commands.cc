#include <array>

#include "api/settings.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "core/text.h"
#include "core/unicode.h"
#include "gate/policy.h"
#include "workflow/doctor.h"
#include "workflow/home/backup.h"
#include "workflow/home/home.h"

namespace tidegate::cli {
namespace {

struct BackupOptions {
  std::string folder;
  bool replace = false;
};

Json ToJson(const BackupSummary& summary) {
  return Json::Object({{"verdict", "allow"},
                       {"made_at", FormatTimestamp(summary.made_at)},
                       {"files", summary.files},
                       {"size_bytes", summary.size_bytes},
                       {"log_hash", NullIfEmpty(summary.log_hash)}});
}

Result<int> BackUp(Invocation& invocation, const BackupOptions& options) {
  const BackupSummary summary =
      TRY(BackUpHome(invocation.context_options(), options.folder, invocation.progress()));
  return invocation.Answer(ToJson(summary),
                           fmt::format("Backed up {} ({}) to {}\n", Count(summary.files, "file"),
                                       HumanSize(summary.size_bytes), Printable(options.folder)));
}

Result<int> Restore(Invocation& invocation, const BackupOptions& options) {
  const Restored restored = TRY(RestoreHome(
      invocation.context_options(), options.folder,
      options.replace ? Restoring::kEverything : Restoring::kWhatIsLost, invocation.progress()));
  const BackupSummary& summary = restored.summary;
  std::string text = fmt::format(
      "Restored {} ({}) from the backup of {}\n{}\n", Count(summary.files, "file"),
      HumanSize(summary.size_bytes), FormatTimestamp(summary.made_at),
      restored.has_restored_ledger
          ? "The ledger is as it was then: repeat later rejections, and revoke tokens again"
          : "Kept the home's ledger, which is at least as new");
  for (const std::string& name : restored.kept)
    text += fmt::format("Kept the home's {}, which differs\n", Printable(name));
  if (!restored.set_aside.empty())
    text += fmt::format("What was replaced is in {}\n", Printable(restored.set_aside.string()));
  return invocation.Answer(ToJson(summary)
                               .Add("ledger_restored", restored.has_restored_ledger)
                               .Add("kept", restored.kept)
                               .Add("set_aside", NullIfEmpty(restored.set_aside.string())),
                           text);
}

Result<int> Confirm(Invocation& invocation) {
  const std::vector<std::string> losses =
      TRY(ConfirmLosses(invocation.context_options(), invocation.progress()));
  std::string text = losses.empty() ? "The home lacks nothing that it has had\n" : "";
  for (const std::string& loss : losses) text += "Confirmed: " + Printable(loss) + "\n";
  return invocation.Answer(Json::Object({{"verdict", "allow"}, {"confirmed", losses}}), text);
}

Result<int> RunDoctor(Invocation& invocation) {
  constexpr std::array kStateNames = {"ok", "degraded", "missing", "untried"};
  Json checks = Json::Array();
  std::vector<std::vector<std::string>> rows;
  bool lacks_something = false;
  Context& context = *TRY(invocation.OpenContext());
  const Path policy_file = TRY(invocation.PolicyFile());
  for (const HostCheck& check : Diagnose(context, policy_file)) {
    const char* state = kStateNames[static_cast<std::size_t>(check.state)];
    lacks_something = lacks_something || check.state == HostCheck::State::kMissing;
    checks.Push(Json::Object(
        {{"name", check.name}, {"state", state}, {"detail", check.detail}, {"fix", check.fix}}));
    rows.push_back({state, check.name, check.detail});
    if (!check.fix.empty()) rows.push_back({"", "", "next: " + check.fix});
  }
  TRY(invocation.Answer(
      Json::Object({{"verdict", lacks_something ? "error" : "allow"}, {"checks", checks}}),
      Table(rows)));
  return lacks_something ? 4 : 0;
}

Result<int> Show(Invocation& invocation) {
  const Policy& policy = TRY(invocation.OpenContext())->policy;
  return invocation.Answer(Json::Object({{"verdict", "allow"}, {"policy", ToJson(policy)}}),
                           ToToml(policy));
}

std::string DescribeSound(const Path& file) {
  return Printable(file.string()) + (Exists(file) ? ", and the files that it names, are valid\n"
                                                  : " does not exist, so the defaults apply\n");
}

Result<int> Check(Invocation& invocation, const std::vector<std::string>& files) {
  std::string text;
  for (const std::string& file : files) {
    TRY(api::ServerSettings::Parse(TRY(Policy::Load(file)).text).While(file));
    text += DescribeSound(file);
  }
  if (files.empty()) {
    TRY(api::ServerSettings::Parse(TRY(invocation.OpenContext())->policy.text));
    text = DescribeSound(TRY(invocation.PolicyFile()));
  }
  return invocation.Answer(Json::Object({{"verdict", "allow"}}), text);
}

}  // namespace

void AddHomeCommands(CommandSpec root) {
  const auto options = std::make_shared<BackupOptions>();
  root.Subcommand("backup", "Copy the home, but for its caches, even while a server runs")
      .Argument("DIR", options->folder, "A new or empty folder")
      .Does([options](Invocation& invocation) { return BackUp(invocation, *options); });
  root.Subcommand("restore", "Put back from a backup what the home lacks")
      .Argument("DIR", options->folder, "A folder that `backup` wrote")
      .Flag("--replace", options->replace, "Also replace what it has, which is set aside")
      .Does([options](Invocation& invocation) { return Restore(invocation, *options); });
  root.Subcommand("confirm", "Go on without a policy, list, feed or ledger that the home has lost")
      .Does(Confirm);

  root.Subcommand("doctor", "Say what this machine lacks, and how to get it").Does(RunDoctor);
}

void AddPolicyCommands(CommandSpec root) {
  const auto files = std::make_shared<std::vector<std::string>>();
  CommandSpec policy = root.Subcommand("policy", "Show or check the policy");
  policy.Subcommand("show", "Print every setting in force, defaults included").Does(Show);
  policy.Subcommand("check", "Check a policy and the lists that it names")
      .Arguments("FILE", *files, "By default, the policy in force")
      .Does([files](Invocation& invocation) { return Check(invocation, *files); });
}

}  // namespace tidegate::cli
