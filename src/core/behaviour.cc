#include "core/behaviour.h"

#include <algorithm>
#include <array>

namespace tidegate {
namespace {

template <typename T>
using BehaviourField = std::pair<std::string_view, T Behaviour::*>;

constexpr auto kBehaviourSets = std::to_array<BehaviourField<std::set<std::string>>>({
    {"connections", &Behaviour::connections},
    {"names", &Behaviour::names},
    {"refused_requests", &Behaviour::refused_requests},
    {"downloads", &Behaviour::downloads},
    {"keys_read", &Behaviour::keys_read},
    {"settings_read", &Behaviour::settings_read},
    {"leaks", &Behaviour::leaks},
    {"changed_elsewhere", &Behaviour::changed_elsewhere},
    {"writes_tried", &Behaviour::writes_tried},
    {"left_running", &Behaviour::left_running},
});

constexpr auto kBehaviourNumbers = std::to_array<BehaviourField<std::int64_t>>({
    {"wall_ms", &Behaviour::wall_ms},
    {"cpu_ms", &Behaviour::cpu_ms},
    {"peak_memory_bytes", &Behaviour::peak_memory_bytes},
    {"peak_processes", &Behaviour::peak_processes},
});

bool IsListOfStrings(JsonView json) {
  return json.IsArray() &&
         std::ranges::all_of(json.Items(), [](JsonView item) { return item.String().has_value(); });
}

}  // namespace

std::optional<Behaviour> Behaviour::FromJson(JsonView json) {
  if (!IsListOfStrings(json["commands"]) || !json["gap"].String()) return std::nullopt;
  Behaviour behaviour{.commands = json["commands"].Strings(), .gap = json["gap"].Text()};
  for (const auto& [name, member] : kBehaviourSets) {
    if (!IsListOfStrings(json[name])) return std::nullopt;
    for (std::string& item : json[name].Strings()) (behaviour.*member).insert(std::move(item));
  }
  for (const auto& [name, member] : kBehaviourNumbers) {
    const std::optional<std::int64_t> number = json[name].Integer();
    if (!number) return std::nullopt;
    behaviour.*member = *number;
  }
  return behaviour;
}

Json Behaviour::ToJson() const {
  Json json = Json::Object({{"commands", commands}});
  for (const auto& [name, member] : kBehaviourSets) {
    json.Add(name, std::vector((this->*member).begin(), (this->*member).end()));
  }
  for (const auto& [name, member] : kBehaviourNumbers) json.Add(name, this->*member);
  json.Add("gap", gap);
  return json;
}

}  // namespace tidegate
