#include "gate/names/known_names.h"

#include "core/debian/traits.h"
#include "core/npm/traits.h"
#include "core/pypi/traits.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

constexpr Ecosystem kNpm = npm::kEcosystem;
constexpr Ecosystem kPypi = pypi::kEcosystem;

/// "npm:express: one letter is doubled", or nothing.
std::string Judge(const KnownNames& names, Ecosystem ecosystem, std::string_view name) {
  const auto found = names.FindLookalike(ecosystem, name);
  return found ? found->intended.ToString() + ": " + found->reason : "";
}

std::string Npm(std::string_view name) {
  return Judge(KnownNames(), kNpm, name);
}

std::string Pypi(std::string_view name) {
  return Judge(KnownNames(), kPypi, name);
}

PackageId Id(Ecosystem ecosystem, std::string_view name) {
  return Must(PackageId::Parse(ecosystem, name));
}

TEST_CASE("PopularNamesAreFamiliarInTheirOwnEcosystemAlone") {
  const KnownNames names;
  CHECK(names.IsFamiliar(Id(kNpm, "express")));
  CHECK(names.IsFamiliar(Id(kNpm, "JSONStream")));
  CHECK(names.IsFamiliar(Id(kPypi, "Typing_Extensions")));
  CHECK_FALSE(names.IsFamiliar(Id(kNpm, "Express")));
  CHECK_FALSE(names.IsFamiliar(Id(kNpm, "boto3")));
  CHECK_FALSE(names.IsFamiliar(Id(debian::kEcosystem, "requests")));
  CHECK(Judge(names, debian::kEcosystem, "requestss").empty());
}

TEST_CASE("LookalikeNamesTheSlip") {
  CHECK(Npm("expresss") == "npm:express: one letter is doubled");
  CHECK(Npm("exrpess") == "npm:express: two letters are swapped");
  CHECK(Npm("typescrpt") == "npm:typescript: one character is missing");
  CHECK(Npm("cornmander") == "npm:commander: a character is replaced by one that looks like it");
  CHECK(Npm("tyepscrpit") == "npm:typescript: two letters are swapped, and that happens twice");
  CHECK(Pypi("cryptografy") == "pypi:cryptography: a sound is spelled another way");
  CHECK(Pypi("numpu") == "pypi:numpy: a character is replaced by its neighbour on the keyboard");
}

TEST_CASE("LookalikeSeesThroughRewording") {
  CHECK(Npm("react_dom") == "npm:react-dom: only the punctuation differs");
  CHECK(Npm("Express") == "npm:express: only the letter case differs");
  CHECK(Npm("parser-body") == "npm:body-parser: the words are in another order");
  CHECK(Npm("webpack.js") == "npm:webpack: \"js\" is added");
  CHECK(Pypi("python-numpy") == "pypi:numpy: a word for the language is added");
  CHECK(Pypi("pandas-official") == "pypi:pandas: a stock prefix or suffix is added");
  CHECK(Pypi("typing-extension") == "pypi:typing-extensions: singular and plural are confused");
  CHECK(Pypi("colorama-wallet") == "pypi:colorama: a word is added");
}

TEST_CASE("LookalikeSeesDroppedAndImitatedScopes") {
  CHECK(Npm("types-node") == "npm:@types/node: the scope is written as part of the name");
  CHECK(Npm("client-sts") == "npm:@aws-sdk/client-sts: the scope is left out");
  CHECK_CONTAINS(Npm("@bable/core"), "npm:@babel/core: the scope is another owner's");
  CHECK_CONTAINS(Npm("@aws-sdk-js/client-s3"), "npm:@aws-sdk/client-s3: ");
  CHECK_CONTAINS(Npm("@Babel/core"), "npm:@babel/core: ");
}

TEST_CASE("LookalikeSeesNameOfTheOtherEcosystem") {
  CHECK(Npm("boto3") == "pypi:boto3: that package is on PyPI, not on npm");
  CHECK(Pypi("ansi_styles") == "npm:ansi-styles: that package is on npm, not on PyPI");
}

TEST_CASE("LookalikeReadsHomoglyphsAndInvisibleCharacters") {
  CHECK(Npm("\u0435xpr\u0435ss") == "npm:express: it has characters from outside ASCII");
  CHECK(Npm("lo\u200Bdash") == "npm:lodash: it has characters from outside ASCII");
  CHECK_CONTAINS(Npm("@babel/c\u043Ere"), "npm:@babel/core: ");
  CHECK_CONTAINS(Pypi("\uFF52equests"), "pypi:requests: ");
  for (const char* name : {"r\u00E9qu\u1EBFsts", "re\u0301que\uFB06s", "\U0001D42Bequ\u0451sts"})
    CHECK(Pypi(name) == "pypi:requests: it has characters from outside ASCII");
  CHECK_CONTAINS(Pypi("requ\xFFsts"), "pypi:requests: ");
}

TEST_CASE("PackageUnderPopularScopeIsNoLookalike") {
  CHECK(Npm("@babel/coer").empty());
}

TEST_CASE("TextThatIsNoNameIsNoLookalike") {
  const KnownNames names;
  for (const std::string& text : {std::string(), std::string("@"), std::string("@/"),
                                  std::string("---"), std::string("\u200B"), std::string(9, '\0'),
                                  std::string(800, 'a'), std::string(100'000, 'a')}) {
    CHECK(Judge(names, kNpm, text).empty());
    CHECK(Judge(names, kPypi, text).empty());
  }
}

TEST_CASE("FeedsAndAllowlistsAddFamiliarNamesAndTargets") {
  const KnownNames names(
      {.popular = {{kNpm, {"expresss", "quillfeather"}}, {kPypi, {"Harbour_Light"}}},
       .allowlisted = {Id(kNpm, "@wexcombe/billing")}});
  CHECK(names.IsFamiliar(Id(kPypi, "harbour-light")));
  CHECK(names.IsFamiliar(Id(kNpm, "@wexcombe/billing")));
  CHECK(names.IsFamiliar(Id(kNpm, "express")));
  CHECK(Judge(names, kNpm, "expresss").empty());
  CHECK(Judge(names, kNpm, "@wexcombe/biling").empty());
  CHECK_CONTAINS(Judge(names, kNpm, "quilfeather"), "npm:quillfeather: ");
  CHECK_CONTAINS(Judge(names, kNpm, "@wexcornbe/billing"), "npm:@wexcombe/billing: ");
  CHECK_CONTAINS(Judge(names, kPypi, "harbor-light"), "pypi:harbour-light: ");
}

TEST_CASE("LookalikePrefersTheCheaperSlipThenTheMorePopularName") {
  const KnownNames names(
      {.popular = {{kNpm, {"wexcombe-tarn", "wexcombe-barn", "wexcombe-zaarn"}}}});
  CHECK_CONTAINS(Judge(names, kNpm, "wexcombe-zarn"), "npm:wexcombe-zaarn: ");
  CHECK_CONTAINS(Judge(names, kNpm, "wexcombe-qarn"), "npm:wexcombe-tarn: ");
}

}  // namespace
}  // namespace tidegate::test
