#include "core/pypi/wheel_tags.h"

#include "core/pypi/traits.h"
#include "core/text.h"
#include "support/catch.h"
#include "support/outside_data.h"

namespace tidegate::test {
namespace {

TEST_CASE("WheelsAreRankedByTagThenByBuildNumber") {
  const pypi::WheelTags tags({.python_version = "3.13.5", .glibc_version = "2.36"});
  std::optional<pypi::WheelTags::Rank> better;
  for (const char* tag :
       {"cp313-cp313-linux_x86_64", "cp313-cp313-manylinux_2_36_x86_64",
        "cp313-cp313-manylinux1_x86_64.manylinux_2_28_x86_64", "cp313-cp313-manylinux2014_x86_64",
        "cp313-cp313-manylinux2010_x86_64", "cp313-cp313-manylinux1_x86_64",
        "cp313-abi3-manylinux_2_36_x86_64", "cp313-none-manylinux_2_36_x86_64",
        "cp312-abi3-manylinux1_x86_64", "cp39-abi3-manylinux_2_36_x86_64",
        "py3-none-manylinux1_x86_64", "cp313-none-any", "py313-none-any", "10-py3-none-any",
        "9b-py3-none-any", "9-py3-none-any", "py2.py3-none-any", "py38-none-any"}) {
    INFO(tag);
    const auto rank = tags.RankOf(fmt::format("a-1-{}.whl", tag));
    REQUIRE(rank);
    CHECK((better < rank));
    better = rank;
  }
  for (const char* tag :
       {"cp313-cp313-manylinux_2_37_x86_64", "cp313-cp313t-manylinux1_x86_64", "py2-none-any",
        "cp312-cp312-manylinux1_x86_64", "cp314-abi3-manylinux1_x86_64", "cp313-abi3-any",
        "cp313-cp313-musllinux_1_2_x86_64", "cp313-cp313-manylinux2014_aarch64",
        "py314-none-any"}) {
    INFO(tag);
    CHECK_FALSE(tags.RankOf(fmt::format("a-1-{}.whl", tag)));
  }
}

TEST_CASE("WheelNamesAreReadAsPackagingDoes") {
  const auto vectors = Vectors("wheel-filenames");
  if (!vectors) return;
  const pypi::WheelTags tags({.python_version = "3.10.0"});
  for (const JsonView row : (*vectors)["cases"].Items()) {
    INFO(row.Dump());
    const std::string filename = row["filename"].Text();
    const auto package = PackageId::Parse(pypi::kEcosystem, Cut(filename, "-").first);
    const auto version = package ? pypi::VersionInFilename(*package, filename) : std::nullopt;
    const auto rank = tags.RankOf(filename);
    // No package can have a name outside ASCII, and a doubled underscore names the same package.
    const bool differs = Contains(filename, "\u00e1") || Contains(filename, "__");
    CHECK((version && rank) == (row["valid"].IsTrue() != differs));
    if (!version || !rank || !row["expected"]) continue;
    CHECK(version->ToString() == row["expected"]["version"].Text());
    CHECK((rank->build ? fmt::format(R"([{},"{}"])", rank->build->first, rank->build->second)
                       : "[]") == row["expected"]["build"].Dump());
  }
}

TEST_CASE("SourceArchiveNamesAreReadAsPackagingDoes") {
  const auto vectors = Vectors("sdist-filenames");
  if (!vectors) return;
  const PackageId package = Must(PackageId::Parse(pypi::kEcosystem, "foo"));
  for (const JsonView row : (*vectors)["cases"].Items()) {
    INFO(row.Dump());
    const auto version = pypi::VersionInFilename(package, row["filename"].Text());
    CHECK((version ? version->ToString() : "") == row["expected"]["version"].Text());
  }
}

}  // namespace
}  // namespace tidegate::test
