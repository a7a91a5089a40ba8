#include "core/yaml.h"

#include "support/catch.h"

namespace tidegate::test {
namespace {

TEST_CASE("YamlKeepsNumbersAsWrittenAndReadsTheLastDocument") {
  CHECK(Must(ParseYaml("old: 1\n---\na: &x [1.10, true, 'true', ~]\nb: *x\n")).root().Dump() ==
        R"({"a":["1.10",true,"true",null],"b":["1.10",true,"true",null]})");
}

TEST_CASE("YamlSyntaxErrorNamesItsLine") {
  CHECK_CONTAINS(MustFail(ParseYaml("a: 1\nb: c: d\n")).message(), "line 2");
}

TEST_CASE("YamlThatWouldGrowWithoutBoundIsRefused") {
  std::string doubling = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 40; ++i) doubling += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  CHECK_CONTAINS(MustFail(ParseYaml(doubling)).message(), "aliases stand for more than");
  CHECK_CONTAINS(MustFail(ParseYaml("a: &a [*a]")).message(), "an alias contains itself");
  CHECK_CONTAINS(MustFail(ParseYaml(std::string(100, '[') + std::string(100, ']'))).message(),
                 "deeper than 64");
}

}  // namespace
}  // namespace tidegate::test
