// The rates in docs/reference/names.md. Run with -s to see the counts.

#include <random>

#include "core/npm/traits.h"
#include "core/pypi/traits.h"
#include "gate/names/bad_names.h"
#include "gate/names/known_names.h"
#include "gate/names/ranked_names.h"
#include "support/catch.h"
#include "support/outside_data.h"

namespace tidegate::test {
namespace {

constexpr std::uint64_t kMaxDataBytes = 10'000'000;

TEST_CASE("NineInTenRealTyposquatsOfPopularNamesAreLookalikes") {
  const auto file = OutsideData("names/typosquats.tsv");
  if (!file) return;
  const KnownNames names;
  int squats = 0;
  int found = 0;
  int found_with_target = 0;
  ForEachRow(Must(ReadFile(*file, kMaxDataBytes)), [&](std::string_view row) {
    const auto columns = Split(row, "\t");
    const auto ecosystem = EcosystemNamed(columns.at(0));
    if (!ecosystem) return;
    const auto target = PackageId::Parse(*ecosystem, columns.at(2));
    if (!target || !names.IsFamiliar(*target)) return;
    const auto lookalike = names.FindLookalike(*ecosystem, columns.at(1));
    ++squats;
    if (lookalike) ++found;
    if (lookalike && lookalike->intended == *target) ++found_with_target;
  });
  CAPTURE(squats, found, found_with_target);
  REQUIRE(squats > 100);
  CHECK(found >= 0.9 * squats);
  CHECK(found_with_target >= 0.9 * found);
}

TEST_CASE("NoKnownSquatOrInventedNameIsEstablishedUnlessItIsPopular") {
  const auto file = OutsideData(GENERATE("names/typosquats.tsv", "names/hallucinated.tsv"));
  if (!file) return;
  const KnownNames names;
  int checked = 0;
  ForEachRow(Must(ReadFile(*file, kMaxDataBytes)), [&](std::string_view row) {
    const auto columns = Split(row, "\t");
    const auto ecosystem = EcosystemNamed(columns.at(0));
    if (!ecosystem) return;
    const auto package = PackageId::Parse(*ecosystem, columns.at(1));
    if (!package) return;
    ++checked;
    INFO(row);
    CHECK(names.IsEstablished(*package) == names.IsFamiliar(*package));
  });
  CHECK(checked > 100);
}

TEST_CASE("EveryNameOfTheLongerListIsFound") {
  const KnownNames names;
  std::vector<std::string_view> missed;
  ForEachRow(npm::kTraits.lore.established(), [&](std::string_view name) {
    const auto package = PackageId::Parse(npm::kEcosystem, name);
    if (package && !names.IsEstablished(*package)) missed.push_back(name);
  });
  CHECK(missed.empty());
}

TEST_CASE("FewLessUsedNamesAreLookalikes") {
  const Ecosystem ecosystem = GENERATE(npm::kEcosystem, pypi::kEcosystem);
  const auto file = OutsideData(fmt::format("names/tail-{}.txt", NameOf(ecosystem)));
  if (!file) return;
  const KnownNames names;
  int total = 0;
  int found = 0;
  ForEachRow(Must(ReadFile(*file, kMaxDataBytes)), [&](std::string_view name) {
    ++total;
    if (names.FindLookalike(ecosystem, name)) ++found;
  });
  CAPTURE(NameOf(ecosystem), total, found);
  REQUIRE(total > 1000);
  CHECK(found <= 0.015 * total);
}

/// `name` with one character replaced, added, dropped or swapped with the next.
std::string WithSlip(std::string name, std::mt19937& random) {
  const std::size_t at = random() % (name.size() - 1);
  const auto letter = static_cast<char>('a' + random() % 26);
  switch (random() % 4) {
    case 0:
      return name.replace(at, 1, 1, letter);
    case 1:
      return name.insert(at, 1, letter);
    case 2:
      return name.erase(at, 1);
    default:
      std::swap(name[at], name[at + 1]);
      return name;
  }
}

TEST_CASE("GeneratedSlipsInPopularNamesAreLookalikes") {
  const Ecosystem ecosystem = GENERATE(npm::kEcosystem, pypi::kEcosystem);
  const KnownNames names;
  std::mt19937 random(1);
  int slips = 0;
  int found = 0;
  const auto list = ecosystem.traits().lore.popular();
  ForEachRow(list, [&](std::string_view name) {
    if (name.starts_with('@') || name.size() < 3) return;
    const auto typo = PackageId::Parse(ecosystem, WithSlip(std::string(name), random));
    if (!typo || names.IsFamiliar(*typo)) return;
    ++slips;
    if (names.FindLookalike(ecosystem, typo->name())) ++found;
  });
  CAPTURE(NameOf(ecosystem), slips, found);
  REQUIRE(slips > 5000);
  CHECK(found >= 0.8 * slips);
}

TEST_CASE("NoNameOfARealApplicationIsALookalikeOrListed") {
  const auto file = OutsideData("workloads/web-app/package-lock.json");
  if (!file) return;
  const std::string lockfile = Must(ReadFile(*file, kMaxDataBytes));
  const KnownNames names;
  int total = 0;
  for (const std::string_view text : Split(lockfile, "\"")) {
    if (!text.starts_with("node_modules/")) continue;
    const std::string_view name = Split(text, "node_modules/").back();
    INFO(name);
    CHECK_FALSE(names.FindLookalike(npm::kEcosystem, name));
    CHECK_FALSE(FindBuiltInBadName(Must(PackageId::Parse(npm::kEcosystem, name))));
    ++total;
  }
  CHECK(total > 800);
}

}  // namespace
}  // namespace tidegate::test
