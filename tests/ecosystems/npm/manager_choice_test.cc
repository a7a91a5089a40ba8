#include "ecosystems/npm/manager_choice.h"

#include "core/npm/semver.h"
#include "core/text.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

using npm::LockFormat;

/// For each wanted range, its package and the newest of some well-known releases that is in it.
std::string ManagersFor(const std::string& fields, LockFormat format, std::string_view lockfile,
                        const std::string& yarnrc = "") {
  const ProjectFiles files =
      ProjectFiles::None().With("package.json", "{" + fields + "}").With(".yarnrc.yml", yarnrc);
  std::vector<std::string> chosen;
  for (const npm::WantedManager& wanted :
       Must(npm::ChooseManager(files, format, lockfile)).wanted) {
    std::string_view newest;
    for (const std::string_view version : Words("1.22.22 3.0.2 3.1.1 3.6.1 3.8.7 4.13.0 4.14.1 "
                                                "4.19.0 8.15.9 9.15.9 10.34.10 12.0.0")) {
      if (npm::Satisfies(version, wanted.range)) newest = version;
      if (wanted.package == npm::kBerryPackage && version == "4.19.0") break;
    }
    chosen.push_back(fmt::format("{}@{}", wanted.package, newest));
  }
  return Join(chosen, " ");
}

TEST_CASE("ALockfileChoosesAManagerThatReadsIt") {
  CHECK(ManagersFor("", LockFormat::kPnpm, "lockfileVersion: '6.0'\n") == "pnpm@8.15.9");
  CHECK(ManagersFor("", LockFormat::kPnpm, "lockfileVersion: '9.0'\r\n") == "pnpm@10.34.10");
  CHECK(ManagersFor("", LockFormat::kPnpm, "---\nlockfileVersion: '9.0'\n") == "pnpm@12.0.0");
  CHECK(ManagersFor("", LockFormat::kYarnClassic, "") == "yarn@1.22.22");
  // Each of these releases writes the format beside it.
  for (const auto& [format, release] : std::map<int, std::string>{{4, "3.0.2"},
                                                                  {5, "3.1.1"},
                                                                  {6, "3.8.7"},
                                                                  {8, "4.13.0"},
                                                                  {9, "4.14.1"},
                                                                  {10, "4.19.0"}}) {
    CHECK(ManagersFor("", LockFormat::kYarnBerry,
                      fmt::format("__metadata:\n  version: {}\n", format)) ==
          "@yarnpkg/cli-dist@" + release);
  }
}

TEST_CASE("WhatAProjectSaysOfItsManagerComesBeforeItsLockfile") {
  const auto with_pnpm_lock = [](const std::string& fields) {
    return ManagersFor(fields, LockFormat::kPnpm, "lockfileVersion: '9.0'\n");
  };
  CHECK(with_pnpm_lock(R"("packageManager": "pnpm@12.0.0+sha512.ab")") ==
        "pnpm@12.0.0 pnpm@10.34.10");
  CHECK(with_pnpm_lock(R"("engines": {"pnpm": "8.x || 9.x"})") == "pnpm@9.15.9");
  CHECK(with_pnpm_lock(R"("engines": {"pnpm": ">=11"})") == "pnpm@12.0.0");
  CHECK(with_pnpm_lock(R"("devEngines": {"packageManager": [{"name": "yarn"},
                                                            {"name": "pnpm", "version": "^9"}]})") ==
        "pnpm@9.15.9 pnpm@10.34.10");
  CHECK(with_pnpm_lock(R"("packageManager": "pnpm@https://files.example/a.tgz")") ==
        "pnpm@10.34.10");
  CHECK(ManagersFor(R"("packageManager": "yarn@1.22.22")", LockFormat::kYarnBerry,
                    "__metadata:\n  version: 6\n", "yarnPath: .yarn/releases/yarn-3.6.1.cjs\n") ==
        "@yarnpkg/cli-dist@3.6.1 @yarnpkg/cli-dist@3.8.7");
}

}  // namespace
}  // namespace tidegate::test
