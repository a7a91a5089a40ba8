#include "core/pypi/specifier.h"

#include "support/catch.h"
#include "support/outside_data.h"

namespace tidegate::test {
namespace {

using pypi::SpecifierSet;
using pypi::Version;

SpecifierSet Set(std::string_view text) {
  return SpecifierSet::Parse(text).value();
}

TEST_CASE("SpecifierKnowsWhetherItPins") {
  CHECK(Set("== 1.0-RC1").ExactVersion() == "1.0rc1");
  CHECK(Set("===odd").ExactVersion() == "odd");
  for (const char* text : {"", "==1.*", ">=1", "==1,==1"}) CHECK_FALSE(Set(text).ExactVersion());
  CHECK(Set("").Includes(*Version::Parse("1a1")));
  CHECK(Set(">=3.6,").Includes(*Version::Parse("3.11")));
}

TEST_CASE("SpecifierMistakesInPublishedMetadataAreRepaired") {
  for (const auto& [published, meant] : std::initializer_list<std::pair<const char*, const char*>>{
           {">=3.6,", ">=3.6"},
           {">=1.19.*", ">=1.19"},
           {">=2.7 != 3.0*", ">=2.7,!=3.0.*"},
           {">=1!2.0<1!3", ">=1!2.0,<1!3"},
           {">= '3.6'", ">=3.6"},
           {"!=~5.0", "!=5.0.*"},
           {">dev", ">0.dev0"},
           {">=9.0.0a1.0", ">=9.0.0a1"}}) {
    CHECK(SpecifierSet::ParsePublished(published).value().ToString() == meant);
  }
  for (const char* text : {"3.6", ">=", ">=3 6", "=>3", ">=x.*", "*"}) {
    INFO(text);
    CHECK_FALSE(SpecifierSet::ParsePublished(text));
  }
}

TEST_CASE("SpecifierOfADependencysPythonCountsOnlyLowerBounds") {
  const Version python = *Version::Parse("3.13.5");
  for (const char* text : {"", ">=3.8,<3.12", "~=3.9.1", "==3.11.*", "==3.13.*", ">3.13"}) {
    CHECK(AdmitsPython(Set(text), python));
  }
  for (const char* text : {">=3.14", ">3.13.5", "~=3.13.6", "==3.14.*"}) {
    CHECK_FALSE(AdmitsPython(Set(text), python));
  }
}

TEST_CASE("SpecifiersAgreeWithPackaging") {
  const auto syntax = Vectors("pep440-specifier-syntax");
  const auto contains = Vectors("pep440-specifier-contains");
  if (!syntax || !contains) return;
  for (const JsonView row : (*syntax)["cases"].Items()) {
    INFO(row.Dump());
    CHECK(SpecifierSet::Parse(row["specifier"].Text()).has_value() == row["valid"].IsTrue());
  }
  for (const JsonView row : (*contains)["cases"].Items()) {
    if (row["version_is_invalid"].IsTrue()) continue;
    INFO(row.Dump());
    const Version version = Version::Parse(row["version"].Text()).value();
    const bool is_eligible = row["prereleases"].Bool().value_or(true) || !version.IsPrerelease();
    CHECK((is_eligible && Set(row["specifier"].Text()).Includes(version)) ==
          row["expected"].IsTrue());
  }
}

}  // namespace
}  // namespace tidegate::test
