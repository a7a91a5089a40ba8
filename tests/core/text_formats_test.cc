#include "core/digest.h"
#include "core/integrity.h"
#include "core/json_writer.h"
#include "core/npm/traits.h"
#include "core/package_id.h"
#include "core/pypi/traits.h"
#include "core/text_file.h"
#include "core/timestamp.h"
#include "core/toml.h"
#include "core/tree_path.h"
#include "core/unicode.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

TEST_CASE("TextReadsAlikeInEachEncodingAndIsWrittenBackAsItWas") {
  using namespace std::string_literals;
  for (const std::string& bytes : {"z\u00E9\n"s, "\xEF\xBB\xBFz\u00E9\n"s, "\xFF\xFEz\0\xE9\0\n\0"s,
                                   "\xFE\xFF\0z\0\xE9\0\n"s}) {
    CHECK(Must(DecodeText(bytes)) == "z\u00E9\n");
    CHECK(Must(EncodeLike(bytes, "z\u00E9\n")) == bytes);
    CHECK(Must(ReadListLines(bytes)).at(0).text == "z\u00E9");
  }
  CHECK(MustFail(DecodeText("\xFF\xFEz")).message() == "not valid UTF-16LE");
  CHECK_FALSE(ReadListLines("z\0\n\0"s));
}

TEST_CASE("MalformedUtf8IsReplacedByteByByte") {
  CHECK(WithValidUtf8("\u00E9\xC0\xAF\xED\xA0\x80\xE2\x82") ==
        "\u00E9" + EncodeUtf8(std::u32string(7, 0xFFFD)));
}

TEST_CASE("DigestHasOneSpelling") {
  const std::string abc = "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
  CHECK(Digest::Of("abc").ToString() == abc);
  CHECK(Must(Digest::Parse(abc)) == Digest::Of("abc"));
  CHECK_FALSE(Digest::Parse(abc.substr(7)));
  CHECK_FALSE(Digest::Parse(abc + "0"));
  CHECK_FALSE(Digest::Parse("sha256:B" + abc.substr(8)));
}

TEST_CASE("IntegrityKeepsTheStrongestAlgorithmAndAcceptsAnyOfItsHashes") {
  const auto text = [](HashAlgorithm algorithm, std::string_view content) {
    return Integrity(Hash::Of(algorithm, content)).ToString();
  };
  const auto integrity = Integrity::Parse(text(HashAlgorithm::kSha1, "weak") + " md5-AAAA " +
                                          text(HashAlgorithm::kSha512, "a") + "\n" +
                                          text(HashAlgorithm::kSha512, "b"));
  REQUIRE(integrity);
  CHECK(integrity->Accepts(Hash::Of(HashAlgorithm::kSha512, "a")));
  CHECK(integrity->Accepts(Hash::Of(HashAlgorithm::kSha512, "b")));
  CHECK_FALSE(integrity->Accepts(Hash::Of(HashAlgorithm::kSha1, "weak")));

  CHECK_FALSE(Integrity::Parse(""));
  CHECK_FALSE(Integrity::Parse("md5-AAAA"));
  CHECK_FALSE(Integrity::Parse(text(HashAlgorithm::kSha1, "weak") + " sha512-damaged"));
}

TEST_CASE("PrintableSpellsOutWhatCouldDriveATerminal") {
  CHECK(Printable("café \x1b[2J\n") == "café \\u{1b}[2J\\u{a}");
  CHECK(Printable(EncodeUtf8(std::u32string{0x202E, 0x9B})) == "\\u{202e}\\u{9b}");
  CHECK(Printable("a\xFF") == "a\xEF\xBF\xBD");
}

TEST_CASE("TimestampsReadAlikeInEveryRegistrysSpelling") {
  for (const char* text :
       {"2020-02-29T12:00:00.000Z", "2020-02-29T12:00:00+00:00", "2020-02-29T14:00:00.123456+02:00",
        "2020-02-29T12:00:00", "2020-02-29T12:00:00.123456+00:00"}) {
    CHECK(ParseTimestamp(text) == 1'582'977'600);
  }
  CHECK(FormatTimestamp(1'582'977'600) == "2020-02-29T12:00:00Z");
  CHECK(ParseTimestamp("1999-12-31T23:58:57.000Z") == 946'684'737);
  CHECK_FALSE(ParseTimestamp("2020-13-01T12:00:00.000Z"));
  CHECK_FALSE(ParseTimestamp("yesterday"));
}

TEST_CASE("TreePathsCannotLeaveTheirRoot") {
  CHECK(Must(CleanPath("./a//b/.")) == "a/b");
  CHECK_FALSE(CleanPath("a/../b"));
  CHECK_FALSE(CleanPath(std::string("a\0b", 3)));
  CHECK_FALSE(CleanPath(std::string(256, 'x')));
  CHECK(ResolvePath("a/b", "../c") == "a/c");
  CHECK_FALSE(ResolvePath("a", "../../c"));
  CHECK_FALSE(ResolvePath("a", "/c"));
  CHECK(RelativePath("node_modules/@s", "packages/a") == "../../packages/a");
  CHECK_FALSE(IsWithin("ab", "a"));
}

TEST_CASE("PackageNamesAreSafeInUrlsAndPaths") {
  for (const char* name : {"express", "@types/node", "JSONStream", "lodash.get"}) {
    CHECK(PackageId::Parse(npm::kEcosystem, name));
  }
  for (const char* name : {"", "..", "a/b", "@a/..", "@a/b/c", "a?b", "a#b", "a%2fb", "a b", "é"}) {
    CHECK_FALSE(PackageId::Parse(npm::kEcosystem, name));
  }
  CHECK(Must(PackageId::Parse(pypi::kEcosystem, "Foo._-Bar")).name() == "foo-bar");
}

TEST_CASE("JsonTakesTheLastOfRepeatedKeysAsJavaScriptDoes") {
  CHECK(Must(JsonDocument::Parse(R"({"name": "a", "name": "b"})"))["name"].Text() == "b");
}

TEST_CASE("SyntaxErrorsNameTheirLine") {
  CHECK_CONTAINS(MustFail(JsonDocument::Parse("{\n\"a\": 1,\n}")).message(), "line 3");
  CHECK_CONTAINS(MustFail(ParseToml("a = 1\nb = \n")).message(), "line 2");
  CHECK_CONTAINS(MustFail(CheckNoConflictMarkers("{\n\n<<<<<<< HEAD\n")).message(), "line 3");
  CHECK_CONTAINS(MustFail(CheckNoConflictMarkers("<<<<<<< HEAD\n")).message(), "line 1");
}

TEST_CASE("WrittenStringsReadBackUnchanged") {
  const std::string awkward = "quote \" slash \\ line \n delete \x7F é";
  CHECK(Must(ParseToml("a = " + TomlString(awkward)))["a"].Text() == awkward);
  CHECK(Must(JsonDocument::Parse(Json::Object({{"a", awkward}}).Pretty()))["a"].Text() == awkward);
}

}  // namespace
}  // namespace tidegate::test
