#include "core/archive_facts.h"

#include <algorithm>

#include "core/text.h"

namespace tidegate {
namespace {

constexpr std::int64_t kFactsVersion = 2;

void AddTexts(std::string_view key, const std::map<std::string, std::string>& texts, Json& json) {
  if (texts.empty()) return;
  Json object = Json::Object();
  for (const auto& [name, text] : texts) object.Add(name, text);
  json.Add(key, std::move(object));
}

std::map<std::string, std::string> TextsIn(JsonView json) {
  std::map<std::string, std::string> texts;
  for (const auto& [name, text] : json.Members()) texts.emplace(name, text.Text());
  return texts;
}

constexpr std::size_t kMostDeclaredPeople = 100;

}  // namespace

Json ToJson(const std::vector<ArchiveFacts::Script>& scripts) {
  Json json = Json::Array();
  for (const auto& [event, command] : scripts) {
    json.Push(Json::Object({{"event", event}, {"command", command}}));
  }
  return json;
}

std::vector<ArchiveFacts::Script> ScriptsFromJson(JsonView json) {
  std::vector<ArchiveFacts::Script> scripts;
  for (const JsonView each : json.Items()) {
    scripts.push_back({each["event"].Text(), each["command"].Text()});
  }
  return scripts;
}

Json ArchiveFacts::ToJson() const {
  Json json = Json::Object({{"version", kFactsVersion}});
  if (!scripts.empty()) json.Add("scripts", tidegate::ToJson(scripts));
  if (!executables.empty()) {
    Json list = Json::Array();
    for (const auto& [path, kind, size_bytes] : executables) {
      list.Push(Json::Object({{"path", path}, {"kind", kind}, {"size_bytes", size_bytes}}));
    }
    json.Add("executables", std::move(list));
  }
  if (!commands.empty()) json.Add("commands", commands);
  AddTexts("dependencies", dependencies, json);
  AddTexts("startup_code", startup_code, json);
  if (!dropped.empty()) json.Add("dropped", dropped);
  if (!carried.empty()) json.Add("carried", carried);
  if (!declared_people.empty()) json.Add("declared_people", declared_people);
  if (!repository.empty()) json.Add("repository", repository);
  if (!repository_folder.empty()) json.Add("repository_folder", repository_folder);
  if (!description.empty()) json.Add("description", description);
  if (!license.empty()) json.Add("license", license);
  if (code_version != 0) json.Add("code_version", code_version).Add("code", code);
  return json;
}

Result<ArchiveFacts> ArchiveFacts::FromJson(JsonView json) {
  const std::int64_t version = json["version"].Integer().value_or(0);
  if (version < 1 || version > kFactsVersion) {
    return Error(Code::kBadInput, "the facts about an archive have the unknown version {}", version)
        .Hint("upgrade tidegate");
  }
  ArchiveFacts facts{.scripts = ScriptsFromJson(json["scripts"]),
                     .commands = json["commands"].Strings(),
                     .dependencies = TextsIn(json["dependencies"]),
                     .declared_people = json["declared_people"].Strings(),
                     .repository = json["repository"].Text(),
                     .repository_folder = json["repository_folder"].Text(),
                     .description = json["description"].Text(),
                     .license = json["license"].Text(),
                     .dropped = json["dropped"].Strings(),
                     .carried = json["carried"].Strings(),
                     .startup_code = TextsIn(json["startup_code"]),
                     .code = json["code"].Text(),
                     .code_version = json["code_version"].Integer().value_or(0)};
  for (const JsonView each : json["executables"].Items()) {
    facts.executables.push_back(
        {each["path"].Text(), each["kind"].Text(),
         static_cast<std::uint64_t>(each["size_bytes"].Integer().value_or(0))});
  }
  return facts;
}

std::string Shortened(std::string_view text) {
  return fmt::format("{:.300}", Trim(text));
}

void AddPerson(std::string_view text, ArchiveFacts& facts) {
  std::string name = Shortened(ReplaceAll(text.substr(0, text.find_first_of("<(")), "\"", ""));
  if (name.empty()) name = Shortened(Cut(Cut(text, "<").second, ">").first);
  std::vector<std::string>& people = facts.declared_people;
  if (name.empty() || name == "UNKNOWN" || people.size() == kMostDeclaredPeople) return;
  if (std::ranges::count(people, name) == 0) people.push_back(std::move(name));
}

}  // namespace tidegate
