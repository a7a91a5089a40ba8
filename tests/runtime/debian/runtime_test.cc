#include "runtime/debian/runtime.h"

#include "core/debian/traits.h"
#include "core/text.h"
#include "runtime/saved_pins.h"
#include "support/catch.h"
#include "support/debian_mirror.h"
#include "workflow/home/home.h"

namespace tidegate::test {
namespace {

/// A mirror and a project. Each call opens the home anew, as a command would.
class Site {
 public:
  std::unique_ptr<Context> Open() {
    WriteFile(folder / "policy.toml", policy);
    return Must(OpenContext({folder / home, folder / "policy.toml", offline}, progress));
  }

  Result<PinnedRuntime> Pin() {
    report = {};
    return PinRuntime(*Open(), request, report);
  }

  Result<Blob> Build() {
    const PinnedRuntime runtime = TRY(Pin());
    Blob layer = TRY(BuildRuntimeLayer(*Open(), runtime)).layer;
    if (!request.lock_file.empty()) TRY(SavePins(*Open(), request.lock_file, {runtime.lock}));
    return layer;
  }

  /// Empty if it is not in the runtime.
  std::string PinnedVersionOf(std::string_view name) {
    for (const auto& [release, integrity] : Must(Pin()).Packages()) {
      if (release.package.name() == name) return release.version;
    }
    return "";
  }

  void SupersedeBash() {
    mirror.suite().packages["bash"] = {"bash", "2.0-1", "", {{"./usr/bin/bash", "new"}}};
    mirror.suite().date += 30 * kSecondsPerDay;
    mirror.Publish();
  }

  void EditLock(std::string_view from, std::string_view to) const {
    WriteFile(request.lock_file, ReplaceAll(Slurp(request.lock_file), from, to));
  }

  DebianMirror mirror;
  TempDir folder;
  Progress progress;
  std::string home = "home";
  std::string policy = mirror.PolicyToml();
  bool offline = false;
  RuntimeRequest request{.lock_file = folder / "tidegate.lock"};
  Report report;
};

std::string HashOf(const DebianPackage& package) {
  return Digest::Of(MakeDeb(package)).Hex();
}

TEST_CASE_METHOD(Site, "PinsTheRuntimeWithoutFetchingAPackage") {
  const PinnedRuntime runtime = Must(Pin());
  CHECK(runtime.target.node_version == "20.19.2");
  CHECK(runtime.target.node_installer_version == "9.2.0");
  CHECK(report.verdict() == Verdict::kAllow);
  CHECK(report.rows().size() == runtime.Packages().size());
  CHECK(PinnedVersionOf("node-semver") == "7.6.1-2");
  CHECK(PinnedVersionOf("ca-certificates").empty());
  CHECK(mirror.server().CountRequests(".deb") == 0);
}

TEST_CASE_METHOD(Site, "TwoEmptyHomesGiveOneRuntimeLayer") {
  const Blob first = Must(Build());
  CHECK_FALSE(Contains(Slurp(request.lock_file), "http"));
  home = "with-lock";
  CHECK(Must(Build()) == first);
  home = "without-lock";
  request.lock_file.clear();
  CHECK(Must(Build()) == first);
}

TEST_CASE_METHOD(Site, "WarmRuntimeContactsNoMirror") {
  const Blob first = Must(Build());
  DebianMirror other;
  policy = other.PolicyToml();
  CHECK(Must(Build()) == first);
  request.lock_file.clear();
  CHECK(Must(Build()) == first);
  CHECK(other.server().CountRequests() == 0);
}

TEST_CASE_METHOD(Site, "RebuildsAMissingRuntimeLayerOffline") {
  const Blob first = Must(Build());
  const Path file = Open()->store.blobs().PathOf(first.digest);
  std::filesystem::remove(file);
  offline = true;
  CHECK(Must(Build()) == first);
  CHECK(Exists(file));
}

TEST_CASE_METHOD(Site, "RuntimeChoiceAgesExceptOffline") {
  request.lock_file.clear();
  Must(Pin());
  SupersedeBash();
  CHECK(PinnedVersionOf("bash") == "1.0-1");
  policy += "[network]\nmetadata_max_age_hours = 0\n";
  offline = true;
  CHECK(PinnedVersionOf("bash") == "1.0-1");
  offline = false;
  CHECK(PinnedVersionOf("bash") == "2.0-1");
}

TEST_CASE_METHOD(Site, "AnotherKeyringTrustsNothingRemembered") {
  Must(Build());
  const SigningKey other;
  policy = ReplaceAll(policy, DebianMirror::Key().keyring().string(), other.keyring().string());
  CHECK(Pin().FailedWith(Code::kIntegrity));
  request.lock_file.clear();
  CHECK(Pin().FailedWith(Code::kIntegrity));
}

TEST_CASE_METHOD(Site, "LockHoldsTheRuntimeUntilItIsUpdated") {
  const Blob first = Must(Build());
  SupersedeBash();
  policy += "[network]\nmetadata_max_age_hours = 0\n";
  CHECK(Must(Build()) == first);
  request.update = true;
  CHECK(Must(Build()) != first);
  CHECK_CONTAINS(Slurp(request.lock_file), R"(name = "bash", version = "2.0-1")");
}

TEST_CASE_METHOD(Site, "LockWithTheSamePinsIsLeftUntouched") {
  Must(Build());
  EditLock("\n", "\r\n");
  const std::string before = Slurp(request.lock_file);
  ++mirror.suite().date;
  mirror.Publish();
  request.update = true;
  Must(Build());
  CHECK(Slurp(request.lock_file) == before);
}

TEST_CASE_METHOD(Site, "UpdateReplacesAConflictedLockButNotANewerOne") {
  WriteFile(request.lock_file, "<<<<<<< HEAD\n");
  CHECK_CONTAINS(MustFail(Pin()).message(), "tidegate.lock: line 1 holds a merge-conflict marker");
  request.update = true;
  Must(Build());
  EditLock("version = 1", "version = 2");
  CHECK(Pin().FailedWith(Code::kBadInput));
}

TEST_CASE_METHOD(Site, "ExtraPackagesJoinTheRuntime") {
  Must(Build());
  request.extra_packages = {"jq", "ca-certificates", "jq"};
  CHECK(PinnedVersionOf("jq") == "1.7.1-6");
  Must(Build());
  CHECK_CONTAINS(Slurp(request.lock_file), R"(extra_packages = ["ca-certificates", "jq"])");
  request.extra_packages = {"absent"};
  CHECK(Build().FailedWith(Code::kNotFound));
  CHECK(report.VerdictOf({debian::kEcosystem, "absent"}) == Verdict::kDeny);
  request.extra_packages = {"../jq"};
  CHECK(Pin().FailedWith(Code::kBadInput));
}

TEST_CASE_METHOD(Site, "RefusesRuntimePinWithAnotherHash") {
  Must(Build());
  EditLock(HashOf(mirror.suite().packages["bash"]), HashOf(mirror.suite().packages["jq"]));
  home = GENERATE("home", "empty-home");
  CHECK(Build().FailedWith(Code::kIntegrity));
  CHECK(report.VerdictOf({debian::kEcosystem, "bash", "1.0-1"}) == Verdict::kDeny);
  CHECK(report.VerdictOf({debian::kEcosystem, "dash", "1.0-1"}) == Verdict::kAllow);
}

TEST_CASE_METHOD(Site, "RefusesLockThatAddsOrDropsAPackage") {
  request.extra_packages = {"jq"};
  Must(Build());
  request.extra_packages.clear();
  EditLock(R"(["jq"])", "[]");
  CHECK_CONTAINS(MustFail(Pin()).message(),
                 "it pins base-passwd, which nothing in the runtime needs");
  EditLock(R"({ name = "libc6")", "#");
  CHECK_CONTAINS(MustFail(Pin()).message(), "needs libc6 (>= 2.38)");
}

TEST_CASE_METHOD(Site, "DeniedDebianPackageIsNeverFetched") {
  // The second call confirms the lock file, so that the one under test only recalls it.
  Must(SavePins(*Open(), request.lock_file, {Must(Pin()).lock}));
  Must(Pin());
  policy += "[lists]\ndeny = [\"deb:bash\"]\n";
  CHECK_FALSE(Build());
  CHECK(report.verdict() == Verdict::kDeny);
  CHECK(mirror.server().CountRequests(".deb") == 0);
}

TEST_CASE_METHOD(Site, "GonePinNamesTheUpdateAndIsFoundInASnapshot") {
  const Blob first = Must(Build());
  DebianSuite snapshot = mirror.suite();
  snapshot.root = "archive/debian/20260101T060000Z";
  snapshot.fields = "Valid-Until: Thu, 02 Jan 2020 00:00:00 UTC\n";
  mirror.Publish(snapshot);
  const bool was_listed_here = GENERATE(false, true);
  home = "second";
  if (was_listed_here) Must(Pin());
  SupersedeBash();

  const Error error = MustFail(Build());
  CHECK(error.code() == Code::kUnavailable);
  CHECK_CONTAINS(error.message(), "bash@1.0-1 is not on the Debian mirror");
  CHECK_CONTAINS(error.hint(), "tidegate build --update-runtime");
  CHECK_CONTAINS(error.hint(), "[debian] snapshot_mirror");

  policy += fmt::format("snapshot_mirror = \"{}archive\"\n", mirror.server().url());
  CHECK(Must(Build()) == first);
}

TEST_CASE_METHOD(Site, "SecurityUpdateWinsOnlyIfItIsHigher") {
  mirror.Publish({.root = "security",
                  .codename = "trixie-security",
                  .packages = {{"bash", {"bash", "1.0-1+deb13u1"}}, {"dash", {"dash", "0.9-1"}}}});
  CHECK(PinnedVersionOf("bash") == "1.0-1");
  policy += fmt::format("security_mirror = \"{}security\"\n", mirror.server().url());
  CHECK(PinnedVersionOf("bash") == "1.0-1+deb13u1");
  CHECK(PinnedVersionOf("dash") == "1.0-1");
  const Blob first = Must(Build());
  CHECK_CONTAINS(Slurp(request.lock_file), "security_index_date");
  home = "second";
  CHECK(Must(Build()) == first);
}

TEST_CASE_METHOD(Site, "RefusesExpiredDebianIndex") {
  mirror.suite().fields = "Valid-Until: Thu, 02 Jan 2020 00:00:00 UTC\n";
  mirror.Publish();
  CHECK_CONTAINS(MustFail(Pin()).message(), "expired at 2020-01-02T00:00:00Z");
}

TEST_CASE_METHOD(Site, "RefusesRollbackToAnOlderDebianIndex") {
  Must(Pin());
  --mirror.suite().date;
  mirror.Publish();
  request.update = true;
  CHECK_CONTAINS(MustFail(Pin()).message(), "has already served one of 2026-01-01T00:00:00Z");
}

TEST_CASE_METHOD(Site, "RefusesRollbackAfterDebiansKeyringChanged") {
  Must(Pin());
  const SigningKey new_key;
  policy = ReplaceAll(policy, DebianMirror::Key().keyring().string(), new_key.keyring().string());
  --mirror.suite().date;
  mirror.Publish(mirror.suite(), new_key);
  request.update = true;
  CHECK_CONTAINS(MustFail(Pin()).message(), "has already served one of 2026-01-01T00:00:00Z");
}

TEST_CASE_METHOD(Site, "RefusesPackageListThatWasNotSigned") {
  mirror.server().Serve("/debian/dists/trixie/main/binary-amd64/Packages.xz", "Package: bash\n");
  CHECK(Pin().FailedWith(Code::kIntegrity));
}

TEST_CASE_METHOD(Site, "AsksForThePackageListByHashAndThenByName") {
  mirror.suite().fields = "Acquire-By-Hash: yes\n";
  mirror.Publish();
  Must(Pin());
  CHECK(mirror.server().CountRequests("/main/binary-amd64/by-hash/SHA256/") == 1);
}

TEST_CASE_METHOD(Site, "RefusesDebWithOneFlippedBit") {
  std::string deb = MakeDeb(mirror.suite().packages["bash"].files);
  deb[deb.size() / 2] ^= 1;
  mirror.server().Serve(mirror.PathOf("bash"), deb);
  const Error error = MustFail(Build());
  CHECK(error.code() == Code::kIntegrity);
  CHECK_CONTAINS(error.message(), "Debian package bash");
  CHECK(Must(ListDirectory(Open()->store.blobs().directory())).empty());
}

TEST_CASE_METHOD(Site, "MissingMirrorOrKeyringIsCouldNotCheck") {
  policy = ReplaceAll(mirror.PolicyToml(), "/debian/", "/elsewhere/");
  CHECK(Pin().FailedWith(Code::kUnavailable));
  policy = ReplaceAll(mirror.PolicyToml(), "keyring.gpg", "absent.gpg");
  CHECK(Pin().FailedWith(Code::kUnavailable));
}

TEST_CASE_METHOD(Site, "FetchesTheKernelThatTheMetapackageNames") {
  const ToolPackage kernel = Must(FetchKernelPackage(*Open()));
  CHECK(kernel.release.ToString() == "linux-image-6.12.1-cloud-amd64@6.12.1-1");
  REQUIRE(kernel.files.size() == 1);
  CHECK(Must(kernel.files.at("boot/vmlinuz-6.12.1-cloud-amd64").ReadAll()) == "kernel");
  offline = true;
  Must(FetchKernelPackage(*Open()));
  policy += "[lists]\ndeny = [\"deb:linux-image-6.12.1-cloud-amd64\"]\n";
  CHECK_FALSE(FetchKernelPackage(*Open()));
}

}  // namespace
}  // namespace tidegate::test
