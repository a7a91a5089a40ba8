#include "core/code_concern.h"

#include <algorithm>
#include <array>

namespace tidegate {
namespace {

constexpr auto kWeightNames = std::to_array<std::string_view>({"notable", "suspicious", "secrets"});

}  // namespace

Json ToJson(const std::vector<CodeConcern>& concerns) {
  Json json = Json::Array();
  for (const CodeConcern& concern : concerns) {
    Json places = Json::Array();
    for (const auto& [path, line, text] : concern.places)
      places.Push(Json::Object({{"path", path}, {"line", line}, {"text", text}}));
    json.Push(Json::Object({{"weight", kWeightNames[static_cast<std::size_t>(concern.weight)]},
                            {"deed", concern.deed},
                            {"doubtful", concern.is_doubtful},
                            {"places", std::move(places)}}));
  }
  return json;
}

std::vector<CodeConcern> ConcernsFromJson(JsonView json) {
  std::vector<CodeConcern> concerns;
  for (const JsonView each : json.Items()) {
    const auto* const name = std::ranges::find(kWeightNames, each["weight"].Text());
    CodeConcern& concern = concerns.emplace_back(CodeConcern{
        name == kWeightNames.end() ? CodeConcern::Weight::kSuspicious
                                   : static_cast<CodeConcern::Weight>(name - kWeightNames.begin()),
        each["deed"].Text()});
    concern.is_doubtful = each["doubtful"].IsTrue();
    for (const JsonView place : each["places"].Items()) {
      concern.places.push_back({place["path"].Text(),
                                static_cast<std::uint32_t>(place["line"].Integer().value_or(0)),
                                place["text"].Text()});
    }
  }
  return concerns;
}

}  // namespace tidegate
