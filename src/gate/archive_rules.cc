// The gate's rules about what an archive holds.

#include <algorithm>

#include "core/digest.h"
#include "core/embedded.h"
#include "core/text.h"
#include "gate/gate.h"
#include "gate/known_paths.h"
#include "gate/settled.h"

namespace tidegate {
namespace {

constexpr std::string_view kAskThePublisher = "choose another release, or ask its publisher why";
/// The detail of a finding about native code that came with a new major version. Images' evidence
/// holds it, so it cannot change.
constexpr std::string_view kInNewMajor = "new-major";

std::string PathAndKind(const ArchiveFacts::Executable& executable) {
  return fmt::format("'{:.200}' ({})", executable.path, executable.kind);
}

std::string DigestOfLines(const std::vector<std::string>& lines) {
  return Digest::Of(Join(lines, "\n")).Hex();
}

class ArchiveJudge {
 public:
  ArchiveJudge(const Gate& gate, const Candidate& candidate, const ContentFacts& facts,
               std::string_view approved_startup_code)
      : gate_(gate),
        candidate_(candidate),
        facts_(facts),
        holds_(facts.holds),
        approved_startup_code_(approved_startup_code) {}

  std::vector<Finding> Run(const Policy& policy) && {
    if (!facts_.hazard.empty())
      Raise(Rule::kUnsafeArchive, facts_.hazard, "do not use this release");
    CheckDisguises();
    CheckAgainstRegistry();
    if (!policy.first_party.Covers(candidate_.release)) CheckAgainstEarlier();
    for (const std::string& sentence : holds_.dropped) Raise(Rule::kDroppedEntry, sentence, "");
    for (const auto& [path, code] : holds_.startup_code) CheckStartupCode(path, code);
    CheckAgainstSource();
    return std::move(findings_);
  }

 private:
  Finding& Raise(Rule rule, std::string message, std::string_view next_step = kAskThePublisher,
                 std::string detail = {}) {
    return findings_.emplace_back(gate_.Raise(candidate_.release, candidate_.integrity, rule,
                                              std::move(message), std::string(next_step),
                                              std::move(detail)));
  }

  void CheckDisguises() {
    std::vector<std::string> disguised;
    for (const ArchiveFacts::Executable& executable : holds_.executables) {
      if (IsDisguised(executable)) disguised.push_back(PathAndKind(executable));
    }
    if (!disguised.empty()) {
      Raise(Rule::kDisguisedExecutable,
            "it holds native code that passes for test data, an image or text: " +
                FirstFew(disguised));
    }
    std::vector<std::string> shadowed;
    for (const std::string& command : holds_.commands) {
      if (ShadowsSystemCommand(candidate_.release.package, command)) shadowed.push_back(command);
    }
    if (!shadowed.empty()) {
      Raise(Rule::kShadowedCommand,
            fmt::format("it installs its own {}, which scripts would run in place of the system's",
                        FirstFew(shadowed)));
    }
  }

  void CheckAgainstRegistry() {
    if (!facts_.misstatements.empty()) {
      // The registry can change its side while the archive stays, so an approval names both.
      Raise(Rule::kManifestMismatch,
            "the registry's metadata, which other tools trust, disagrees with the archive: " +
                FirstFew(facts_.misstatements, "; "),
            kAskThePublisher, DigestOfLines(facts_.misstatements));
    }
    if (!facts_.misstated_needs.empty()) {
      Raise(Rule::kIntegrity,
            fmt::format("its wheel and its published metadata disagree on what it needs: {:.300}",
                        Join(facts_.misstated_needs, ", ")),
            "tell its publisher, or the index's operator");
    }
  }

  /// Whether all its native code lies where prebuildify and its kin put addons, in an old release.
  bool HasSettledAddons() const {
    return HasStoodInTheOpen(candidate_, gate_.now(), kSettledSeconds) &&
           std::ranges::all_of(holds_.executables, [](const ArchiveFacts::Executable& executable) {
             return executable.path.starts_with("prebuilds/");
           });
  }

  void CheckAgainstEarlier() {
    using Native = EarlierArchive::Native;
    for (const EarlierArchive& earlier : facts_.earlier) {
      if (earlier.native == Native::kNotComparable) continue;
      const auto raise = [&](const std::string& comparison, std::string_view next_step) {
        std::vector<std::string> held;
        std::ranges::transform(holds_.executables, std::back_inserter(held), PathAndKind);
        // One that gains it along with an older line is how a hijack reaches every range.
        const bool is_everyday = !earlier.is_compatible && &earlier == &facts_.earlier.front();
        Finding& finding =
            Raise(Rule::kNewExecutable,
                  fmt::format("it holds native code, and {}: {}", comparison, FirstFew(held)),
                  next_step, std::string(is_everyday ? kInNewMajor : ""));
        finding = SoftenedIfEveryday(std::move(finding));
        if (earlier.native == Native::kAbsent && HasSettledAddons())
          finding = AsWarning(std::move(finding));
      };
      if ((earlier.native == Native::kUnknown && earlier.problem.empty()) ||
          WorstOf(gate_.JudgeListed({candidate_.release.package, earlier.version})) ==
              Verdict::kDeny) {
        if (&earlier != &facts_.earlier.back()) continue;
        raise(fmt::format("whether {} did is unknown (the gate refuses it)", earlier.version),
              "see what it holds with `tidegate inspect`");
      } else if (earlier.native == Native::kUnknown) {
        raise(fmt::format("whether {} did is unknown ({})", earlier.version, earlier.problem),
              "try again once the registry serves that release");
      } else if (earlier.native == Native::kAbsent) {
        raise(earlier.version + " held none",
              fmt::format("stay on {}, or ask its publisher why", earlier.version));
      } else {
        continue;
      }
      return;
    }
  }

  /// The built-in list, like a reviewer, approves this very code for this package.
  void CheckStartupCode(std::string_view path, std::string_view code) {
    constexpr std::size_t kShownBytes = 2000;
    const std::string digest = Digest::Of(Trim(code)).Hex();
    if (Contains(approved_startup_code_,
                 fmt::format("\n{}\t{}\t", candidate_.release.package.name(), digest)))
      return;
    Raise(Rule::kStartupCode,
          fmt::format(
              "its {} runs code whenever Python starts, even if nothing imports the package", path),
          "", digest)
        .output = code.substr(0, kShownBytes);
  }

  void CheckAgainstSource() {
    const std::vector<std::string>& lines = facts_.source_differences;
    if (lines.empty()) return;
    Raise(Rule::kArchiveOnly,
          fmt::format("what runs at install time is not what its repository holds at {}: {}{}",
                      facts_.source_ref, lines.front(),
                      lines.size() > 1 ? fmt::format(", and {} more", lines.size() - 1) : ""),
          "read those files, and find out what generated them", DigestOfLines(lines));
  }

  const Gate& gate_;
  const Candidate& candidate_;
  const ContentFacts& facts_;
  const ArchiveFacts& holds_;
  std::string_view approved_startup_code_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> Gate::JudgeContent(const Candidate& candidate,
                                        const ContentFacts& facts) const {
  const Release& release = candidate.release;
  if (release.package.ecosystem().traits().is_system) return {};
  Findings findings =
      ArchiveJudge(*this, candidate, facts, EMBEDDED_FILE(startup_code)).Run(policy_);
  CheckCode(candidate, facts, findings);
  const auto add_carried = [&](const Release& carried, Findings about_it) {
    for (Finding& finding : about_it) {
      if (carried != release) finding.carried = carried;
      findings.push_back(std::move(finding));
    }
  };
  for (const std::string& text : facts.holds.carried) {
    if (const auto carried = ReleaseBeside(release, text))
      add_carried(*carried, JudgeListed(*carried));
  }
  if (facts.script) {
    const Release owner = ReleaseBeside(release, facts.script->carried).value_or(release);
    add_carried(owner, JudgeScript(owner, *facts.script));
  }
  return findings;
}

Finding SoftenedIfEveryday(Finding finding) {
  if (finding.rule != Rule::kNewExecutable || finding.detail != kInNewMajor) return finding;
  return AsWarning(std::move(finding));
}

}  // namespace tidegate
