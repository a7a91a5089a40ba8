#include "resolver/npm/resolve/memory_registry.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

/// Has x@1.0.0, x@1.5.0 and x@2.0.0.
struct RegistryWithX : MemoryRegistry {
  RegistryWithX() {
    for (const char* release : {"x@1.0.0", "x@1.5.0", "x@2.0.0"}) Publish(release);
  }
};

TEST_CASE_METHOD(RegistryWithX, "HoistsTheFirstVersionAndNestsTheOthers") {
  Publish("a@1.0.0", "'dependencies':{'x':'1'}");
  Publish("b@1.0.0", "'dependencies':{'x':'2'}");
  Publish("c@1.0.0", "'dependencies':{'x':'*'}");
  CHECK(Lock("'dependencies':{'c':'1','b':'1','a':'1'}") ==
        "a@1.0.0 b@1.0.0 b>x@2.0.0 c@1.0.0 x@1.5.0");
}

TEST_CASE_METHOD(RegistryWithX, "ClosesAnEndlessNestingWithALink") {
  Publish("a@1.0.0", "'dependencies':{'b':'1'}");
  Publish("b@1.0.0", "'dependencies':{'a':'2'}");
  Publish("a@2.0.0", "'dependencies':{'b':'2'}");
  Publish("b@2.0.0", "'dependencies':{'a':'1'}");
  CHECK_CONTAINS(Lock("'dependencies':{'a':'1'}"), "b->node_modules/b");
}

TEST_CASE_METHOD(RegistryWithX, "ChoosesAPeerThatSuitsTheProjectToo") {
  Publish("plugin@1.0.0", "'peerDependencies':{'x':'1'}");
  CHECK(Lock("'dependencies':{'plugin':'1','x':'*'}") == "plugin@1.0.0 x@1.5.0");
}

TEST_CASE_METHOD(RegistryWithX, "NestsAPackageTogetherWithItsPeers") {
  Publish("plugin@1.0.0", "'peerDependencies':{'x':'1'}");
  Publish("a@1.0.0", "'dependencies':{'plugin':'1'}");
  CHECK(Lock("'dependencies':{'a':'1','x':'2'}") == "a@1.0.0 a>plugin@1.0.0 a>x@1.5.0 x@2.0.0");
  CHECK_CONTAINS(Entry("node_modules/a/node_modules/x"), "'peer':true");
}

TEST_CASE_METHOD(RegistryWithX, "ExplainsAPeerConflictFromBothSides") {
  Publish("plugin@1.0.0", "'peerDependencies':{'x':'1'}");
  Publish("preset@1.0.0", "'peerDependencies':{'plugin':'1'}");
  const std::string project = "'dependencies':{'preset':'1','x':'2'}";
  const Error error = MustFail(TryLock(project));
  CHECK(error.code() == Code::kUnavailable);
  CHECK(error.message() ==
        "the dependencies conflict over x: the project > preset@1.0.0 > plugin@1.0.0 needs x@1 as "
        "a peer, but the project needs x@2, which is x@2.0.0");
  CHECK_CONTAINS(error.hint(), "overrides");
  CHECK(Lock(project + ",'overrides':{'x':'$x'}") == "plugin@1.0.0 preset@1.0.0 x@2.0.0");
  input.legacy_peer_deps = true;
  CHECK(Lock(project) == "preset@1.0.0 x@2.0.0");
}

TEST_CASE_METHOD(RegistryWithX, "ReportsAPeerConflictThatTheProjectCannotSettle") {
  Publish("plugin@1.0.0", "'peerDependencies':{'x':'1'}");
  Publish("a@1.0.0", "'dependencies':{'plugin':'1','x':'2'}");
  const npm::Resolution resolution = Must(TryLock("'dependencies':{'a':'1','x':'2'}"));
  REQUIRE(resolution.unmet_peers.size() == 1);
  CHECK_CONTAINS(resolution.unmet_peers[0], "a@1.0.0 > plugin@1.0.0 needs x@1 as a peer");
}

TEST_CASE_METHOD(RegistryWithX, "HeedsAnOptionalPeerOnlyIfItIsThere") {
  Publish("a@1.0.0", "'peerDependencies':{'x':'1'},'peerDependenciesMeta':{'x':{'optional':true}}");
  CHECK(Lock("'dependencies':{'a':'1'}") == "a@1.0.0");
  CHECK(!requested.contains("x"));
  CHECK_CONTAINS(MustFail(TryLock("'dependencies':{'a':'1','x':'2'}")).message(), "over x");
}

TEST_CASE_METHOD(RegistryWithX, "LocksEveryPlatformAndDropsOptionalsThatCannotBeHad") {
  Publish("mac@1.0.0", "'os':['darwin']");
  Publish("broken@1.0.0", "'dependencies':{'gone':'1','x':'1'}");
  CHECK(Lock("'optionalDependencies':{'mac':'1','broken':'1','gone':'1'}") == "mac@1.0.0");
  const npm::Resolution failed = Must(TryLock("'dependencies':{'broken':'1'}"));
  CHECK(failed.lockfile.empty());
}

TEST_CASE_METHOD(RegistryWithX, "NeverDropsAnOptionalThatWasRefused") {
  const npm::Resolution failed = Must(TryLock("'optionalDependencies':{'a':'someone/repo'}"));
  CHECK(failed.lockfile.empty());
  REQUIRE(failed.choices.size() == 1);
  CHECK(failed.choices[0].package->failure);
}

TEST_CASE_METHOD(RegistryWithX, "DoesNotLetOnePackagesAliasServeAnother") {
  Publish("other@1.0.0");
  Publish("a@1.0.0", "'dependencies':{'x':'npm:other@1'}");
  Publish("b@1.0.0", "'dependencies':{'x':'1'}");
  CHECK(Lock("'dependencies':{'a':'1','b':'1'}") == "a@1.0.0 b@1.0.0 b>x@1.5.0 x@1.0.0");
  CHECK_CONTAINS(Entry("node_modules/x"), "'name':'other'");
}

TEST_CASE_METHOD(RegistryWithX, "AppliesEachFormOfOverride") {
  Publish("a@1.0.0", "'dependencies':{'x':'1'}");
  Publish("a@2.0.0", "'dependencies':{'x':'1'}");
  Publish("b@1.0.0", "'dependencies':{'x':'2'}");
  Publish("top@1.0.0", "'dependencies':{'a':'1','b':'1'}");
  const auto with = [&](const std::string& overrides) {
    input.lockfile.reset();
    return Lock("'dependencies':{'top':'1'},'overrides':" + overrides);
  };
  CHECK(with("{'x':'1.0.0'}") == "a@1.0.0 b@1.0.0 top@1.0.0 x@1.0.0");
  CHECK(with("{'x@1':'1.0.0'}") == "a@1.0.0 b@1.0.0 b>x@2.0.0 top@1.0.0 x@1.0.0");
  CHECK(with("{'b':{'x':'1.0.0'}}") == "a@1.0.0 b@1.0.0 b>x@1.0.0 top@1.0.0 x@1.5.0");
  CHECK(with("{'a':{'.':'2','x':'2'}}") == "a@2.0.0 b@1.0.0 top@1.0.0 x@2.0.0");
  CHECK(with("{'a':'npm:x@2'}") == "a@2.0.0 b@1.0.0 top@1.0.0 x@2.0.0");
}

TEST_CASE_METHOD(RegistryWithX, "RefusesOverridesThatCannotHold") {
  const auto refusal = [&](const std::string& overrides) {
    return MustFail(TryLock("'dependencies':{'x':'1'},'overrides':" + overrides)).message();
  };
  CHECK(refusal("{'x':'2'}") == "package.json depends on x@1, but overrides it with 2");
  CHECK_CONTAINS(refusal("{'a':'$b'}"), "'$b' names no dependency");
  CHECK_CONTAINS(refusal("{'a':7}"), "malformed");
}

TEST_CASE_METHOD(RegistryWithX, "TakesBundlesAndShrinkwrapsFromTheArchive") {
  Publish("a@1.0.0", "'dependencies':{'inner':'1'},'bundleDependencies':['inner']");
  archives["a@1.0.0"].bundled["node_modules/inner"] = Quoted("{'name':'inner','version':'1.2.0'}");
  Publish("b@1.0.0", "'dependencies':{'x':'1'},'_hasShrinkwrap':true");
  archives["b@1.0.0"].shrinkwrap = Quoted(
      "{'lockfileVersion':3,'packages':{'':{},'node_modules/x':{'version':'1.0.0'},"
      "'node_modules/tool':{'version':'3.0.0','dev':true}}}");
  CHECK(Lock("'dependencies':{'a':'1','b':'1'},'overrides':{'x':'2'}") ==
        "a@1.0.0 a>inner@1.2.0 b@1.0.0 b>tool@3.0.0 b>x@1.0.0");
  CHECK(requested == std::set<std::string>{"a", "b"});
  CHECK(Entry("node_modules/a/node_modules/inner") == "{'version':'1.2.0','inBundle':true}");
  CHECK(Entry("node_modules/b/node_modules/tool") == "{'version':'3.0.0','extraneous':true}");
}

TEST_CASE_METHOD(RegistryWithX, "LinksWorkspaceMembersAndFolders") {
  WriteManifest("app", "'dependencies':{'lib':'1','x':'1','util':'file:../util'}");
  WriteManifest("libs/one", "'name':'lib','version':'1.0.0','devDependencies':{'x':'2'}");
  WriteManifest("util", "");
  const std::string project = "'workspaces':['app','libs/one'],'dependencies':{'x':'2'}";
  CHECK(Lock(project) == "app>x@1.5.0 app->app lib->libs/one util->util x@2.0.0");
  const std::string first = *input.lockfile;
  CHECK(Must(TryLock(project)).lockfile == first);
  CHECK(requested.empty());
  CHECK(Must(TryLock("'dependencies':{'out':'file:../out'}")).lockfile.empty());
  CHECK_CONTAINS(MustFail(TryLock("'dependencies':{'a':'file:a'}")).message(), "no package.json");
}

TEST_CASE_METHOD(RegistryWithX, "KeepsPinsUntilTheyAreUpdatedOrNoLongerFit") {
  Publish("a@1.0.0", "'dependencies':{'x':'1'}");
  Lock("'dependencies':{'a':'1'}");
  Publish("a@1.1.0", "'dependencies':{'x':'1'}");
  Publish("x@1.6.0");
  Publish("b@1.0.0", "'dependencies':{'x':'*'}");
  const std::string project = "'dependencies':{'a':'1','b':'1'}";
  CHECK(Lock(project) == "a@1.0.0 b@1.0.0 x@1.5.0");
  CHECK(requested == std::set<std::string>{"b"});
  input.update = {"x"};
  CHECK(Lock(project) == "a@1.0.0 b@1.0.0 x@1.6.0");
  input.update = {};
  CHECK(Lock(project + ",'overrides':{'x':'2'}") == "a@1.0.0 b@1.0.0 x@2.0.0");
  CHECK(Lock("'dependencies':{'a':'^1.1','b':'1'}") == "a@1.1.0 a>x@1.6.0 b@1.0.0 x@2.0.0");
  CHECK(Lock("").empty());
}

TEST_CASE_METHOD(RegistryWithX, "LeavesAFittingLockfileAloneUnlessAskedForHashes") {
  const std::string text = Quoted(
      "{'lockfileVersion':2,\r\n'packages':{'':{'dependencies':{'x':'1'}},'node_modules/x':"
      "{'version':'1.0.0','resolved':'https://npm.example/x/-/x-1.0.0.tgz'}}}");
  input.lockfile = text;
  CHECK(Must(TryLock("'dependencies':{'x':'1'}")).lockfile == text);
  CHECK(requested.empty());
  input.fill_hashes = true;
  Lock("'dependencies':{'x':'1'}");
  CHECK(Entry("node_modules/x") ==
        "{'version':'1.0.0','resolved':'https://npm.example/x/-/x-1.0.0.tgz','integrity':'hash'}");
}

TEST_CASE_METHOD(RegistryWithX, "WritesEntriesAsNpmDoes") {
  Publish("a@1.0.0",
          "'scripts':{'install':'make'},'bin':'./cli.js','license':{'type':'MIT'},'os':['linux'],"
          "'funding':'https://fund.example','engines':{},'dependencies':{'x':'1'},"
          "'optionalDependencies':{'x':'1'}");
  Publish("b@1.0.0", "'dependencies':{'x':'1'}");
  Lock("'dependencies':{'a':'1'},'devDependencies':{'b':'1'}");
  CHECK(Entry("node_modules/a") ==
        "{'version':'1.0.0','integrity':'hash','hasInstallScript':true,'license':'MIT',"
        "'os':['linux'],'bin':{'a':'cli.js'},'funding':{'url':'https://fund.example'},"
        "'optionalDependencies':{'x':'1'}}");
  CHECK_CONTAINS(Entry("node_modules/b"), "'dev':true");
  CHECK_CONTAINS(Entry("node_modules/x"), "'devOptional':true");
}

TEST_CASE_METHOD(RegistryWithX, "TracesACycleThatTheLockfileEntersByALink") {
  input.lockfile = Quoted(
      "{'lockfileVersion':3,'packages':{'node_modules/a':{'link':true,'resolved':"
      "'node_modules/b/node_modules/a'},'node_modules/b':{'version':'1.0.0'},"
      "'node_modules/b/node_modules/a':{'version':'1.0.0','dependencies':{'a':'1','x':'1'}}}}");
  const npm::Resolution resolution = Must(TryLock("'dependencies':{'a':'1','b':'1'}"));
  REQUIRE(resolution.choices.size() == 1);
  CHECK(resolution.choices[0].via == std::vector<std::string>{"a@1.0.0"});
}

TEST_CASE_METHOD(RegistryWithX, "StopsAtPackagesThatNestTooDeeply") {
  for (int major = 1; major < 100; ++major) {
    Publish(fmt::format("a@{}.0.0", major), fmt::format("'dependencies':{{'a':'{}'}}", major + 1));
  }
  CHECK(MustFail(TryLock("'dependencies':{'a':'1'}")).message() ==
        "a@65.0.0 would be nested in more than 64 node_modules folders");
}

}  // namespace
}  // namespace tidegate::test
