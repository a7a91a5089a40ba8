#include "verifier/npm/package_archive.h"

#include "core/npm/traits.h"
#include "core/text.h"
#include "support/catch.h"
#include "support/npm_registry.h"
#include "support/temp_dir.h"
#include "verifier/tar.h"

namespace tidegate::test {
namespace {

using npm::PackageArchive;

const Member kManifest{"package/package.json", R"({"name": "a", "version": "1.0.0"})"};

Result<PackageArchive> Inspect(const std::string& bytes) {
  Spool spool(std::filesystem::temp_directory_path());
  const VerifiedArchive archive =
      Must(VerifiedArchive::Verify({{"the test", *Integrity::Parse(IntegrityOf(bytes))}}, bytes));
  return PackageArchive::Inspect(archive, {Must(PackageId::Parse(npm::kEcosystem, "a")), "1.0.0"},
                                 spool);
}

std::string PathsIn(const std::string& bytes) {
  const PackageArchive archive = Must(Inspect(bytes));
  std::vector<std::string> paths;
  for (const auto& [path, file] : archive.files()) paths.push_back(path);
  return Join(paths, " ");
}

/// Without the two zero blocks that end a tar stream.
std::string Unterminated(const std::vector<Member>& members) {
  const std::string tar = MakeArchive(members);
  return tar.substr(0, tar.size() - 1024);
}

/// A manifest, then "package/notes.txt" behind a pax header that holds `records`.
std::string WithPaxHeader(const std::string& records) {
  constexpr std::size_t kTypeOffset = 156;
  constexpr std::size_t kChecksumOffset = 148;
  std::string header = Unterminated({{"pax", records}});
  header[kTypeOffset] = 'x';
  const std::uint64_t checksum = *ParseUnsigned(header.substr(kChecksumOffset, 6), 8);
  header.replace(kChecksumOffset, 6, fmt::format("{:06o}", checksum + 'x' - '0'));
  return Unterminated({kManifest}) + header + MakeArchive({{"package/notes.txt", "x"}});
}

TEST_CASE("RefusesAPaxHeaderThatNpmWouldReadAsAnotherFile") {
  CHECK(PathsIn(WithPaxHeader("18 path=package/b\n")) == "b package.json");
  CHECK(PathsIn(WithPaxHeader("15 comment=x\ny\n")) == "notes.txt package.json");
  for (const char* records :
       {"44 comment=x\n29 path=package/package.json\nx\n", "019 path=package/b\n",
        "18 path=package/\xFF\n", "18 path=package/bx", "12 size=0x1\n", "8 path=\n"}) {
    INFO(records);
    CHECK_CONTAINS(MustFail(Inspect(WithPaxHeader(records))).message(), "take differently");
  }
  // As Python's tarfile writes a name in Latin-1.
  CHECK(ListTar(Content(WithPaxHeader("18 path=package/\xFF\n"))));
}

TEST_CASE("RejectsArchiveWithOneFlippedBit") {
  const std::string good = TarballOf({"a"});
  const std::vector<Pin> pins = {{"the lockfile", *Integrity::Parse(IntegrityOf(good))}};
  for (std::size_t bit = 0; bit < 8 * good.size(); ++bit) {
    std::string bad = good;
    bad[bit / 8] = static_cast<char>(bad[bit / 8] ^ (1 << (bit % 8)));
    REQUIRE(VerifiedArchive::Verify(pins, bad).FailedWith(Code::kIntegrity));
  }
}

TEST_CASE("ArchiveMustMatchEveryPinEvenAWeakerOne") {
  const std::vector<Pin> pins = {
      {"the lockfile", Integrity(Hash::Of(HashAlgorithm::kSha1, "x"))},
      {"the registry", Integrity(Hash::Of(HashAlgorithm::kSha512, "y"))}};
  CHECK_CONTAINS(MustFail(VerifiedArchive::Verify(pins, "x")).message(), "the registry pins");
  CHECK_CONTAINS(MustFail(VerifiedArchive::Verify(pins, "y")).message(), "the lockfile pins");
}

TEST_CASE("ReadsLongPathsInEveryTarDialect") {
  const std::string path = std::string(90, 'd') + "/é" + std::string(80, 'f');
  for (const Format format : {Format::kPax, Format::kGnuTar, Format::kUstar}) {
    CHECK(PathsIn(Gzip(MakeArchive({kManifest, {"package/" + path}}, format))) ==
          path + " package.json");
  }
}

TEST_CASE("AcceptsTheUntidyStreamsThatNpmAccepts") {
  const std::string first = Unterminated({kManifest});
  const std::string second = Unterminated({{"package/z.js", "1"}});
  const std::string zero_block(512, '\0');
  CHECK(PathsIn(first + second) == "package.json z.js");
  CHECK(PathsIn(Gzip(first) + Gzip(second)) == "package.json z.js");
  CHECK(PathsIn(Gzip(first + second) + zero_block) == "package.json z.js");
  CHECK(PathsIn(first + zero_block + second) == "package.json z.js");
  CHECK(PathsIn(first + std::string(512, 'x') + second) == "package.json z.js");
  CHECK(PathsIn(first + zero_block + zero_block + second) == "package.json");
  CHECK(Inspect(Gzip(first) + "more").FailedWith(Code::kUnsafeArchive));
}

TEST_CASE("RefusesGzipCutShortAtAnyByte") {
  const std::string whole = TarballOf({"a"});
  for (std::size_t size = 0; size < whole.size(); ++size) {
    REQUIRE(Inspect(whole.substr(0, size)).FailedWith(Code::kUnsafeArchive));
  }
}

TEST_CASE("RefusesPathsThatEscapeOrContradictEachOther") {
  for (const char* path :
       {"package/../../x", "../x", "package/a/../../../x", "package/package.json/x"}) {
    INFO(path);
    CHECK(Inspect(MakeArchive({kManifest, {path, "x"}})).FailedWith(Code::kUnsafeArchive));
  }
}

TEST_CASE("RefusesDecompressionBomb") {
  const std::string zeros = Gzip(std::string(8 << 20, '\0'));
  std::string bomb = TarballOf({"a"});
  for (int i = 0; i < 200; ++i) bomb += zeros;
  CHECK_CONTAINS(MustFail(Inspect(bomb)).message(), "decompression bomb");
}

TEST_CASE("RefusesArchiveOfAnotherRelease") {
  CHECK(Inspect(TarballOf({"b"})).FailedWith(Code::kIntegrity));
  CHECK(Inspect(TarballOf({"a", "1.0.1"})).FailedWith(Code::kIntegrity));
  CHECK(Inspect(TarballOf({"a", "1.0.0", R"("name": "b")"})).FailedWith(Code::kIntegrity));
  CHECK(Inspect(TarballOf({"a", "v1.0.0"})));
}

TEST_CASE("DropsLinksWithAWarningAndClearsSetuid") {
  const PackageArchive archive = Must(
      Inspect(MakeArchive({kManifest,
                           {"package/out", "/etc", 0777, Member::Kind::kSymlink},
                           {"package/hard", "package/package.json", 0644, Member::Kind::kHardLink},
                           {"package/tool", "x", 04700}})));
  CHECK(archive.files().size() == 2);
  CHECK(archive.files().at("tool").mode == 0744);
  CHECK_CONTAINS(archive.warnings().at(0), "dropped 2 links");
}

TEST_CASE("KnowsCarriedPackagesEvenWithoutAReadableManifest") {
  const PackageArchive archive = Must(Inspect(TarballOf(
      {"a", "1.0.0", "", {{"node_modules/b/lib/index.js"}, {"node_modules/@s/c/package.json"}}})));
  CHECK(archive.packages().size() == 3);
  CHECK(archive.packages().contains("node_modules/b"));
}

TEST_CASE("ReadsManifestsThatOnlyJavaScriptWouldAccept") {
  CHECK(Inspect(
      TarballOf({"a", "1.0.0", R"("about": "cut \ud83d", "n": 123456789012345678901234)"})));
  CHECK(Inspect(MakeArchive({{kManifest.path, "\xEF\xBB\xBF" + kManifest.content}})));
  CHECK(Inspect(TarballOf({"a", "1.0.0", "\"author\": \"Ren\xE9\""})));
}

TEST_CASE("BindingGypImpliesAnInstallScriptUnlessThePackageOptsOut") {
  const auto scripts = [](const std::string& fields) {
    const PackageArchive archive =
        Must(Inspect(TarballOf({"a", "1.0.0", fields, {{"binding.gyp"}}})));
    std::string text;
    for (const auto& script : archive.packages().at("").scripts) text += script.command + ";";
    return text;
  };
  CHECK(scripts(R"("scripts": {"postinstall": "post", "prepare": "no"})") ==
        "node-gyp rebuild;post;");
  CHECK(scripts(R"("scripts": {"preinstall": "pre"})") == "pre;");
  CHECK(scripts(R"("gypfile": false)").empty());
}

}  // namespace
}  // namespace tidegate::test
