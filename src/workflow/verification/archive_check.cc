#include "workflow/verification/archive_check.h"

#include <algorithm>
#include <iterator>

#include "core/text.h"
#include "gate/archive_rules.h"
#include "workflow/mirror/upstreams.h"

namespace tidegate {
namespace {

void AppendFindings(std::vector<Finding> more, std::vector<Finding>& findings) {
  std::ranges::move(more, std::back_inserter(findings));
}

/// The listing that named the earlier release is in the cache, so any age will do.
Result<std::optional<Survey>> SurveyEarlierTarball(Context& context, const Release& release) {
  const npm::KnownRelease known = TRY(mirror::ReadNpmRelease(context, release, kAnyAge));
  if (!known.facts.integrity) return std::nullopt;
  return TRY(ObtainSurvey(
      context,
      npm::AdmittedRelease{release, known.facts, {{"the registry", *known.facts.integrity}}}));
}

/// A source archive never holds what a wheel for a platform is compiled to, so those two are not
/// compared. Otherwise a file of the same kind is best, and one of the other will do.
const pypi::IndexFile* FileToCompare(const pypi::IndexRelease& earlier, std::string_view filename) {
  const bool is_wheel = filename.ends_with(".whl");
  const pypi::IndexFile* other = nullptr;
  for (const pypi::IndexFile& file : earlier.files()) {
    if (!file.sha256 || (pypi::IsWheel(file) && !file.filename.ends_with("-any.whl"))) continue;
    if (pypi::IsWheel(file) == is_wheel) return &file;
    if (!is_wheel || filename.ends_with("-any.whl")) other = &file;
  }
  return other;
}

Result<std::optional<Survey>> SurveyEarlierPythonFile(Context& context, const Release& release,
                                                      std::string_view filename) {
  const std::optional<pypi::Version> version = pypi::Version::Parse(release.version);
  for (const pypi::IndexRelease& listed :
       TRY(mirror::ReadProject(context, release.package, kAnyAge))) {
    if (listed.version() != version) continue;
    if (const pypi::IndexFile* file = FileToCompare(listed, filename)) {
      return TRY(ObtainSurvey(
          context, pypi::IndexedRelease{{release}, &listed, file, {{"the index", *file->sha256}}}));
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<Finding> JudgeNpmArchive(Context& context, const Candidate& candidate,
                                     const npm::Manifest& listed, const Survey& survey) {
  std::vector<Finding> findings = JudgeSurvey(context.gate, candidate, survey);
  AppendFindings(JudgeAgainstRegistry(context.gate, candidate, listed, survey), findings);
  const auto survey_earlier = [&](const Release& earlier) {
    return SurveyEarlierTarball(context, earlier);
  };
  AppendFindings(
      JudgeAgainstEarlier(context.gate, context.policy, candidate, survey, survey_earlier),
      findings);
  return findings;
}

std::vector<Finding> JudgePythonArchive(Context& context, const Candidate& candidate,
                                        std::string_view filename, const Survey& survey) {
  std::vector<Finding> findings = JudgeSurvey(context.gate, candidate, survey);
  const auto survey_earlier = [&](const Release& earlier) {
    return SurveyEarlierPythonFile(context, earlier, filename);
  };
  AppendFindings(
      JudgeAgainstEarlier(context.gate, context.policy, candidate, survey, survey_earlier),
      findings);
  // A review knows a Python release by all of its files, and the reviewer will want to see this
  // one.
  if (Blocks(WorstOf(findings)) && !candidate.integrity.empty())
    std::ignore = SaveSurveys(context.store, {{candidate.integrity, survey}});
  return findings;
}

std::string SurveyKeyInTree(const npm::AdmittedRelease& admitted) {
  std::string key = SurveyKey(admitted.pins);
  if (Contains(key, " ")) key += " " + admitted.release.ToString();
  return key;
}

void JudgeNpmArchives(Context& context, const npm::CheckedTree& checked, const Surveys& surveys,
                      Report& report) {
  std::map<Release, const Candidate*> candidates;
  for (const Candidate& each : checked.candidates) candidates.emplace(each.release, &each);
  for (const npm::AdmittedRelease& admitted : checked.admitted) {
    const auto survey = surveys.find(SurveyKeyInTree(admitted));
    if (survey == surveys.end()) continue;
    report.Add(admitted.release, JudgeNpmArchive(context, *candidates.at(admitted.release),
                                                 admitted.facts.manifest, survey->second));
  }
}

}  // namespace tidegate
