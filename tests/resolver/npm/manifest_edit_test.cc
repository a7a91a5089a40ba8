#include "resolver/npm/manifest_edit.h"

#include "support/catch.h"

namespace tidegate::test {
namespace {

std::string Add(std::string text, std::string_view name = "m") {
  return npm::WithDependency(std::move(text), "dependencies", name, "^1.0.0");
}

TEST_CASE("AddedDependencyIsLaidOutLikeItsNeighboursAndNothingElseMoves") {
  const std::string before =
      "\xEF\xBB\xBF{\r\n\t\"files\": [\"a}\", \"\\\"\"], \"n\": 1.50,\r\n"
      "\t\"dependencies\" : {\r\n\t\t\"b\": \"1\",\r\n";
  const std::string after = "\t\t\"x\": \"1\"\r\n\t}\r\n}";
  CHECK(Add(before + after) == before + "\t\t\"m\": \"^1.0.0\",\r\n" + after);
  CHECK(Add(R"({"dependencies":{"b":"1"}})") == R"({"dependencies":{"b":"1","m":"^1.0.0"}})");
  CHECK(Add(R"({"dependencies": {"m": "0", "z": "1"}})") ==
        R"({"dependencies": {"m": "^1.0.0", "z": "1"}})");
}

TEST_CASE("MissingSectionIsAddedWithTheFilesIndentation") {
  CHECK(Add("{}\n") == "{\n  \"dependencies\": {\n    \"m\": \"^1.0.0\"\n  }\n}\n");
  CHECK(Add("{\n    \"a\": {\"dependencies\": {}}\n}") ==
        "{\n    \"a\": {\"dependencies\": {}},\n    \"dependencies\": {\n        \"m\": "
        "\"^1.0.0\"\n    }\n}");
  CHECK(Add(R"({"dependencies":null})") == R"({"dependencies":{"m":"^1.0.0"}})");
}

TEST_CASE("RemovingADependencyUndoesAddingIt") {
  const std::string text =
      "{\n  \"dependencies\": {\n    \"b\": \"1\",\n    \"x\": \"1\"\n  }\n}\n";
  for (const char* name : {"a", "m", "z"}) {
    CHECK(npm::WithoutDependency(Add(text, name), "dependencies", name) == text);
  }
  CHECK(npm::WithoutDependency(text, "devDependencies", "b") == text);
}

}  // namespace
}  // namespace tidegate::test
