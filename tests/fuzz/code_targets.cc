#include <map>
#include <string>

#include "fuzz/targets.h"
#include "verifier/code/code_facts.h"

namespace tidegate::test {

bool FuzzCode(std::string_view input) {
  const Content text{std::string(input)};
  const Result<CodeFacts> facts = ReadCode({{"a.js", text}, {"a.py", text}});
  Expect(static_cast<bool>(facts), "any bytes can be read as code");
  const auto document = JsonDocument::Parse(facts->ToJson().Compact());
  Expect(static_cast<bool>(document), "facts about code are stored as JSON");
  const auto stored = CodeFacts::FromJson(document->root());
  Expect(stored && *stored == *facts, "stored facts are the same facts");
  Expect(CompareCode(*facts, &*facts, "1").empty(), "a release gains nothing over itself");
  Expect(facts->IsWorthComparing() || CompareCode(*facts, nullptr, "").empty(),
         "facts that are not worth comparing raise no concern");
  return !facts->deeds.empty();
}

}  // namespace tidegate::test
