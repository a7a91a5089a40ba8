#include "gate/feeds/feeds.h"

#include <array>

#include "core/npm/traits.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/text_file.h"
#include "core/toml.h"
#include "gate/feeds/feed_reader.h"
#include "support/catch.h"
#include "support/outside_data.h"
#include "support/temp_dir.h"

namespace tidegate::test {
namespace {

constexpr Timestamp kImportedAt = 1'800'000'000;

/// "npm:express".
PackageId Id(std::string_view text) {
  const auto [ecosystem, name] = Cut(text, ":");
  return Must(PackageId::Parse(EcosystemNamed(ecosystem).value(), name));
}

class Shelf {
 public:
  Status ImportPath(const Path& path, const FeedSource& source) const {
    FeedDraft draft = TRY(FeedDraft::Create(folder_ / "draft"));
    const FeedFormat format = TRY(std::filesystem::is_directory(path)
                                      ? ReadFeedFolder(path, source, draft)
                                      : ReadFeedFile(TRY(OpenFile(path)).get(), source, draft));
    return draft.Commit({.name = source.name, .updated_at = kImportedAt, .format = format},
                        folder_.path());
  }
  Status Import(std::string_view content, const FeedSource& source = {.name = "feed"}) const {
    WriteFile(folder_ / "input", content);
    return ImportPath(folder_ / "input", source);
  }
  Feeds Open() const { return Must(Feeds::Open(folder_.path())); }
  std::vector<Advisory> Advisories(std::string_view package) const {
    return Must(Open().AdvisoriesFor(Id(package)));
  }
  /// "typo:SUGGESTION", "hallucinated:" or "".
  std::string Listing(std::string_view package) const {
    const std::vector<ListedName> listings = Must(Open().ListingsOf(Id(package)));
    if (listings.empty()) return "";
    return (listings[0].kind == ListedName::Kind::kTypo ? "typo:" : "hallucinated:") +
           listings[0].suggestion;
  }
  std::string Popular(Ecosystem ecosystem) const {
    return Join(Must(Open().PopularNames(ecosystem)), " ");
  }

 private:
  TempDir folder_;
};

std::string Record(std::string_view members) {
  return fmt::format(
      R"({{"id":"X-1","affected":[{{"package":{{"ecosystem":"PyPI","name":"A_b"}},"versions":["1"]}}],{}}})",
      members);
}

TEST_CASE("PublishedOsvRecordsAreRightAtTheEdgesOfTheirRanges") {
  const std::optional<Path> records = OutsideData("names/osv");
  if (!records) return;
  const Shelf shelf;
  Must(shelf.ImportPath(*records, {.name = "osv"}));
  const std::vector<std::array<std::string_view, 4>> cases = {
      // The package, what the record is, affected versions, and unaffected ones.
      {"pypi:pyyaml", "critical", "0.1 5.3.1 5.4b2", "5.4 5.4.0 6.0"},
      {"npm:nanoid", "moderate", "3.0.0 3.1.30", "2.1.11 3.1.31"},
      {"npm:minimist", "high", "0.0.0 1.2.5", "1.2.6"},
      {"npm:ua-parser-js", "malware", "0.7.29 0.8.0 1.0.0", "0.7.28 0.7.30 0.8.1 1.0.1"},
      {"npm:@solana/web3.js", "malware", "1.95.6 1.95.7", "1.95.5 1.95.8"},
      {"npm:chalk", "malware", "5.6.1", "5.6.0 5.6.2"},
      {"npm:eslint-config-prettier", "malware", "8.10.1 10.1.7", "8.10.0 10.1.8"},
      {"npm:unused-imports", "malware", "0.0.1 9.9.0 odd", ""},
      {"pypi:0_8", "malware", "0.0.0.1", "0.0.1"},
  };
  for (const auto& [package, kind, affected, unaffected] : cases) {
    INFO(package);
    const std::vector<Advisory> found = shelf.Advisories(package);
    REQUIRE(found.size() == 1);
    CHECK((found[0].is_malware ? "malware" : NameOf(found[0].severity)) == kind);
    for (const std::string_view version : Words(affected)) CHECK(found[0].Affects(version));
    for (const std::string_view version : Words(unaffected)) CHECK_FALSE(found[0].Affects(version));
  }
  for (const char* withdrawn : {"pypi:fastapi", "pypi:lodestone", "npm:@amber-team/tsconfig"}) {
    CHECK(shelf.Advisories(withdrawn).empty());
  }
}

TEST_CASE("RecordIsMalwareByAliasAndRatedByItsVector") {
  const Shelf shelf;
  Must(shelf.Import(Record(R"("aliases":["MAL-1"],"details":"First.\nSecond.",
      "severity":[{"type":"CVSS_V3","score":"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"}])")));
  const Advisory advisory = shelf.Advisories("pypi:a.b").at(0);
  CHECK(advisory.is_malware);
  CHECK(advisory.severity == Severity::kCritical);
  CHECK(advisory.summary == "First.");
  CHECK(shelf.Advisories("npm:a-b").empty());
}

TEST_CASE("LatestRevisionOfAnAdvisoryCountsAcrossFeeds") {
  const Shelf shelf;
  Must(shelf.Import(Record(R"("modified":"2026-02-01T00:00:00Z","summary":"new")"), {.name = "a"}));
  Must(shelf.Import(Record(R"("modified":"2026-01-01T00:00:00Z","summary":"old")"), {.name = "b"}));
  Must(shelf.Import(Record(R"("withdrawn":"2026-01-15T00:00:00Z")"), {.name = "c"}));
  REQUIRE(shelf.Advisories("pypi:a-b").size() == 1);
  CHECK(shelf.Advisories("pypi:a-b")[0].summary == "new");
  Must(shelf.Import(Record(R"("withdrawn":"2026-03-01T00:00:00Z")"), {.name = "c"}));
  CHECK(shelf.Advisories("pypi:a-b").empty());
}

TEST_CASE("RecordCutShortAtAnyByteIsRefused") {
  const Shelf shelf;
  const std::string record = Record(R"("summary":"s")");
  for (std::size_t size = 0; size < record.size(); ++size) {
    CHECK(MustFail(shelf.Import(record.substr(0, size))).code() == Code::kBadInput);
  }
}

TEST_CASE("TypoTablesReadAlikeHoweverTheyWereSaved") {
  const Shelf shelf;
  Must(shelf.Import(GENERATE(
      as<std::string>{},
      "malicious_package,target_package,ecosystem,registry,classification,source\n"
      "1odash,lodash,npm,,homoglyph,x\nreqeusts,requests,pypi,,swap,x\nserd,serde,cargo,,x,x\n",
      "note,ecosystem,name,target,more\n\"a\" b,npm,1odash,lodash,5\"\n"
      "6\" c,pypi,reqeusts,requests,\"d\"\n",
      Must(EncodeLike("\xFF\xFE",
                      "ecosystem,name,target\r\nnpm,1odash,lodash\r\n"
                      "pypi,reqeusts,requests\r\n")),
      "ecosystem\tname\ttarget\nnpm\t1odash\tlodash\npypi\treqeusts\trequests",
      "\xEF\xBB\xBF# mine\r\nOur list\r\n\r\nEcosystem;Name;Target;Note\r\n;;;\r\n"
      "NPM; 1ODASH ;\"Lodash\";\"a;\"\"b\"\"\r\nc\"\r\n# more\r\nPyPI;Reqeusts;Requests;\r\n")));
  CHECK(shelf.Listing("npm:1odash") == "typo:lodash");
  CHECK(shelf.Listing("npm:1Odash") == "typo:lodash");
  CHECK(shelf.Listing("pypi:reqeusts") == "typo:requests");
  CHECK(shelf.Listing("pypi:1odash").empty());
  CHECK(shelf.Listing("npm:serd").empty());
}

TEST_CASE("HallucinatedNamesAreReadFromEachForm") {
  const Shelf shelf;
  Must(shelf.Import(
      GENERATE("ecosystem\tname\tsource\tregistered\npypi\tmade-up\tx\tyes\n",
               "# a\n\nMade.Up # b\n", "pypi:made_up\n", R"({"modulenotfound":"[]"}
{"modulenotfound":"[\"other\", \"made_up\"]"})"),
      {.name = "slop", .format = FeedFormat::kHallucinated, .ecosystem = pypi::kEcosystem}));
  CHECK(shelf.Listing("pypi:made-up") == "hallucinated:");
  CHECK_CONTAINS(Must(shelf.Open().ListingsOf(Id("pypi:made-up"))).at(0).reason, "'slop'");
}

TEST_CASE("ListIsRefusedRatherThanGuessedAt") {
  const Shelf shelf;
  const auto refusal = [&](std::string_view content, std::optional<FeedFormat> format = {}) {
    const Error error = MustFail(shelf.Import(content, {.name = "feed", .format = format}));
    return error.message() + "; " + error.hint();
  };
  CHECK_CONTAINS(refusal("npm:a\n"), "--format");
  CHECK_CONTAINS(refusal("a\n", FeedFormat::kKnownTypo), "--ecosystem");
  CHECK_CONTAINS(refusal("ecosystem,name,target\nnpm,a,b\n", FeedFormat::kPopular),
                 "its format is known-typo, not popular");
  CHECK_CONTAINS(refusal("ecosystem,name,target\nnpm,a,b\nnpm,reac"), "line 3: the file ends");
  CHECK_CONTAINS(refusal("ecosystem,name,target\nnpm,\"a,b\n"), "line 2: a quote is never closed");
  CHECK_CONTAINS(refusal("npm:Not Found\n", FeedFormat::kPopular), "not package names");
}

TEST_CASE("OnlyTheTopOfDownloadCountsIsPopular") {
  const Shelf shelf;
  Must(shelf.Import(R"({"tail":3,"JSONStream":80,"rows":1,"react":90})", {.name = "a", .top = 2}));
  Must(shelf.Import(R"({"rows":[{"project":"Boto3","download_count":9},
                                {"project":"unused","download_count":0}]})",
                    {.name = "b"}));
  CHECK(shelf.Popular(npm::kEcosystem) == "react JSONStream");
  CHECK(shelf.Popular(pypi::kEcosystem) == "boto3");
  Must(shelf.Import("npm:react\nnpm:vue\n", {.name = "c", .format = FeedFormat::kPopular}));
  CHECK(shelf.Popular(npm::kEcosystem) == "react JSONStream vue");
}

TEST_CASE("ConfiguredFeedMustBePresentAndFresh") {
  const Shelf shelf;
  const FeedSettings settings{.max_age_days = 2, .sources = {{.name = "feed"}}};
  const Error missing = MustFail(shelf.Open().CheckFresh(settings, kImportedAt));
  CHECK(missing.code() == Code::kUnavailable);
  CHECK_CONTAINS(missing.hint(), "tidegate feeds update");

  Must(shelf.Import(Record(R"("summary":"s")")));
  const Timestamp deadline = kImportedAt + 2 * kSecondsPerDay;
  CHECK(shelf.Open().CheckFresh(settings, deadline));
  CHECK_FALSE(shelf.Open().CheckFresh(settings, deadline + 1));
  CHECK_FALSE(shelf.Open().CheckFresh(settings, kImportedAt - 2 * kSecondsPerDay));
  CHECK(shelf.Open().CheckFresh({}, deadline + kSecondsPerDay * 100));
}

TEST_CASE("FeedSourcesInAPolicyAreChecked") {
  const auto read = [](const std::string& sources) -> Result<FeedSettings> {
    const JsonDocument document = Must(ParseToml("source = [" + sources + "]"));
    const SettingsReader table(document.root());
    FeedSettings settings;
    ReadFeedSettings(table, "/etc/gate", settings);
    TRY(table.Finish());
    return settings;
  };
  CHECK(Must(read(R"({name="a", url="./osv/"})")).sources.at(0).url == "/etc/gate/osv");
  CHECK_CONTAINS(MustFail(read(R"({name="../a", url="x"})")).message(), "cannot name a feed");
  CHECK_CONTAINS(MustFail(read(R"({name="a"})")).message(), "source[1].url");
  CHECK_CONTAINS(MustFail(read(R"({name="a", url="http://feeds.example/x"})")).message(), "https");
  CHECK_CONTAINS(MustFail(read(R"({name="a", url="x", format="y"})")).message(), "choose from");
  CHECK_CONTAINS(MustFail(read(R"({name="a", url="x"}, {name="a", url="y"})")).message(),
                 "already");
}

}  // namespace
}  // namespace tidegate::test
