// A call that is not invocable here is one that does not compile. Each refusal stands beside the
// same call with the right type, so that it cannot pass for some other reason.

#include "pipeline/admitted.h"

#include <cstdlib>
#include <string>
#include <tuple>
#include <type_traits>

#include "ecosystems/npm/archive.h"
#include "ecosystems/plugin.h"
#include "ecosystems/pypi/archive.h"
#include "pipeline/layers.h"
#include "runtime/debian/packages.h"
#include "runtime/machine.h"
#include "runtime/script_runner.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

/// The stages in order. What takes one of them must take nothing that comes before it.
using Stages = std::tuple<PackageId, Release, Candidate, ClearedName, ReadableRelease,
                          AdmittedRelease, AdmittedArchive, AdmittedSet, AdmittedImage>;

/// A "+" for each stage that `call` compiles with, and a "-" for each other.
template <typename Call>
std::string StagesTakenBy(const Call& /*call*/) {
  return []<typename... Stage>(std::type_identity<std::tuple<Stage...>>) {
    return std::string{(std::is_invocable_v<Call, const Stage&> ? '+' : '-')...};
  }(std::type_identity<Stages>());
}

template <typename T>
T& Any() {
  std::abort();
}

#define STAGES_TAKEN_BY(...) StagesTakenBy([](const auto& given) -> decltype(void(__VA_ARGS__)) {})

template <typename T>
constexpr bool kCanBeForged =
    std::is_aggregate_v<T> || std::is_default_constructible_v<T> ||
    std::is_constructible_v<T, Release> || std::is_constructible_v<T, Candidate> ||
    std::is_constructible_v<T, std::vector<AdmittedArchive>>;

TEST_CASE("OnlyAdmissionMakesWhatTheGateAllows") {
  CHECK(kCanBeForged<Dependant>);
  CHECK_FALSE(kCanBeForged<ClearedName>);
  CHECK_FALSE(kCanBeForged<ReadableRelease>);
  CHECK_FALSE(kCanBeForged<AdmittedRelease>);
  CHECK_FALSE(kCanBeForged<AdmittedArchive>);
  CHECK_FALSE(kCanBeForged<AdmittedSet>);
  CHECK_FALSE(kCanBeForged<AdmittedImage>);
  CHECK_FALSE(kCanBeForged<MayRun>);
  CHECK_FALSE(std::is_constructible_v<ReadableRelease, ClearedName>);
  CHECK_FALSE(std::is_constructible_v<AdmittedRelease, ReadableRelease>);
  CHECK_FALSE(std::is_constructible_v<AdmittedArchive, AdmittedRelease>);
}

TEST_CASE("AskingARegistryWithoutAClearedNameDoesNotCompile") {
  CHECK(STAGES_TAKEN_BY(Any<Context>().UpstreamFor(given)) == "---+++---");
  CHECK(STAGES_TAKEN_BY(npm::LookUpRelease(Any<Context>(), given)) == "---+++---");
  CHECK(STAGES_TAKEN_BY(pypi::ReadListing(Any<Context>(), given, 0)) == "---+++---");
}

TEST_CASE("FetchingOrUnpackingWithoutAnAdmittedReleaseDoesNotCompile") {
  CHECK(STAGES_TAKEN_BY(npm::OpenPackage(Any<Context>(), given, Any<npm::ReleaseFacts>(), {},
                                         Any<Spool>())) == "----++---");
  CHECK(STAGES_TAKEN_BY(pypi::FetchFile(Any<Context>(), given, Any<pypi::IndexFile>(), {})) ==
        "----++---");
  CHECK(STAGES_TAKEN_BY(pypi::OpenIndexFile(Any<Context>(), given, Any<pypi::IndexFile>(), {},
                                            Any<Spool>())) == "----++---");
  CHECK(STAGES_TAKEN_BY(debian::FetchPackage(Any<Context>(), given, Any<debian::PackageRecord>(),
                                             Any<Spool>())) == "-----+---");
  // What was opened only to be read goes no further.
  CHECK(STAGES_TAKEN_BY(Any<Admission>().AdmitArchive(given, Any<ContentFacts>())) == "-----+---");
}

TEST_CASE("RunningOrInstallingWithoutAnAdmittedArchiveDoesNotCompile") {
  CHECK(STAGES_TAKEN_BY(Any<ScriptRunner>().Run(given, Any<ScriptJob>())) == "------+++");
  CHECK(STAGES_TAKEN_BY(RunOnMachine(Any<Machine>(), given, Any<Task>())) == "------+++");
  CHECK(STAGES_TAKEN_BY(Any<ProjectPart>().Install(given, Any<trust::Draft>())) == "-------+-");
  CHECK(STAGES_TAKEN_BY(WriteLayer(Any<Store>(), given, {})) == "-------+-");
}

}  // namespace
}  // namespace tidegate::test
