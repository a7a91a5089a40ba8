#include "core/pypi/requirement.h"

#include "core/pypi/traits.h"
#include "core/text.h"
#include "support/catch.h"
#include "support/outside_data.h"

namespace tidegate::test {
namespace {

using pypi::Requirement;

TEST_CASE("RequirementIsTakenApart") {
  const Requirement pinned = Must(Requirement::Parse("Flask_Login [b, A_a] (==2) ; os_name=='a'"));
  CHECK(pinned.package.name() == "flask-login");
  CHECK(Join(pinned.extras, ",") == "a-a,b");
  CHECK(pinned.specifier.ExactVersion() == "2");
  CHECK(pinned.marker.ToString() == "os_name == \"a\"");
  CHECK(Must(Requirement::Parse("a @ https://files.example/a;b ; extra == 'm'")).url ==
        "https://files.example/a;b");
}

TEST_CASE("RequirementIsWrittenInNormalFormWithoutSecrets") {
  CHECK(Must(Requirement::ParsePublished("A_b [Y,x] (>=1.19.* <2-RC1);os.name=='a'")).ToString() ==
        R"(a-b[x,y]>=1.19,<2rc1 ; os_name == "a")");
  CHECK(Must(Requirement::Parse("a@git+https://me:s@cret@git.example/a@v1?token=t#egg=a"))
            .ToString() == "a @ git+https://git.example/a@v1#egg=a");
}

TEST_CASE("InvalidNameIsStillSplitFromItsRequirement") {
  const pypi::NamedParts parts = Requirement::Split(" réquests >=2");
  CHECK(parts.name == "réquests");
  CHECK(parts.rest == ">=2");
}

TEST_CASE("MalformedRequirementIsRefusedWithoutQuotingAPassword") {
  for (const char* text :
       {"", "a[b", "a=1", "a;", "a @", "a\n>=1", "https://me:secret@files.example/a",
        "a https://me:secret@files.example/a"}) {
    INFO(text);
    const Error error = MustFail(Requirement::Parse(text));
    CHECK(error.code() == Code::kBadInput);
    CHECK_FALSE(Contains(error.message(), "secret"));
  }
}

TEST_CASE("RequirementsAgreeWithPackaging") {
  const auto names = Vectors("pep503-names");
  const auto requirements = Vectors("pep508-requirements");
  if (!names || !requirements) return;
  for (const JsonView row : (*names)["cases"].Items()) {
    CHECK(Must(Requirement::Parse(row["input"].Text())).package.name() == row["expected"].Text());
  }
  for (const JsonView row : (*requirements)["cases"].Items()) {
    INFO(row.Dump());
    const std::string input = row["input"].Text();
    const Result<Requirement> parsed = Requirement::Parse(input);
    if (!row["valid"].IsTrue()) {
      // A line's ending is forgiven.
      CHECK((!parsed || Trim(input) != input));
      continue;
    }
    REQUIRE(parsed);
    CHECK(parsed->package.name() == pypi::NormalizeName(row["expected"]["name"].Text()));
    CHECK(parsed->extras.size() == row["expected"]["extras"].Items().size());
    CHECK(parsed->url == row["expected"]["url"].Text());
    CHECK(parsed->marker.ToString() == row["expected"]["marker"].Text());
  }
}

}  // namespace
}  // namespace tidegate::test
