#include "core/survey.h"

namespace tidegate {
namespace {

/// Raise it when a survey would say more of the same archive, so that old ones are made again.
constexpr std::int64_t kSurveyVersion = 1;

}  // namespace

Json ToJson(const std::vector<Survey::Script>& scripts) {
  Json json = Json::Array();
  for (const auto& [event, command] : scripts) {
    json.Push(Json::Object({{"event", event}, {"command", command}}));
  }
  return json;
}

std::vector<Survey::Script> ScriptsFromJson(JsonView json) {
  std::vector<Survey::Script> scripts;
  for (const JsonView each : json.Items()) {
    scripts.push_back({each["event"].Text(), each["command"].Text()});
  }
  return scripts;
}

Json Survey::ToJson() const {
  Json json = Json::Object({{"version", kSurveyVersion}});
  if (!scripts.empty()) json.Add("scripts", tidegate::ToJson(scripts));
  if (!executables.empty()) {
    Json list = Json::Array();
    for (const auto& [path, kind, size_bytes] : executables) {
      list.Push(Json::Object({{"path", path}, {"kind", kind}, {"size_bytes", size_bytes}}));
    }
    json.Add("executables", std::move(list));
  }
  if (!commands.empty()) json.Add("commands", commands);
  if (!dependencies.empty()) {
    Json specs = Json::Object();
    for (const auto& [name, spec] : dependencies) specs.Add(name, spec);
    json.Add("dependencies", std::move(specs));
  }
  if (!declared_people.empty()) json.Add("declared_people", declared_people);
  if (!repository.empty()) json.Add("repository", repository);
  if (!repository_folder.empty()) json.Add("repository_folder", repository_folder);
  if (!description.empty()) json.Add("description", description);
  if (!license.empty()) json.Add("license", license);
  return json;
}

Result<Survey> Survey::FromJson(JsonView json) {
  if (json["version"].Integer() != kSurveyVersion) {
    return Error(Code::kBadInput, "this is not a survey of version {}", kSurveyVersion);
  }
  Survey survey{.scripts = ScriptsFromJson(json["scripts"]),
                .commands = json["commands"].Strings(),
                .declared_people = json["declared_people"].Strings(),
                .repository = json["repository"].Text(),
                .repository_folder = json["repository_folder"].Text(),
                .description = json["description"].Text(),
                .license = json["license"].Text()};
  for (const JsonView each : json["executables"].Items()) {
    survey.executables.push_back(
        {each["path"].Text(), each["kind"].Text(),
         static_cast<std::uint64_t>(each["size_bytes"].Integer().value_or(0))});
  }
  for (const auto& [name, spec] : json["dependencies"].Members()) {
    survey.dependencies.emplace(name, spec.Text());
  }
  return survey;
}

}  // namespace tidegate
