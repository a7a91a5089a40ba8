#include "verifier/code/code_facts.h"

#include <algorithm>
#include <utility>

namespace tidegate {

Json CodeFacts::ToJson() const {
  Json rows = Json::Array();
  for (const CodeDeed& deed : deeds) {
    Json row = Json::Array(
        {static_cast<int>(deed.kind), deed.subject, deed.marks, deed.count, deed.beside});
    for (const CodePlace& place : deed.places) {
      row.Push(Json::Array({place.path, place.line, place.text}));
    }
    rows.Push(std::move(row));
  }
  return Json::Object({{"reader", kReaderVersion}, {"deeds", rows}, {"addresses", addresses}});
}

Result<CodeFacts> CodeFacts::FromJson(JsonView json) {
  const Error foreign(Code::kBadInput, "these facts about code are not from this reader");
  if (json["reader"].Integer() != kReaderVersion || !json["deeds"].IsArray()) return foreign;
  const auto number = [](JsonView value) {
    return static_cast<std::uint32_t>(value.Integer().value_or(0));
  };
  CodeFacts facts = {.addresses = json["addresses"].Strings()};
  std::ranges::sort(facts.addresses);
  for (const JsonView item : json["deeds"].Items()) {
    const std::vector<JsonView> row = item.Items();
    if (row.size() < 5 || number(row[0]) >= CodeDeed::kKindCount) return foreign;
    CodeDeed deed = {.kind = static_cast<CodeDeed::Kind>(number(row[0])),
                     .subject = row[1].Text(),
                     .marks = static_cast<std::uint8_t>(number(row[2])),
                     .count = number(row[3]),
                     .beside = static_cast<std::uint64_t>(row[4].Integer().value_or(0))};
    for (std::size_t i = 5; i < row.size(); ++i) {
      const std::vector<JsonView> place = row[i].Items();
      if (place.size() != 3) return foreign;
      deed.places.push_back({place[0].Text(), number(place[1]), place[2].Text()});
    }
    facts.deeds.push_back(std::move(deed));
  }
  return facts;
}

bool CodeFacts::IsWorthComparing() const {
  // No release has less than an empty one, so none gives more concerns.
  const CodeFacts nothing;
  return !CompareCode(*this, &nothing, "").empty();
}

}  // namespace tidegate
