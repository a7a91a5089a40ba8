#include "core/text.h"
#include "resolver/pypi/resolve/memory_source.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

TEST_CASE("PythonConflictSaysWhoNeedsWhatAndMergesRunsOfVersions") {
  MemorySource source;
  for (const char* release : {"a 1.0", "a 1.1"}) source.Add(release, {"c<1"});
  for (const char* release : {"a 2.0", "a 2.1", "a 2.2"}) source.Add(release, {"c~=1.0"});
  source.Add("a 3.0", {"c"});
  for (const char* release : {"b 1", "b 2"}) source.Add(release, {"c>=2 ; extra == 'fast'"});
  for (const char* release : {"c 0.9", "c 1.0", "c 2.0", "unrelated 1"}) source.Add(release);
  CHECK(source.Outcome(Needing({"unrelated", "a<3", "b[fast]"})) == R"(the project needs a<3
the project needs b[fast]
a<=1.1 needs c<1
a>=2.0,<=2.2 needs c~=1.0
every version of b[fast] needs c>=2
so a<3 and b[fast] cannot be installed together)");
}

TEST_CASE("PythonConflictNamesObstaclesAndConstraints") {
  MemorySource source;
  source.Add("a 1");
  source.Add("a 2").offer.is_yanked = true;
  source.Add("a 3").offer.obstacle = "needs Python >=3.14";
  source.Add("a 4").needs.obstacle = "needs Python >=3.14";
  pypi::Problem problem = Needing({"a"});
  problem.constraints = ParsedRequirements({"a>1"});
  CHECK(source.Outcome(problem) == R"(the project needs a
the project has the constraint a>1
a==2 is yanked
a>=3 needs Python >=3.14
so a cannot be installed)");
}

TEST_CASE("PythonConflictNamesWhatIsMissing") {
  MemorySource source;
  source.Add("a 1", {"gone"});
  source.Add("a 2", {"b>=2"});
  source.Add("b 1");
  const pypi::Solution solution = Must(pypi::Resolve(Needing({"a"}), source));
  CHECK(solution.choices.empty());
  CHECK(solution.conflict.value().explanation == R"(the project needs a
a==2 needs b>=2, but no version matches (the newest is 1)
a==1 needs gone, but there is no such package
so a cannot be installed)");
  CHECK((solution.conflict->missing == std::vector{PypiName("b"), PypiName("gone")}));
}

TEST_CASE("PythonConflictOfPackagesReleasedInStepTakesOneLineEach") {
  MemorySource source;
  source.Add("http 1");
  source.Add("http 2");
  for (int i = 0; i < 300; ++i) {
    source.Add(fmt::format("sdk 1.{}", i), {fmt::format("core==1.{}", i)});
    source.Add(fmt::format("core 1.{}", i), {"http>=2"});
  }
  CHECK(source.Outcome(Needing({"sdk>=1.100", "http<2"})) == R"(the project needs sdk>=1.100
the project needs http<2
sdk>=1.100 needs a version within core>=1.100
core>=1.100 needs http>=2
so sdk>=1.100 and http<2 cannot be installed together)");
}

TEST_CASE("PythonConflictOfALongChainKeepsItsTwoEnds") {
  MemorySource source;
  for (int i = 0; i < 100; ++i) source.Add(fmt::format("p{} 1", i), {fmt::format("p{}", i + 1)});
  const std::string text = source.Outcome(Needing({"p0"}));
  CHECK(Split(text, "\n").size() == 21);
  CHECK_CONTAINS(text, "p8==1 needs p9\n(82 more steps)\np91==1 needs p92");
  CHECK(text.ends_with("p100, but there is no such package\nso p0 cannot be installed"));
}

}  // namespace
}  // namespace tidegate::test
