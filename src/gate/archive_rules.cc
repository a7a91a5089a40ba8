#include "gate/archive_rules.h"

#include <algorithm>
#include <set>

#include "core/digest.h"
#include "core/text.h"
#include "gate/first_few.h"
#include "gate/known_paths.h"
#include "gate/publication_rules.h"

namespace tidegate {
namespace {

constexpr std::string_view kAskThePublisher = "choose another release, or ask its publisher why";
/// The detail of a finding about native code that came with a new major version. Images' evidence
/// holds it, so it cannot change.
constexpr std::string_view kInNewMajor = "new-major";

const Publication* PublicationOf(const Candidate& candidate) {
  return candidate.registry ? candidate.registry->publication.get() : nullptr;
}

Finding RaiseAbout(const Gate& gate, const Candidate& candidate, Rule rule, std::string message,
                   std::string_view next_step = kAskThePublisher, std::string detail = {}) {
  return gate.Raise(candidate.release, candidate.integrity, rule, std::move(message),
                    std::string(next_step), std::move(detail));
}

std::string PathAndKind(const Survey::Executable& executable) {
  return fmt::format("'{:.200}' ({})", executable.path, executable.kind);
}

/// Registries rewrite the addresses of repositories and folders, which `source` refuses anyway.
bool AreSameSpec(std::string_view a, std::string_view b) {
  const auto tidy = [](std::string_view spec) -> std::string_view {
    spec = Trim(spec);
    if (spec.starts_with("npm:")) return spec;
    if (spec.find_first_of(":/") != std::string_view::npos) return "/";
    return spec.empty() ? "*" : spec;
  };
  return tidy(a) == tidy(b);
}

void CompareDependencies(const npm::Manifest& listed, const Survey& survey,
                         std::vector<std::string>& differences) {
  for (const auto& [name, spec] : survey.dependencies) {
    const auto theirs = listed.dependencies.find(name);
    if (theirs == listed.dependencies.end()) {
      differences.push_back("only the archive depends on " + name);
    } else if (!AreSameSpec(spec, theirs->second.spec)) {
      differences.push_back(fmt::format("the archive needs {}@{}, the registry says {}", name, spec,
                                        theirs->second.spec));
    }
  }
  // npm lists what is bundled among the dependencies when it publishes.
  const std::set<std::string_view> bundled(listed.bundled.begin(), listed.bundled.end());
  for (const auto& [name, dependency] : listed.dependencies) {
    if (!survey.dependencies.contains(name) && !bundled.contains(name)) {
      differences.push_back("only the registry lists a dependency on " + name);
    }
  }
}

/// Publishing tools differ on whether they spell out the script that a binding.gyp implies.
bool IsGypScript(const Survey::Script& script) {
  return script.event == "install" && script.command == "node-gyp rebuild";
}

void CompareScripts(const std::vector<Survey::Script>& listed, const Survey& survey,
                    std::vector<std::string>& differences) {
  if (listed.size() == 1 && listed.front().command.empty()) return;
  for (const Survey::Script& script : survey.scripts) {
    if (IsGypScript(script) || std::ranges::count(listed, script) > 0) continue;
    differences.push_back(fmt::format("the archive's {} script, '{:.200}', is not the registry's",
                                      script.event, script.command));
  }
  for (const Survey::Script& script : listed) {
    if (!IsGypScript(script) &&
        std::ranges::count(survey.scripts, script.event, &Survey::Script::event) == 0) {
      differences.push_back(fmt::format("only the registry lists a {} script", script.event));
    }
  }
}

}  // namespace

std::vector<Finding> JudgeSurvey(const Gate& gate, const Candidate& candidate,
                                 const Survey& survey) {
  std::vector<Finding> findings;
  std::vector<std::string> disguised;
  for (const Survey::Executable& executable : survey.executables) {
    if (IsDisguised(executable)) disguised.push_back(PathAndKind(executable));
  }
  if (!disguised.empty()) {
    findings.push_back(
        RaiseAbout(gate, candidate, Rule::kDisguisedExecutable,
                   "it holds native code that passes for test data, an image or text: " +
                       FirstFew(disguised)));
  }
  std::vector<std::string> shadowed;
  for (const std::string& command : survey.commands) {
    if (ShadowsSystemCommand(candidate.release.package, command)) shadowed.push_back(command);
  }
  if (!shadowed.empty()) {
    findings.push_back(RaiseAbout(
        gate, candidate, Rule::kShadowedCommand,
        fmt::format("it installs its own {}, which scripts would run in place of the system's",
                    FirstFew(shadowed))));
  }
  return findings;
}

std::vector<Finding> JudgeAgainstRegistry(const Gate& gate, const Candidate& candidate,
                                          const npm::Manifest& listed, const Survey& survey) {
  std::vector<std::string> differences;
  if (const Publication* publication = PublicationOf(candidate)) {
    CompareScripts(publication->scripts, survey, differences);
  }
  CompareDependencies(listed, survey, differences);
  if (differences.empty()) return {};
  // The registry can change its side while the archive stays, so an approval names both.
  return {
      RaiseAbout(gate, candidate, Rule::kManifestMismatch,
                 "the registry's metadata, which other tools trust, disagrees with the archive: " +
                     FirstFew(differences, "; "),
                 kAskThePublisher, Digest::Of(Join(differences, "\n")).Hex())};
}

std::vector<Finding> JudgeAgainstEarlier(const Gate& gate, const Policy& policy,
                                         const Candidate& candidate, const Survey& survey,
                                         const EarlierSurveyor& survey_earlier) {
  const Publication* publication = PublicationOf(candidate);
  if (survey.executables.empty() || publication == nullptr ||
      policy.VerdictOf(Rule::kNewExecutable) == Verdict::kAllow ||
      policy.first_party.Covers(candidate.release)) {
    return {};
  }
  std::vector<std::string> held;
  held.reserve(survey.executables.size());
  for (const Survey::Executable& each : survey.executables) held.push_back(PathAndKind(each));

  for (const EarlierRelease& earlier : publication->earlier) {
    const Release release{candidate.release.package, earlier.version};
    // Packages for one platform are the largest, and native code is what they are for.
    if (earlier.is_for_platform) continue;
    // One that gains it along with an older line is how a hijack reaches every range.
    const bool is_everyday = !earlier.is_compatible && &earlier == &publication->earlier.front();
    const auto raise = [&](const std::string& comparison, std::string_view next_step) {
      return std::vector{SoftenedIfEveryday(
          RaiseAbout(gate, candidate, Rule::kNewExecutable,
                     fmt::format("it holds native code, and {}: {}", comparison, FirstFew(held)),
                     next_step, std::string(is_everyday ? kInNewMajor : "")))};
    };
    if (WorstOf(gate.JudgeListed(release)) >= Verdict::kError) {
      if (&earlier != &publication->earlier.back()) continue;
      return raise(fmt::format("whether {} did is unknown (the gate refuses it)", earlier.version),
                   "see what it holds with `tidegate inspect`");
    }
    const Result<std::optional<Survey>> before = survey_earlier(release);
    if (!before) {
      return raise(
          fmt::format("whether {} did is unknown ({})", earlier.version, before.error().message()),
          "try again once the registry serves that release");
    }
    if (*before && (*before)->executables.empty()) {
      return raise(fmt::format("{} held none", earlier.version),
                   fmt::format("stay on {}, or ask its publisher why", earlier.version));
    }
  }
  return {};
}

Finding SoftenedIfEveryday(Finding finding) {
  if (finding.rule != Rule::kNewExecutable || finding.detail != kInNewMajor) return finding;
  return AsWarning(std::move(finding));
}

}  // namespace tidegate
