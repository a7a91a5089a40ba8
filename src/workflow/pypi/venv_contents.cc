#include "workflow/pypi/venv_contents.h"

#include <algorithm>

#include "core/text.h"
#include "gate/archive_rules.h"
#include "gate/startup_code.h"
#include "workflow/verification/archive_check.h"

namespace tidegate::pypi {
namespace {

void JudgeRequirements(Work& work, const Package& package,
                       const std::vector<std::string>& requirements) {
  std::set<std::string> listed;
  for (const Requirement& requirement : package.needs.requirements)
    listed.insert(requirement.ToString());
  const std::set<std::string> own(requirements.begin(), requirements.end());
  std::vector<std::string> differing;
  std::ranges::set_symmetric_difference(listed, own, std::back_inserter(differing));
  if (differing.empty()) return;
  const Release& release = package.indexed.release();
  work.report.Add(
      release,
      {work.context.gate.Raise(
          release, "", Rule::kIntegrity,
          fmt::format("its wheel and its published metadata disagree on what it needs: {:.300}",
                      Join(differing, ", ")),
          "tell its publisher, or the index's operator")});
}

void JudgeSurveys(Work& work, const PackageSet& set, const VenvContents& contents) {
  Surveys surveys;
  for (const auto& [id, package] : set) {
    const IndexedRelease& indexed = package.indexed;
    Survey survey = contents.wheels.at(id.name()).survey;
    if (IsWheel(*indexed.file)) {
      work.report.Add(indexed.release(), JudgePythonArchive(work.context, indexed.candidate,
                                                            indexed.file->filename, survey));
      // A review names the whole release, and an image the one file.
      surveys[indexed.candidate.integrity] = survey;
      surveys[SurveyKey(indexed.pins)] = std::move(survey);
    } else {
      // Its source was judged before it was built, but only the wheel tells its commands.
      work.report.Add(indexed.release(), JudgeSurvey(work.context.gate, indexed.candidate,
                                                     {.commands = survey.commands}));
    }
  }
  if (const Status saved = SaveSurveys(work.context.store, surveys); !saved) {
    work.report.Fail(saved.error());
  }
}

}  // namespace

Result<VenvContents> VenvContents::FromJson(JsonView json) {
  VenvContents contents;
  for (const auto& [name, entry] : json.Members()) {
    OfWheel& wheel = contents.wheels[std::string(name)];
    wheel.survey = TRY(Survey::FromJson(entry["survey"]));
    wheel.requirements = entry["requirements"].Strings();
    for (const auto& [path, code] : entry["startup_code"].Members())
      wheel.startup_code.emplace(path, code.Text());
    for (const auto& [winner, paths] : entry["lost_files"].Members())
      wheel.lost_files.emplace(winner, paths.Strings());
  }
  return contents;
}

Json VenvContents::ToJson() const {
  const auto object_of = [](const auto& members) {
    Json object = Json::Object();
    for (const auto& [key, value] : members) object.Add(key, value);
    return object;
  };
  Json json = Json::Object();
  for (const auto& [name, wheel] : wheels) {
    json.Add(name, Json::Object({{"requirements", wheel.requirements},
                                 {"startup_code", object_of(wheel.startup_code)},
                                 {"lost_files", object_of(wheel.lost_files)},
                                 {"survey", wheel.survey.ToJson()}}));
  }
  return json;
}

void JudgeContents(Work& work, const PackageSet& set, const VenvContents& contents) {
  const Gate& gate = work.context.gate;
  JudgeSurveys(work, set, contents);
  for (const auto& [id, package] : set) {
    const VenvContents::OfWheel& wheel = contents.wheels.at(id.name());
    const Candidate& candidate = package.indexed.candidate;
    JudgeRequirements(work, package, wheel.requirements);
    for (const auto& [path, code] : wheel.startup_code) {
      work.report.Add(candidate.release, JudgeStartupCode(gate, candidate, path, code));
    }
    for (const auto& [winner, paths] : wheel.lost_files) {
      work.report.Add(
          candidate.release,
          {gate.Raise(
              candidate.release, candidate.integrity, Rule::kFileCollision,
              fmt::format("it differs from {} in {}, such as '{}', and those of {} are installed",
                          winner, Count(paths.size(), "shared file"), paths.front(), winner),
              "depend on only one of the two")});
    }
  }
}

}  // namespace tidegate::pypi
