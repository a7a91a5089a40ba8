#include "core/purl.h"

#include "support/catch.h"
#include "support/outside_data.h"

namespace tidegate::test {
namespace {

Purl FromParts(JsonView parts) {
  Purl purl{parts["type"].Text(), parts["namespace"].Text(), parts["name"].Text(),
            parts["version"].Text()};
  for (const auto& [key, value] : parts["qualifiers"].Members())
    purl.qualifiers[std::string(key)] = value.Text();
  purl.subpath = parts["subpath"].Text();
  return purl;
}

auto PartsOf(const Purl& purl) {
  return std::tuple(purl.type, purl.name_space, purl.name, purl.version, purl.qualifiers,
                    purl.subpath);
}

TEST_CASE("PackageUrlsPassTheSpecificationsVectors") {
  const auto vectors = Vectors(GENERATE("purl-spec", "purl-npm", "purl-pypi", "purl-deb"));
  if (!vectors) return;
  for (const JsonView row : (*vectors)["cases"].Items()) {
    INFO(row.Dump());
    const JsonView input = row["input"];
    const Result<Purl> purl = input.IsObject() ? FromParts(input) : Purl::Parse(input.Text());
    const Result<std::string> text = purl ? purl->ToString() : purl.error();
    REQUIRE(static_cast<bool>(text) != row["expected_failure"].IsTrue());
    if (!text) continue;
    const JsonView expected = row["expected_output"];
    CHECK((expected.IsObject() ? PartsOf(*purl) == PartsOf(FromParts(expected))
                               : *text == expected.Text()));
  }
}

}  // namespace
}  // namespace tidegate::test
