#include "api/hook/judge.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "api/hook/command_words.h"
#include "api/hook/pinned_command.h"
#include "api/model/text.h"
#include "core/json_writer.h"
#include "core/process.h"
#include "core/pypi/traits.h"
#include "core/secrets.h"
#include "core/text.h"
#include "core/unicode.h"

namespace tidegate::hook {
namespace {

constexpr std::size_t kMostReasons = 8;
constexpr std::size_t kLongestScriptShown = 500;

/// Follows the name of a value that may quote a package.
std::string QuotedWithNextStep(std::string_view message, std::string_view next_step) {
  return Json(model::Bounded(message)).Compact() + (next_step.empty() ? "" : " Next: ") +
         model::Bounded(next_step);
}

std::string ReasonsIn(const Report& report) {
  std::vector<std::string> lines;
  for (const Verdict verdict : {Verdict::kDeny, Verdict::kError, Verdict::kReview}) {
    for (const auto& [subject, row] : report.rows()) {
      for (const Finding& finding : row.findings) {
        if (finding.verdict != verdict) continue;
        lines.push_back(fmt::format("{} {}{}{} ({}): untrusted_detail={}", NameOf(verdict),
                                    model::SpecOf(subject), row.via.empty() ? "" : " via ",
                                    model::ChainOf(row.via), NameOf(finding.rule),
                                    QuotedWithNextStep(finding.message, row.NextStepFor(finding))));
      }
    }
  }
  if (lines.size() > kMostReasons) {
    lines[kMostReasons] = fmt::format("and {} more", lines.size() - kMostReasons);
    lines.resize(kMostReasons + 1);
  }
  if (const std::optional<Error>& error = report.error()) {
    lines.push_back("untrusted_error=" + QuotedWithNextStep(error->message(), error->hint()));
  }
  lines.emplace_back(model::kUntrustedNotice);
  return Join(lines, "\n");
}

bool ServesAnyOf(const ChosenRegistry& registry, const std::vector<std::string>& names) {
  return std::ranges::any_of(*registry.names, [&](const std::string& served) {
    return std::ranges::any_of(names, [&](const std::string& name) {
      return served.ends_with('/') ? name.starts_with(served) : name == served;
    });
  });
}

Answer RefusalOf(const ChosenRegistry& registry) {
  const std::string next_step =
      registry.origin.empty()
          ? "leave the registry as it is"
          : fmt::format(
                "remove it from {:.200}, or ask the operator to name it in the policy; if it "
                "is tidegate's mirror, the hook needs --server",
                Printable(registry.origin));
  return {Answer::Kind::kDeny,
          fmt::format("tidegate refuses this command: it takes packages from {:.200}, which is not "
                      "the approved registry. Next: {}.",
                      Printable(WithoutSecrets(registry.url)), next_step)};
}

/// A command of the script that could be had with other releases.
struct StoppedCommand {
  Install install;
  InstallAdvice advice;
};

struct Judgement {
  Answer answer;
  /// By their place in the script.
  std::map<std::pair<std::size_t, std::string>, StoppedCommand> stopped;
  bool may_depend_on_folder = true;
};

class ScriptJudge {
 public:
  explicit ScriptJudge(const GateAccess& gate) : gate_(gate) {}

  Result<Judgement> Run(const Event& event) {
    Installs installs = TRY(FindInstalls(event.script, event.folder, CurrentEnvironment()));
    for (const ChosenRegistry& registry : installs.registries) {
      if (!TRY(IsApproved(registry))) return Judgement{RefusalOf(registry)};
    }
    Judgement judgement{.may_depend_on_folder = installs.has_used_first_folder};
    Report all;
    std::vector<std::string> unchecked;
    bool may_be_needless = false;
    for (Install& install : installs.list) {
      // Before the gate is asked, which would send a private name to the public registry.
      if (auto refusal = TRY(CheckRegistries(install, {}))) return Judgement{*std::move(refusal)};
      install.installer.sees_refused = !TRY(UsesMirror(install));
      const InstallVerdict verdict =
          TRY(gate_.vet({{install.specs, install.project, install.selection}, install.names_only},
                        install.installer));
      const Report& report = verdict.report;
      if (auto refusal = TRY(CheckRegistries(install, report)))
        return Judgement{*std::move(refusal)};
      for (const auto& [subject, row] : report.rows()) all.Add(subject, row.findings).via = row.via;
      if (report.error()) all.Fail(*report.error());
      if (!report.unchecked_code.empty()) unchecked.push_back(report.unchecked_code);
      may_be_needless =
          may_be_needless || (install.may_be_installed_first && Blocks(report.verdict()));
      if (!verdict.advice.pins.empty()) NoteStopped(install, verdict.advice, judgement);
    }
    judgement.answer = AnswerFor(all, installs.doubts);
    if (judgement.answer.kind != Answer::Kind::kDeny) TellOfUnchecked(unchecked, judgement.answer);
    if (may_be_needless) {
      judgement.answer.reason +=
          "\nIf the command that it runs comes with the install before it, run that install alone "
          "first.";
    }
    return judgement;
  }

 private:
  static Answer AnswerFor(const Report& all, const std::vector<std::string>& doubts) {
    if (all.verdict() == Verdict::kDeny)
      return {Answer::Kind::kDeny, "tidegate refuses this install.\n" + ReasonsIn(all)};
    if (all.verdict() == Verdict::kError)
      return {Answer::Kind::kDeny, "tidegate could not check this install.\n" + ReasonsIn(all)};
    if (!Blocks(all.verdict()) && doubts.empty()) return {};
    std::string reason = "tidegate holds this install for review.";
    for (const std::string& doubt : doubts) reason += fmt::format(" {}.", Printable(doubt));
    if (!doubts.empty()) reason += " Next: install in another way, or have the user run it.";
    if (Blocks(all.verdict())) reason += "\n" + ReasonsIn(all);
    return {Answer::Kind::kReview, std::move(reason)};
  }

  static void TellOfUnchecked(const std::vector<std::string>& unchecked, Answer& answer) {
    if (unchecked.empty()) return;
    answer.reason +=
        fmt::format("{}tidegate did not check all of the code: untrusted_detail={}",
                    answer.reason.empty() ? "" : "\n",
                    QuotedWithNextStep(Join(unchecked, "; "), "`tidegate vet` says why."));
  }

  /// One command may make several installs, as of a project and of the tools that build it.
  static void NoteStopped(const Install& install, const InstallAdvice& advice,
                          Judgement& judgement) {
    const auto [slot, is_new] = judgement.stopped.try_emplace(
        {install.typed.offset, install.typed.source}, StoppedCommand{install, advice});
    if (is_new) return;
    StoppedCommand& merged = slot->second;
    merged.advice.before = std::min(merged.advice.before, advice.before);
    merged.install.typed.operands.insert(install.typed.operands.begin(),
                                         install.typed.operands.end());
    for (const Subject& pin : advice.pins) {
      if (std::ranges::count(merged.advice.pins, pin) == 0) merged.advice.pins.push_back(pin);
    }
  }

  bool IsMirror(const ChosenRegistry& registry) const {
    return std::ranges::count(gate_.mirrors, RegistryFingerprint(registry.url),
                              RegistryFingerprint) > 0;
  }

  Result<bool> IsApproved(const ChosenRegistry& registry) {
    if (IsMirror(registry)) return true;
    if (!gate_.mirrors.empty() && registry.origin.empty()) return false;
    if (!approved_.contains(registry.ecosystem))
      approved_[registry.ecosystem] = TRY(gate_.approved_registries(registry.ecosystem));
    return std::ranges::count(approved_[registry.ecosystem], RegistryFingerprint(registry.url)) > 0;
  }

  /// A registry that is not approved does not count: the install is refused if it has a part in it.
  Result<bool> UsesMirror(const Install& install) {
    bool has_main = false;
    for (const ChosenRegistry& registry : install.registries) {
      if (!IsMirror(registry) && TRY(IsApproved(registry))) return false;
      has_main = has_main || registry.is_main;
    }
    return has_main;
  }

  Result<std::optional<Answer>> CheckRegistries(const Install& install, const Report& report) {
    std::vector<std::string> names;
    names.reserve(install.typed.operands.size() + report.rows().size());
    for (const auto& [name, operand] : install.typed.operands) names.push_back(name);
    for (const auto& [subject, row] : report.rows()) names.push_back(subject.name);
    for (const ChosenRegistry& registry : install.registries) {
      if ((!registry.names || ServesAnyOf(registry, names)) && !TRY(IsApproved(registry)))
        return RefusalOf(registry);
    }
    return std::nullopt;
  }

  const GateAccess& gate_;
  std::map<Ecosystem, std::vector<std::string>> approved_;
};

/// What to run in place of the script: the first way to pin its installs that passes. Empty if
/// none.
std::string PassingCommand(ScriptJudge& judge, const Event& event, const Judgement& judgement) {
  for (std::size_t attempt = 0;; ++attempt) {
    Event pinned = event;
    std::vector<std::string> changed;
    bool is_new = false;
    for (const auto& [place, stopped] : std::views::reverse(judgement.stopped)) {
      const std::vector<std::string> texts =
          PinnedCommands(stopped.install.typed, stopped.install.installer, stopped.advice);
      const std::size_t at = pinned.script.find(place.second, place.first);
      if (texts.empty() || at == std::string::npos) return "";
      is_new = is_new || attempt < texts.size();
      changed.insert(changed.begin(), texts[std::min(attempt, texts.size() - 1)]);
      pinned.script.replace(at, place.second.size(), changed.front());
    }
    if (!is_new) return "";
    const Result<Judgement> again = judge.Run(pinned);
    if (!again || again->answer.kind != Answer::Kind::kPass) continue;
    const std::string_view script = Trim(pinned.script);
    if (script.size() <= kLongestScriptShown && Printable(script) == script)
      return fmt::format("Run this instead: {}", script);
    return "In place of those installs, run: " + Printable(Join(changed, "; "));
  }
}

Answer WithAdvice(ScriptJudge& judge, const Event& event, Judgement judgement) {
  if (judgement.stopped.empty()) return judgement.answer;
  std::set<std::string> pins;
  for (const auto& [place, stopped] : judgement.stopped) {
    for (const Subject& pin : stopped.advice.pins) pins.insert(model::SpecOf(pin));
  }
  std::string advice = fmt::format("The gate allows {}.", model::Bounded(Join(pins, ", ")));
  const std::string command = PassingCommand(judge, event, judgement);
  if (!command.empty() && WithoutSecrets(command) == command) advice += " " + command;
  judgement.answer.reason += "\n" + advice;
  return judgement.answer;
}

/// PowerShell and sh read alike a command that is only plain words.
Status CheckReadsAsSh(const std::string& script) {
  if (!NamesInstaller(ToLower(ReplaceAll(ReplaceAll(script, "`", ""), ".", " ")))) return Ok{};
  const std::string_view program = Words(script).front();
  const bool is_plain = IsAlphanumericOr(Trim(script), " @/._-=:^~+");
  if (is_plain && (NamesInstaller(program) || program.starts_with("python"))) return Ok{};
  return Error(Code::kBadInput,
               "it names an installer, in PowerShell that is more than one plain command")
      .Hint("run it with the Bash tool, or run the installer alone");
}

bool DependsOnFolder(const std::string& script) {
  const Result<Installs> installs = FindInstalls(script, {}, CurrentEnvironment());
  return !installs || installs->needs_folder;
}

}  // namespace

std::vector<std::string> MirrorsOf(const Url& server) {
  return {server.Below("npm").secret_text(), server.Below("pypi/simple").secret_text()};
}

bool JudgesEverySpec(const PackageManager& installer) {
  // A Python requirement can have a marker that leaves it out.
  return installer.ecosystem != pypi::kEcosystem;
}

Result<Answer> Judge(const Event& event, const GateAccess& gate) {
  if (event.is_powershell) TRY(CheckReadsAsSh(event.script));
  ScriptJudge judge(gate);
  const Result<Judgement> judged = judge.Run(event);
  Answer answer = judged ? WithAdvice(judge, event, *judged) : Answer::For(judged.error());
  if (answer.kind == Answer::Kind::kReview && !event.can_ask) answer.kind = Answer::Kind::kDeny;
  if (!event.is_folder_a_guess || (judged && !judged->may_depend_on_folder) ||
      !DependsOnFolder(event.script))
    return answer;
  // What is wrong in the likeliest folder is still worth saying, as it may save a second refusal.
  return Answer{
      Answer::Kind::kDeny,
      fmt::format(
          "{}{}What this installs depends on its folder, which Codex does not tell tidegate. "
          "Next: start the command with `cd` to that folder's absolute path, such as `cd {} && `.",
          answer.reason, answer.reason.empty() ? "" : "\n",
          Printable(QuotedForShell(event.folder.parent_path().string())))};
}

}  // namespace tidegate::hook
