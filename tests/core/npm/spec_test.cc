#include "core/npm/spec.h"

#include <array>

#include "core/npm/traits.h"
#include "core/package_id.h"
#include "support/catch.h"
#include "support/outside_data.h"

namespace tidegate::test {
namespace {

// The vectors also give a normalised address for git, URL and file specs. Those are refused by
// kind and never fetched, so only their kind and name are compared.
TEST_CASE("SpecsAreClassifiedAsInNpmPackageArg") {
  const auto vectors = Vectors("npm-package-arg");
  if (!vectors) return;
  constexpr std::array kTypes = {"version", "range", "tag", "git", "remote", "file", "directory"};
  for (const JsonView row : (*vectors)["cases"].Items()) {
    INFO(row.Dump());
    const npm::NamedSpec named = npm::NamedSpec::Split(row["spec"].Text());
    const Result<npm::Spec> spec = npm::Spec::Parse(named.spec);
    const bool is_valid =
        spec && (named.name.empty() || PackageId::Parse(npm::kEcosystem, named.name));
    // npm takes this for a folder. Calling it an invalid name lets the gate say what was meant.
    const bool is_invalid_scoped_name = row["spec"].Text() == "@f fo o al/ a d s ;f";
    REQUIRE(is_valid != (row["error"].IsTrue() || is_invalid_scoped_name));
    if (!is_valid) continue;

    JsonView expected = row["expected"];
    if (expected["name"]) CHECK(named.name == expected["name"].Text());
    if (expected["rawSpec"]) CHECK(named.spec == expected["rawSpec"].Text());
    CHECK(spec->alias_of == expected["subSpec"]["name"].Text());
    if (expected["subSpec"]) expected = expected["subSpec"];
    if (expected["type"])
      CHECK(kTypes[static_cast<std::size_t>(spec->kind)] == expected["type"].Text());
    if (spec->IsFromRegistry() && expected["fetchSpec"])
      CHECK(spec->selector == expected["fetchSpec"].Text());
  }
}

}  // namespace
}  // namespace tidegate::test
