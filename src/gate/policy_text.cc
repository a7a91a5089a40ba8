#include "gate/policy_text.h"

#include "core/embedded.h"
#include "core/text.h"
#include "core/toml.h"

namespace tidegate {
namespace {

Json Merged(JsonView defaults, JsonView given) {
  const JsonView value = given ? given : defaults;
  if (Contains(value.Text(), "//")) return WithoutSecrets(value.Text());
  if (value.IsArray()) {
    Json items = Json::Array();
    for (const JsonView item : value.Items()) items.Push(Merged({}, item));
    return items;
  }
  if (!value.IsObject()) return Json(value);
  Json table = Json::Object();
  for (const auto& [key, member] : defaults.Members()) table.Add(key, Merged(member, given[key]));
  for (const auto& [key, member] : given.Members()) {
    if (!defaults[key]) table.Add(key, Merged({}, member));
  }
  return table;
}

std::string TomlValue(JsonView value) {
  std::vector<std::string> parts;
  for (const JsonView item : value.Items()) parts.push_back(TomlValue(item));
  for (const auto& [key, member] : value.Members()) {
    parts.push_back(fmt::format("{} = {}", key, TomlValue(member)));
  }
  if (value.IsArray()) return "[" + Join(parts, ", ") + "]";
  if (value.IsObject()) return "{ " + Join(parts, ", ") + " }";
  return value.String() ? TomlString(value.Text()) : value.Dump();
}

}  // namespace

Json ToJson(const Policy& policy) {
  const JsonDocument defaults = *ParseToml(EMBEDDED_FILE(default_policy));
  const JsonDocument given = *ParseToml(policy.text);
  Json json = Json::Object();
  for (const auto& [key, table] : defaults.root().Members()) {
    if (key != "rules") json.Add(key, Merged(table, given[key]));
  }
  Json rules = Json::Object();
  for (const auto& [rule, verdict] : policy.rules) rules.Add(NameOf(rule), NameOf(verdict));
  return json.Add("rules", std::move(rules));
}

std::string ToToml(const Policy& policy) {
  const JsonDocument json = *JsonDocument::Parse(ToJson(policy).Compact());
  std::string text = fmt::format("version = {}\n", json["version"].Dump());
  for (const auto& [name, table] : json.root().Members()) {
    if (table.IsObject()) text += fmt::format("\n[{}]\n", name);
    for (const auto& [key, value] : table.Members()) {
      text += fmt::format("{} = {}\n", key, TomlValue(value));
    }
  }
  return text;
}

}  // namespace tidegate
