#include "trustgraph/sarif.h"

#include "core/debian/traits.h"
#include "core/npm/traits.h"
#include "core/pypi/traits.h"
#include "trustgraph/sketch.h"

namespace tidegate::test {
namespace {

/// The line of `text` at which a finding about the package is placed.
std::string PlacedAt(const Subject& subject, std::string_view text,
                     std::vector<std::string> via = {}) {
  Report report;
  report.Add(subject, {{Rule::kMalware, Verdict::kDeny}}).via = std::move(via);
  const auto places =
      trust::FindNamingLines(report, {{"file", std::string(text), subject.ecosystem}});
  return std::string(Trim(Split(text, "\n").at(places.at(subject).line - 1)));
}

TEST_CASE("SarifFindsAPackagesOwnEntryInEachNpmFormat") {
  const Subject wanted(npm::kEcosystem, "@s/b", "2.0.0");
  CHECK(PlacedAt(wanted, R"({"packages": {
    "node_modules/a": {
      "dependencies": {
        "@s/b": "2.0.0"
      }
    },
    "node_modules/@s/b": {
      "version": "1.0.0"
    },
    "node_modules/a/node_modules/@s/b": {
      "version": "2.0.0"
    }}})") == R"("node_modules/a/node_modules/@s/b": {)");
  CHECK(PlacedAt(wanted, "packages:\r\n  '@s/b@1.0.0':\r\n    x: y\r\n  '@s/b@2.0.0':\r\n") ==
        "'@s/b@2.0.0':");
  CHECK(
      PlacedAt(wanted, "\"@s/b@^1\":\n  version \"1.0.0\"\n\n\"@s/b@^2\":\n  version \"2.0.0\"") ==
      "\"@s/b@^2\":");
  CHECK(PlacedAt(wanted, "{\n\"@s/b\": \"^2\",\n\"@s/b\": [\"@s/b@2.0.0\", \"\", {}]\n}") ==
        R"("@s/b": ["@s/b@2.0.0", "", {}])");
  CHECK(PlacedAt(wanted, "{\n\"@s/bb\": \"1\",\n\"top\": \"1\"\n}", {"top@1.0.0"}) ==
        R"("top": "1")");
}

TEST_CASE("SarifFindsAPythonPackageInAnySpelling") {
  const Subject wanted(pypi::kEcosystem, "my-pkg", "2.0");
  CHECK(PlacedAt(wanted, "a==1\n  # via my-pkg\nMy_Pkg[x]==2.0 \\\n") == "My_Pkg[x]==2.0 \\");
  CHECK(PlacedAt(wanted,
                 "deps = [\n{ name = \"my-pkg\" },\n]\nname = \"my.pkg\"\nversion = \"2.0\"") ==
        "name = \"my.pkg\"");
  CHECK(PlacedAt(wanted, "[project]\ndependencies = [\"a\", \"my-pkg>=1\"]") ==
        R"(dependencies = ["a", "my-pkg>=1"])");
}

TEST_CASE("SarifMessagesHoldNoLinkOrPlaceholder") {
  Report report;
  report.Add({npm::kEcosystem, "a", "1"},
             {{Rule::kDeprecated, Verdict::kWarn, R"(\[see](https://x.example) {0})"}});
  const JsonDocument log = Reread(trust::SarifOf(report, {}));
  CHECK(log["runs"].Items().at(0)["results"].Items().at(0)["message"]["text"].Text() ==
        R"(npm:a@1: \\\[see\](https://x.example) {{0}}.)");
}

}  // namespace
}  // namespace tidegate::test
