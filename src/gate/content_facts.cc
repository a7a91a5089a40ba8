#include "gate/content_facts.h"

#include <algorithm>
#include <array>

namespace tidegate {
namespace {

constexpr auto kNativeNames =
    std::to_array<std::string_view>({"not-comparable", "absent", "present", "unknown"});

Json ScriptJson(const ScriptFacts& run) {
  Json json = Json::Object({{"carried", run.carried},
                            {"integrity", run.integrity},
                            {"behaviour", run.behaviour.ToJson()},
                            {"output", run.output},
                            {"dropped_links", run.dropped_links},
                            {"dependencies", run.dependencies},
                            {"granted_paths", run.granted_paths},
                            {"served_urls", run.served_urls},
                            {"own_base", run.is_on_own_base},
                            {"varying_paths", run.varying_paths},
                            {"dropped_places", run.dropped_places},
                            {"failed", run.has_failed},
                            {"compiled_instead", run.is_compiled_instead},
                            {"source_build", run.is_source_build}});
  if (!run.is_load) return json;
  return json.Add("load", true)
      .Add("hang", run.hang)
      .Add("timeout_seconds", run.timeout_seconds)
      .Add("suspects", run.suspects)
      .Add("was_lacking", run.was_lacking);
}

Result<ScriptFacts> ScriptFromJson(JsonView json) {
  std::optional<Behaviour> behaviour = Behaviour::FromJson(json["behaviour"]);
  if (!behaviour) return Error(Code::kBadInput, "the record of what a script did is malformed");
  return ScriptFacts{json["carried"].Text(),
                     json["integrity"].Text(),
                     *std::move(behaviour),
                     json["output"].Text(),
                     json["dropped_links"].Strings(),
                     json["dependencies"].Strings(),
                     json["granted_paths"].Strings(),
                     json["served_urls"].Strings(),
                     json["own_base"].IsTrue(),
                     json["varying_paths"].Strings(),
                     json["dropped_places"].Strings(),
                     json["failed"].IsTrue(),
                     json["compiled_instead"].IsTrue(),
                     json["source_build"].IsTrue(),
                     json["load"].IsTrue(),
                     json["hang"].Text(),
                     json["timeout_seconds"].Integer().value_or(0),
                     json["suspects"].Strings(),
                     json["was_lacking"].IsTrue()};
}

}  // namespace

std::optional<Json> ContentFacts::ToJson() const {
  const ArchiveFacts judged{.executables = holds.executables,
                            .commands = holds.commands,
                            .dropped = holds.dropped,
                            .carried = holds.carried,
                            .startup_code = holds.startup_code};
  if (judged == ArchiveFacts() && hazard.empty() && misstatements.empty() &&
      misstated_needs.empty() && !script && source_differences.empty() && concerns.empty() &&
      compared_by == 0)
    return std::nullopt;
  Json json = Json::Object({{"archive", archive}, {"how", how}, {"holds", judged.ToJson()}});
  if (!hazard.empty()) json.Add("hazard", hazard);
  if (!misstatements.empty()) json.Add("misstatements", misstatements);
  if (!misstated_needs.empty()) json.Add("misstated_needs", misstated_needs);
  if (!earlier.empty()) {
    Json list = Json::Array();
    for (const EarlierArchive& each : earlier) {
      list.Push(Json::Object({{"version", each.version},
                              {"compatible", each.is_compatible},
                              {"native", kNativeNames[static_cast<std::size_t>(each.native)]},
                              {"problem", each.problem}}));
    }
    json.Add("earlier", std::move(list));
  }
  if (script) json.Add("script", ScriptJson(*script));
  if (!source_differences.empty())
    json.Add("source_ref", source_ref).Add("source_differences", source_differences);
  if (!concerns.empty()) json.Add("concerns", tidegate::ToJson(concerns));
  if (compared_by != 0) json.Add("compared_by", compared_by);
  return json;
}

Result<ContentFacts> ContentFacts::FromJson(JsonView json) {
  ContentFacts facts{.archive = json["archive"].Text(),
                     .how = json["how"].Text(),
                     .holds = TRY(ArchiveFacts::FromJson(json["holds"])),
                     .hazard = json["hazard"].Text(),
                     .misstatements = json["misstatements"].Strings(),
                     .misstated_needs = json["misstated_needs"].Strings(),
                     .source_ref = json["source_ref"].Text(),
                     .source_differences = json["source_differences"].Strings(),
                     .concerns = ConcernsFromJson(json["concerns"]),
                     .compared_by = json["compared_by"].Integer().value_or(0)};
  for (const JsonView each : json["earlier"].Items()) {
    const auto* const name = std::ranges::find(kNativeNames, each["native"].Text());
    facts.earlier.push_back({each["version"].Text(), each["compatible"].IsTrue(),
                             name == kNativeNames.end()
                                 ? EarlierArchive::Native::kUnknown
                                 : static_cast<EarlierArchive::Native>(name - kNativeNames.begin()),
                             each["problem"].Text()});
  }
  if (const JsonView run = json["script"]) facts.script = TRY(ScriptFromJson(run));
  return facts;
}

std::optional<Release> ReleaseBeside(const Release& sibling, std::string_view text) {
  const std::size_t at = text.find('@', 1);
  const Result<PackageId> package =
      PackageId::Parse(sibling.package.ecosystem(), text.substr(0, at));
  if (!package || at == std::string_view::npos) return std::nullopt;
  return Release{*package, std::string(text.substr(at + 1))};
}

}  // namespace tidegate
