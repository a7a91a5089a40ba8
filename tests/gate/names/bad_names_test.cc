#include "gate/names/bad_names.h"

#include <set>

#include "core/npm/traits.h"
#include "core/pypi/traits.h"
#include "gate/names/ranked_names.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

std::optional<ListedName> Find(Ecosystem ecosystem, std::string_view name) {
  return FindBuiltInBadName(Must(PackageId::Parse(ecosystem, name)));
}

TEST_CASE("KnownTyposquatIsListedInAnyLetterCase") {
  const auto listed = Find(npm::kEcosystem, "CrossEnv");
  REQUIRE(listed);
  CHECK(listed->kind == ListedName::Kind::kTypo);
  CHECK(listed->suggestion == "cross-env");
  CHECK(Find(pypi::kEcosystem, "jeilyfish").value().suggestion == "jellyfish");
  CHECK_FALSE(Find(pypi::kEcosystem, "crossenv"));
}

TEST_CASE("InventedNamesAndPythonModulesAreListedAsHallucinated") {
  CHECK(Find(npm::kEcosystem, "unused-imports").value().kind == ListedName::Kind::kHallucinated);
  CHECK(Find(pypi::kEcosystem, "sklearn").value().suggestion == "scikit-learn");
  CHECK(Find(pypi::kEcosystem, "pil").value().suggestion == "pillow");
  CHECK(Find(pypi::kEcosystem, "pkg_resources").value().suggestion == "setuptools");
  CHECK(Find(pypi::kEcosystem, "json").value().reason ==
        "json is in Python's standard library, and needs no package");
}

TEST_CASE("OnlyThreePopularNamesAreListed") {
  std::set<std::string> listed;
  const auto collect = [&](Ecosystem ecosystem, std::string_view names) {
    ForEachRow(names, [&](std::string_view name) {
      if (Find(ecosystem, name)) listed.emplace(name);
    });
  };
  collect(npm::kEcosystem, npm::kTraits.lore.popular());
  collect(pypi::kEcosystem, pypi::kTraits.lore.popular());
  CHECK(listed == std::set<std::string>{"pytorch", "rest-framework-simplejwt", "sklearn"});
}

TEST_CASE("EveryIncidentHasAReasonAndAnUnlistedSuggestion") {
  for (const std::string_view list : {KnownTypoList(), HallucinatedList()}) {
    ForEachRow(list, [](std::string_view row) {
      INFO(row);
      const auto [ecosystem_name, name] = Cut(Cut(row, "\t").first, ":");
      const Ecosystem ecosystem = EcosystemNamed(ecosystem_name).value();
      const ListedName listed = Find(ecosystem, name).value();
      CHECK_FALSE(listed.reason.empty());
      if (!listed.suggestion.empty()) CHECK_FALSE(Find(ecosystem, listed.suggestion));
    });
  }
}

TEST_CASE("BuiltInListWithBomCrlfAndCommentsReadsAsACleanOne") {
  std::vector<std::string_view> rows;
  ForEachRow("\xEF\xBB\xBF# note\r\none\r\n\r\n  two",
             [&](std::string_view row) { rows.push_back(row); });
  CHECK(rows == std::vector<std::string_view>{"one", "two"});
}

}  // namespace
}  // namespace tidegate::test
