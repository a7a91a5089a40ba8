#include "core/pypi/version.h"

#include "support/catch.h"
#include "support/outside_data.h"

namespace tidegate::test {
namespace {

using pypi::Version;

TEST_CASE("PythonVersionsAreOrderedAndNormalised") {
  std::optional<Version> previous;
  for (const char* text : {"1.0.dev1", "1.0a1.dev1", "1.0a1", "1.0rc1", "1.0", "1.0+abc", "1.0+9",
                           "1.0+100000000000000000000000", "1.0.post1", "1.0.1", "1!0"}) {
    INFO(text);
    const std::optional<Version> version = Version::Parse(text);
    CHECK(version.value().ToString() == text);
    CHECK(previous < version);
    previous = version;
  }
  CHECK(Version::Parse(" V1.0-RC.1 ").value() == Version::Parse("1.0.0c1"));
  for (const char* text :
       {"", "1!", "1.0-", "1.0+", "99999999999999999999", "1a99999999999999999999"}) {
    CHECK_FALSE(Version::Parse(text));
  }
}

TEST_CASE("PythonVersionsAgreeWithPackaging") {
  const auto invalid = Vectors("pep440-invalid");
  const auto spellings = Vectors("pep440-normalisation");
  const auto ordering = Vectors("pep440-ordering");
  if (!invalid || !spellings || !ordering) return;
  for (const JsonView row : (*invalid)["cases"].Items()) {
    INFO(row.Dump());
    CHECK_FALSE(Version::Parse(row["input"].Text()));
  }
  for (const JsonView row : (*spellings)["cases"].Items()) {
    CHECK(Version::Parse(row["input"].Text()).value().ToString() == row["expected"].Text());
  }
  for (const JsonView left : (*ordering)["cases"].Items()) {
    for (const JsonView right : (*ordering)["cases"].Items()) {
      INFO(left.Dump() << right.Dump());
      const auto order = Version::Parse(left["version"].Text()).value() <=>
                         Version::Parse(right["version"].Text()).value();
      CHECK((order == (left["rank"].Integer() <=> right["rank"].Integer())));
    }
  }
}

}  // namespace
}  // namespace tidegate::test
