#include <algorithm>

#include "core/text.h"
#include "resolver/pypi/resolve/memory_source.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

void Prefer(pypi::Problem& problem, std::string_view name, std::string_view version) {
  problem.preferences.insert_or_assign(PypiName(name), pypi::Version::Parse(version).value());
}

std::string CallsTo(const MemorySource& source, std::string_view prefix) {
  std::vector<std::string_view> matching;
  for (std::string_view call : source.calls) {
    if (Consume(call, prefix)) matching.push_back(call);
  }
  return Join(matching, ", ");
}

TEST_CASE("PythonResolverTakesTheNewestReleaseThatTheGateAllows") {
  MemorySource source;
  source.Add("a 1");
  source.Add("a 2");
  source.Add("a 3").is_allowed = false;
  source.Add("a 4").is_allowed = false;
  source.Add("a 5rc1");
  CHECK(source.Outcome(Needing({"a"})) == "a 2 (not 4)");
  CHECK(CallsTo(source, "allows ") == "a 4, a 3, a 2");
  CHECK(CallsTo(source, "needs ") == "a 2");
  // If it allows none, the caller must say why. A prerelease is no way around it.
  CHECK(source.Outcome(Needing({"a>=3"})) == "a 4");
}

TEST_CASE("PythonResolverWantsNoRefusedReleaseThatWouldNotHaveFitted") {
  MemorySource source;
  source.Add("a 1");
  source.Add("a 2").is_allowed = false;
  source.Add("a 3").is_allowed = false;
  source.Add("b 1", {"a<3"});
  source.Add("c 1", {"a<2"});
  CHECK(source.Outcome(Needing({"a", "b"})) == "a 1 (not 2), b 1");
  CHECK(source.Outcome(Needing({"a", "c"})) == "a 1, c 1");
}

TEST_CASE("PythonResolverKeepsAnEarlierPinWhileItFits") {
  MemorySource source;
  MemorySource::Entry& old = source.Add("a 1rc1");
  old.offer.is_yanked = true;
  old.is_allowed = false;
  source.Add("a 2");
  pypi::Problem problem = Needing({"a"});
  Prefer(problem, "a", "1rc1");
  Prefer(problem, "unused", "1");
  CHECK(source.Outcome(problem) == "a 1rc1");
  CHECK(Join(source.calls, ", ") == "expect a==1rc1, list a, needs a 1rc1");
  old.needs.obstacle = "needs Python >=4";
  CHECK(source.Outcome(problem) == "a 2");
  problem.requirements = ParsedRequirements({"a>1"});
  CHECK(source.Outcome(problem) == "a 2");
}

TEST_CASE("PythonConstraintsNarrowAndOverridesReplace") {
  MemorySource source;
  source.Add("a 1", {"b<3"});
  for (const char* release : {"b 1", "b 2", "b 3"}) source.Add(release);
  pypi::Problem problem = Needing({"a"});
  problem.constraints = ParsedRequirements({"b<2", "unused==1", "a>1 ; os_name == 'nt'"});
  CHECK(source.Outcome(problem) == "a 1, b 1");
  CHECK(CallsTo(source, "expect ") == "a, b<3,<2");
  problem.constraints.clear();
  problem.overrides = ParsedRequirements({"b>=3", "unused==1"});
  CHECK(source.Outcome(problem) == "a 1, b 3");
  problem.overrides = ParsedRequirements({"b ; sys_platform == 'never'"});
  CHECK(source.Outcome(problem) == "a 1");
}

TEST_CASE("PythonResolverNeverAsksAboutWhatDoesNotApply") {
  MemorySource source;
  source.Add("a 1", {"w ; os_name == 'nt'", "x ; extra == 'x'", "ours>=9",
                     "u @ https://files.example/u.whl"});
  pypi::Problem problem = Needing({"a ; extra == 'x'", "old ; python_version < '3'"});
  problem.environment.extras = {"x"};
  problem.first_party = {PypiName("ours")};
  CHECK(source.Outcome(problem) == "a 1");
  CHECK(Join(source.calls, ", ") == "expect a, list a, allows a 1, needs a 1");
}

TEST_CASE("PythonResolverAnnouncesAWholeLevelBeforeItWaitsForTheNext") {
  MemorySource source;
  source.Add("a 1", {"c"});
  source.Add("b 1", {"d"});
  source.Add("c 1");
  source.Add("d 1");
  CHECK(source.Outcome(Needing({"a", "b"})) == "a 1, b 1, c 1, d 1");
  CHECK(std::ranges::find(source.calls, "expect d") < std::ranges::find(source.calls, "list c"));
}

TEST_CASE("PythonExtrasMayNameTheirOwnPackageAndUnknownOnesWarn") {
  MemorySource source;
  source.Add("a 1", {"a[all,x] ; extra == 'all'", "b ; extra == 'x'"}).needs.extras = {"No_Needs"};
  source.Add("b 1").needs.is_read = false;
  const pypi::Problem problem = Needing({"a[all,no-needs,typo]", "b[unknowable]"});
  CHECK(source.Outcome(Needing({"a[all]"})) == "a 1, b 1");
  CHECK(Join(Must(pypi::Resolve(problem, source)).warnings, "\n") == "a 1 has no extra 'typo'");
}

TEST_CASE("PythonResolverStopsWhenTheSourceCannotAnswer") {
  for (const char* call : {"list a", "allows a 2", "needs a 2"}) {
    MemorySource source;
    source.Add("a 1");
    source.Add("a 2");
    source.broken_call = call;
    CHECK(pypi::Resolve(Needing({"a"}), source).FailedWith(Code::kUnavailable));
  }
}

TEST_CASE("PythonPackageNamedFirstGetsItsNewestVersion") {
  MemorySource source;
  source.Add("a 1");
  source.Add("a 2", {"b<2"});
  source.Add("b 1");
  source.Add("b 2");
  CHECK(source.Outcome(Needing({"a", "b"})) == "a 2, b 1");
  CHECK(source.Outcome(Needing({"b", "a"})) == "a 1, b 2");
}

TEST_CASE("PythonPackageThatKeepsConflictingIsNotWalkedBackToItsFirstRelease") {
  MemorySource source;
  source.Add("base 1");
  source.Add("base 2");
  source.Add("tool 0");
  for (int i = 1; i <= 20; ++i) source.Add(fmt::format("tool {}", i), {"base<2"});
  CHECK(source.Outcome(Needing({"base", "tool"})) == "base 1, tool 20");
  CHECK(CallsTo(source, "needs tool ") == "20, 19, 18, 17, 16");
}

TEST_CASE("PythonResolverWalksBackThroughThousandsOfReleasesReadingEachOnce") {
  MemorySource source;
  source.Add("http 1");
  source.Add("http 2");
  for (int i = 0; i < 2000; ++i) {
    source.Add(fmt::format("sdk 1.{}", i), {fmt::format("core>=1.{},<1.{}", i, i + 1)});
    source.Add(fmt::format("core 1.{}", i), {i < 10 ? "http" : "http>=2"});
  }
  CHECK(source.Outcome(Needing({"sdk", "http<2"})) == "core 1.9, http 1, sdk 1.9");
  CHECK(std::set(source.calls.begin(), source.calls.end()).size() == source.calls.size());
  CHECK(std::ranges::find(source.calls, "expect sdk==1.1000") <
        std::ranges::find(source.calls, "needs sdk 1.1010"));
}

TEST_CASE("PythonResolverGivesUpAtItsLimit") {
  // Nine packages that each need a hole to themselves, and eight holes.
  MemorySource source;
  std::vector<std::string> pigeons;
  for (int pigeon = 0; pigeon < 9; ++pigeon) {
    pigeons.push_back(fmt::format("p{}", pigeon));
    for (int hole = 0; hole < 8; ++hole) {
      source.Add(fmt::format("p{} {}", pigeon, hole), {fmt::format("h{}=={}", hole, pigeon)});
      source.Add(fmt::format("h{} {}", hole, pigeon));
    }
  }
  pypi::Problem problem = Needing(pigeons);
  problem.most_decisions = 200;
  const Error error = MustFail(pypi::Resolve(problem, source));
  CHECK(error.message() == "no versions that fit were found within the work of 200 decisions");
  CHECK_CONTAINS(error.hint(), "lower bounds, first on ");
}

}  // namespace
}  // namespace tidegate::test
