#include "registry-mirror/pypi/project_page.h"

#include "core/pypi/traits.h"
#include "core/text.h"
#include "registry-mirror/pypi/release.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

using Releases = std::vector<pypi::IndexRelease>;

Result<Releases> Read(std::string_view media_type, std::string_view body) {
  const SharedBytes bytes(TRY(pypi::DigestProjectPage(
      {Must(Url::Parse("https://index.example/simple/a-b/")), media_type, body},
      Must(PackageId::Parse(pypi::kEcosystem, "a-b")))));
  return pypi::Listing::Read(bytes).value().releases;
}

TEST_CASE("JsonAndHtmlProjectPagesReadAlike") {
  const Hash hash = Hash::Of(HashAlgorithm::kSha256, "");
  const std::string json = fmt::format(R"({{"name": "A.b", "files": [
    {{"filename": "A.b-9.tar.gz", "url": "A.b-9.tar.gz", "yanked": true, "core-metadata": false,
      "dist-info-metadata": true}},
    {{"filename": "a_b-10+cpu-py3-none-any.whl", "url": "/f/a_b-10%2Bcpu-py3-none-any.whl?x&y",
      "hashes": {{"sha256": "{0}"}}, "core-metadata": {{"sha256": "{0}"}}, "yanked": false,
      "requires-python": ">=3,<4", "upload-time": "1970-01-01T00:01:00.5Z"}},
    {{"filename": "a-b-c-11.tar.gz"}}, {{"filename": "a_b-12-py2.7.egg"}}, 7]}})",
                                       hash.Hex());
  const std::string html = fmt::format(R"(<!DOCTYPE html><!-- <a href="a-b-13.zip"> -->
    <script>"<a href='a-b-14.zip'>"</SCRIPT><A HREF=A.b-9.tar.gz data-yanked>text</A><br/>
    <a href='/f/a_b-10%2Bcpu-py3-none-any.whl?x&amp;y#sha256={0}' data-requires-python=">=3,&#x3c;4"
       data-dist-info-metadata="sha256={0}" data-upload-time = "1970-01-01T00:01:00Z">
    <a href="a-b-c-11.tar.gz"><a href="a_b-12-py2.7.egg"><a href="mailto:me">)",
                                       hash.Hex());

  for (const Releases& releases :
       {Must(Read("application/json", json)), Must(Read("text/html", html))}) {
    REQUIRE(releases.size() == 2);
    CHECK(releases[0].version().ToString() == "10+cpu");
    CHECK(releases[0].files().at(0).uploaded == 60);
    CHECK_FALSE(releases[0].files().at(0).yanked);
    const pypi::IndexFile& wheel = releases[0].files().at(0);
    CHECK(wheel.url.secret_text() == "https://index.example/f/a_b-10%2Bcpu-py3-none-any.whl?x&y");
    CHECK(wheel.sha256 == Integrity(hash));
    CHECK(wheel.metadata_sha256 == Integrity(hash));
    CHECK(wheel.requires_python == ">=3,<4");
    CHECK(releases[1].files().at(0).yanked == "");
    CHECK_FALSE(releases[1].files().at(0).has_metadata);
  }
  for (std::size_t size = 0; size < json.size(); ++size) {
    CHECK_FALSE(Read("application/json", json.substr(0, size)));
  }
  for (std::size_t size = 0; size < html.size(); ++size) {
    const Result<Releases> part = Read("text/html", html.substr(0, size));
    CHECK((part ? !part->empty() : part.FailedWith(Code::kUnavailable)));
  }
}

TEST_CASE("JunkIsNotMistakenForAProjectWithNoFiles") {
  for (const auto& [type, body] : std::vector<std::pair<const char*, const char*>>{
           {"text/html", "<html><a href='/login'>Sign in</a></html>"},
           {"text/html", "<meta name='pypi:repository-version' content='2.0'>"},
           {"text/html", "<a href='ftp://files.example/a-b-1.zip'>"},
           {"text/plain", "<a href='a-b-1.zip'>"},
           {"application/json", R"({"error": "busy"})"},
           {"application/json", R"({"name": "other", "files": []})"},
           {"application/json", R"({"meta": {"api-version": "2.0"}, "files": []})"}}) {
    INFO(body);
    CHECK(Read(type, body).FailedWith(Code::kUnavailable));
  }
  CHECK(Must(Read("text/html", "<h1>Links for a-b</h1>")).empty());
  CHECK(Must(Read("application/json", R"({"files": []})")).empty());
}

TEST_CASE("LinksAreFoundOnceEachInUntidyHtml") {
  for (const std::string& page : std::vector<std::string>{
           "<p><a href=a-b-1.zip>one<p>two<div>three</a></div>",
           "<table><SVG><desc><![CDATA[a]]>x<tr><td><a href=a-b-1.zip></table>",
           "<meta charset=latin1>\xE9\r\n<a href=a-b-1&period;zip>\r\n",
           ReplaceAll(std::string(200'000, '.'), ".", "<span>") + "<a href=a-b-1.zip>"}) {
    const Releases releases = Must(Read("text/html", page));
    REQUIRE(releases.size() == 1);
    CHECK(releases[0].files().size() == 1);
  }
  for (const char* end : {"<a href='a-b-2", "<a href=a-b-2.zip ", "<!-- ", "<script>"}) {
    CHECK_CONTAINS(MustFail(Read("text/html", std::string("<a href=a-b-1.zip>") + end)).message(),
                   "cut short");
  }
}

TEST_CASE("FileIsNotJudgedByItsNeighbourOnThePage") {
  const std::string first = "<a href=https://files.example/a_b-1-py2-none-any.whl>";
  const Releases releases = Must(Read("text/html", first + R"(
      <a href=https://files.example/a_b-1-py3-none-any.egg>
      <a href=https://files.example/a_b-10-py3-none-any.whl>
      <a href=https://files.example.example/a-b-2-py3-none-any.whl>
      <a href=https://files.example/a-b-3-py3-none-any.whl>
      <a href=https://files.example/x/../a_b-1-py3-none-any.whl>)"));
  REQUIRE(releases.size() == 4);
  CHECK(releases[2].files().at(0).url.host() == "files.example.example");
  REQUIRE(releases[3].files().size() == 2);
  CHECK(releases[3].files()[1].url.secret_text() == "https://files.example/a_b-1-py3-none-any.whl");
  CHECK_FALSE(Read("text/html", first + "<a href=https://files.example@b.example/a-b-1.zip>"));
  CHECK_FALSE(Read("text/html", first + "<a href='https://files.example/\1/a-b-1.zip'>"));
}

TEST_CASE("EmptyYankReasonInJsonIsNoYank") {
  const Releases releases = Must(Read(
      "application/json", R"({"files":[{"filename":"a-b-1.zip","url":"a-b-1.zip","yanked":""}]})"));
  CHECK_FALSE(releases.at(0).files().at(0).yanked);
}

TEST_CASE("FileAddedLateChangesItsRelease") {
  const std::string old_file = "<a href=a-b-1.0.zip data-yanked=bad data-upload-time=1970-01-02>";
  const std::string new_file = "<a href=a-b-1.0.0.tar.gz data-upload-time=1970-01-03>";
  const auto release = [](const std::string& html) { return Must(Read("text/html", html)).at(0); };
  const pypi::IndexRelease both = release(new_file + old_file);
  CHECK(release(old_file).files().at(0).yanked == "bad");
  CHECK(both.Fingerprint() != release(old_file).Fingerprint());
  CHECK(both.Fingerprint() == release("<base href=/moved/>" + old_file + new_file).Fingerprint());
}

}  // namespace
}  // namespace tidegate::test
