#include "ecosystems/pypi/archive.h"

#include <atomic>

#include "core/pypi/traits.h"
#include "support/catch.h"
#include "support/http_server.h"
#include "support/temp_dir.h"
#include "workflow/home/home.h"

namespace tidegate::test {
namespace {

struct ServedFile {
  static Hash Sha256(std::string_view text) { return Hash::Of(HashAlgorithm::kSha256, text); }

  Result<VerifiedFile> Fetch(const std::vector<Pin>& pins = {}, bool offline = false) const {
    WriteFile(folder / "policy.toml",
              fmt::format("version = 1\n[pypi]\nindex = '{}simple/'\n", server.url()));
    Progress progress;
    const auto context =
        Must(OpenContext({folder / "home", folder / "policy.toml", offline}, progress));
    const Release kit{Must(PackageId::Parse(pypi::kEcosystem, "kit")), "1.0"};
    return pypi::FetchFile(*context, *context->admission.ClearForReview({kit}), file, pins);
  }
  Path CachedPath() const { return folder / "home/archives/sha256" / Sha256(bytes).Hex(); }

  TempDir folder;
  HttpServer server;
  std::string bytes = std::string(1'000'000, 'w');
  pypi::IndexFile file{"kit.whl", Must(Url::Parse(server.url() + "kit.whl")),
                       Integrity(Sha256(bytes))};
};

TEST_CASE_METHOD(ServedFile, "PythonFileIsFetchedOnceAndThenComesFromTheCache") {
  server.Serve("/kit.whl", bytes);
  CHECK((Must(Must(Fetch()).content().ReadAll()) == bytes));
  const VerifiedFile cached = Must(Fetch({}, true));
  CHECK(server.CountRequests() == 1);
  FlipBit(CachedPath());
  CHECK((Must(cached.content().ReadAll()) == bytes));
}

TEST_CASE_METHOD(ServedFile, "PythonFileStartsAfreshAfterEachFailedAttempt") {
  std::atomic<int> attempts = 0;
  server.Handle("/kit.whl",
                [](const Request&) { return Response{302, "moved", {{"Location", "/moved"}}}; });
  server.Handle("/moved", [&](const Request&) {
    const int attempt = attempts++;
    if (attempt == 0) return Response{.body = bytes + bytes + bytes, .cut_off = true};
    return attempt == 1 ? Response{503, "busy"} : Response{.body = bytes};
  });
  CHECK((Must(Must(Fetch()).content().ReadAll()) == bytes));
  CHECK((Slurp(CachedPath()) == bytes));
}

TEST_CASE_METHOD(ServedFile, "PythonFileThatMissesAPinLeavesNothingBehind") {
  server.Serve("/kit.whl", bytes);
  const Error error =
      MustFail(Fetch({{"the lockfile", Integrity(Hash::Of(HashAlgorithm::kSha512, "other"))}}));
  CHECK(error.code() == Code::kIntegrity);
  CHECK_CONTAINS(error.message(), "kit.whl: the lockfile pins sha512-");
  server.Serve("/kit.whl", "other");
  CHECK_CONTAINS(MustFail(Fetch()).message(), "the index pins sha256-");
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / "home")) {
    const Path place = entry.path().parent_path();
    if (entry.is_regular_file() && place != folder / "home/last-seen/policy")
      CHECK(place == folder / "home");
  }
}

TEST_CASE_METHOD(ServedFile, "PythonFileDamagedInTheCacheIsNeverUsed") {
  server.Serve("/kit.whl", bytes);
  Must(Fetch());
  FlipBit(CachedPath());
  CHECK(Fetch({}, true).FailedWith(Code::kIntegrity));
  Must(Fetch());
  CHECK((Slurp(CachedPath()) == bytes));
}

TEST_CASE_METHOD(ServedFile, "PythonFileIsNotConfusedWithACachedSibling") {
  server.Serve("/kit.whl", bytes);
  Must(Fetch());
  const Pin both{"the lockfile", *Integrity::Parse(file.sha256->ToString() + " " +
                                                   Integrity(Sha256("sibling")).ToString())};
  server.Serve("/kit.whl", "sibling");
  file.sha256.reset();
  CHECK(Must(Fetch({both})).hash() == Sha256("sibling"));
}

TEST_CASE_METHOD(ServedFile, "PythonFileWithNoHashIsNotFetched") {
  file.sha256.reset();
  CHECK(Fetch().FailedWith(Code::kIntegrity));
  CHECK(server.CountRequests() == 0);
}

}  // namespace

}  // namespace tidegate::test
