#include "ecosystems/npm/resolution.h"

#include <fstream>

#include "core/npm/traits.h"
#include "core/text.h"
#include "support/catch.h"
#include "support/npm_registry.h"
#include "support/temp_dir.h"
#include "workflow/home/home.h"

namespace tidegate::test {
namespace {

struct GatedRegistry {
  std::optional<std::string> Lock(const std::string& dependencies) {
    const Path policy = folder / "policy.toml";
    std::ofstream(policy) << fmt::format(
        "version = 1\n[npm]\nregistry = '{}'\n[network]\nretries = 0\n"
        "[lists]\ndeny = ['npm:banned']\n[rules]\nunfamiliar = 'allow'\n",
        registry.url());
    Progress progress;
    const auto context = Must(OpenContext({folder / "home", policy}, progress));
    const ProjectFiles files =
        ProjectFiles::None().With("package.json", R"({"dependencies":{)" + dependencies + "}}");
    const auto resolved = Must(npm::ResolveProject(*context, files, {}, report));
    return resolved ? std::optional(resolved->lockfile) : std::nullopt;
  }

  const ReportRow& RowOf(const std::string& name, const std::string& version = "") const {
    return report.rows().at({npm::kEcosystem, name, version});
  }

  TempDir folder;
  NpmRegistry registry;
  Report report;
};

TEST_CASE_METHOD(GatedRegistry, "NeverRequestsADeniedNameWhileResolving") {
  registry.Publish({.name = "outer-kit", .fields = R"("optionalDependencies":{"banned":"^1"})"});
  CHECK(!Lock(R"("outer-kit":"^1")"));
  CHECK(RowOf("banned").verdict() == Verdict::kDeny);
  CHECK(RowOf("banned").via == std::vector<std::string>{"outer-kit@1.0.0"});
  CHECK(registry.server().CountRequests("banned") == 0);
}

TEST_CASE_METHOD(GatedRegistry, "RefusesAGitDependencyByNameWhileResolving") {
  registry.Publish({.name = "outer-kit", .fields = R"("dependencies":{"forked":"someone/repo"})"});
  CHECK(!Lock(R"("outer-kit":"^1")"));
  CHECK(RowOf("forked").findings.at(0).rule == Rule::kSource);
}

TEST_CASE_METHOD(GatedRegistry, "SaysWhyItLockedAnOlderRelease") {
  registry.Publish({.name = "outer-kit"});
  registry.Publish({.name = "outer-kit", .version = "1.1.0", .published = FormatTimestamp(Now())});
  CHECK_CONTAINS(Lock(R"("outer-kit":"^1")").value(), R"("version": "1.0.0")");
  CHECK_CONTAINS(RowOf("outer-kit", "1.0.0").findings.at(0).message, "wanted 1.1.0");
}

TEST_CASE_METHOD(GatedRegistry, "TakesAPrereleaseOnlyForARangeThatNamesOne") {
  for (const char* version : {"1.0.0+build-1", "1.1.0-rc.2", "2.0.0"})
    registry.Publish({"kit", version});
  CHECK_CONTAINS(Lock(R"("kit":"^1")").value(), R"("version": "1.0.0+build-1")");
  CHECK_CONTAINS(Lock(R"("kit":"^1.1.0-rc.1")").value(), R"("version": "1.1.0-rc.2")");
}

TEST_CASE_METHOD(GatedRegistry, "OpensAnArchiveOnlyOnceTheGateAllowsIt") {
  NpmPackage bundler{
      .name = "outer-kit",
      .fields = R"("dependencies":{"inner":"1"},"bundleDependencies":["inner"])",
      .files = {{"node_modules/inner/package.json", R"({"name":"inner","version":"1.2.0"})"}}};
  registry.Publish(bundler);
  bundler.version = "2.0.0";
  bundler.published = FormatTimestamp(Now());
  registry.Publish(bundler);
  CHECK(!Lock(R"("outer-kit":"^2")"));
  CHECK(registry.server().CountRequests(".tgz") == 0);
  CHECK_CONTAINS(Lock(R"("outer-kit":"^1")").value(), "node_modules/outer-kit/node_modules/inner");
  CHECK(registry.server().CountRequests("inner") == 0);
}

TEST_CASE_METHOD(GatedRegistry, "LeavesOutAnOptionalPackageOnlyIfTheRegistryLacksIt") {
  registry.Publish({.name = "outer-kit", .fields = R"("optionalDependencies":{"extra-kit":"1"})"});
  CHECK(!Contains(Lock(R"("outer-kit":"^1")").value(), "node_modules/extra-kit"));
  CHECK(report.rows().empty());
  registry.server().Serve("/extra-kit", "<html>Sign in</html>");
  CHECK(!Lock(R"("outer-kit":"^1")"));
  CHECK(RowOf("extra-kit").verdict() == Verdict::kError);
}

}  // namespace

}  // namespace tidegate::test
