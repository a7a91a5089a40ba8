#include "registry-mirror/pypi/project_page.h"

#include <functional>
#include <map>
#include <memory>

#include "core/json_reader.h"
#include "core/pypi/filename.h"
#include "core/text.h"
#include "registry-mirror/pypi/html_tags.h"

namespace tidegate::pypi {
namespace {

using FilesByVersion = std::map<Version, std::vector<IndexFile>, std::greater<>>;

Error NotAProjectPage() {
  return {Code::kUnavailable, "the answer is not a list of the package's files"};
}

/// PEP 629: a client must refuse a major version that it does not know. None given means 1.0.
Status CheckApiVersion(std::string_view version) {
  if (version.empty() || Cut(version, ".").first == "1") return Ok{};
  return Error(Code::kUnavailable, "the index speaks version {:.20} of the Simple API, not 1",
               version)
      .Hint("use an index that offers version 1, or a later tidegate");
}

std::optional<Integrity> Sha256Of(std::string_view hex) {
  const auto hash = Hash::FromHex(HashAlgorithm::kSha256, ToLower(hex));
  return hash ? std::optional(Integrity(*hash)) : std::nullopt;
}

std::optional<Integrity> Sha256InAttribute(std::string_view text) {
  return Consume(text, "sha256=") ? Sha256Of(Cut(text, "&").first) : std::nullopt;
}

Result<IndexFile> FileOf(JsonView entry, const Url& base) {
  if (entry["url"].Text().empty()) return NotAProjectPage();
  const JsonView yanked = entry["yanked"];
  const JsonView metadata =
      entry["core-metadata"] ? entry["core-metadata"] : entry["dist-info-metadata"];
  return IndexFile{
      .filename = entry["filename"].Text(),
      .url = TRY(base.Resolve(entry["url"].Text())),
      .sha256 = Sha256Of(entry["hashes"]["sha256"].Text()),
      .uploaded = ParseTimestamp(entry["upload-time"].Text()),
      .yanked = yanked.IsTrue() || yanked.String() ? std::optional(yanked.Text()) : std::nullopt,
      .requires_python = entry["requires-python"].Text(),
      .has_metadata = metadata.IsTrue() || metadata.IsObject(),
      .metadata_sha256 = Sha256Of(metadata["sha256"].Text()),
  };
}

Result<FilesByVersion> ReadJson(const ProjectPage& page, const PackageId& package) {
  const JsonDocument json = TRY(JsonDocument::Parse(page.body));
  TRY(CheckApiVersion(json["meta"]["api-version"].Text()));
  const bool names_another =
      json["name"] && NormalizePypiName(json["name"].Text()) != package.name();
  if (names_another || !json["files"].IsArray()) return NotAProjectPage();
  FilesByVersion files;
  for (const JsonView entry : json["files"].Items()) {
    if (const auto version = VersionInFilename(package, entry["filename"].Text())) {
      files[*version].push_back(TRY(FileOf(entry, page.url)));
    }
  }
  return files;
}

/// Installers go by a link's target, not by its text.
std::string FilenameIn(std::string_view link) {
  const std::string_view path = link.substr(0, link.find_first_of("?#"));
  return PercentDecoded(path.substr(path.rfind('/') + 1));
}

Result<IndexFile> FileOf(const HtmlTag& anchor, std::string_view link, const Url& base) {
  const auto [target, fragment] = Cut(link, "#");
  const std::string metadata =
      anchor.Attribute("data-core-metadata")
          .value_or(anchor.Attribute("data-dist-info-metadata").value_or("false"));
  return IndexFile{
      .filename = FilenameIn(link),
      .url = TRY(base.Resolve(target)),
      .sha256 = Sha256InAttribute(fragment),
      .uploaded = ParseTimestamp(anchor.Attribute("data-upload-time").value_or("")),
      .yanked = anchor.Attribute("data-yanked"),
      .requires_python = anchor.Attribute("data-requires-python").value_or(""),
      .has_metadata = metadata != "false",
      .metadata_sha256 = Sha256InAttribute(metadata),
  };
}

Result<FilesByVersion> ReadHtml(const ProjectPage& page, const PackageId& package) {
  const auto tags = FindHtmlTags(page.body, {"a", "base", "meta"});
  if (!tags) return Error(Code::kUnavailable, "the page is cut short");
  Url base = page.url;
  bool declares_api = false;
  FilesByVersion files;
  for (const HtmlTag& tag : *tags) {
    const std::string link(Trim(tag.Attribute("href").value_or("")));
    if (tag.name == "meta" && tag.Attribute("name") == "pypi:repository-version") {
      TRY(CheckApiVersion(tag.Attribute("content").value_or("")));
      declares_api = true;
    } else if (tag.name == "base" && !link.empty()) {
      base = TRY(page.url.Resolve(link));
    } else if (const auto version = VersionInFilename(package, FilenameIn(link))) {
      files[*version].push_back(TRY(FileOf(tag, link, base)));
    }
  }
  // Any web page is valid as an empty list, so one must show that it comes from an index.
  if (files.empty() && !declares_api && !Contains(page.body, ">Links for ")) {
    return NotAProjectPage();
  }
  return files;
}

Result<FilesByVersion> ReadFiles(const ProjectPage& page, const PackageId& package) {
  const std::string_view type = page.media_type;
  if (type == "application/json" || type.ends_with("+json")) return ReadJson(page, package);
  if (type == "text/html" || type.ends_with("+html")) return ReadHtml(page, package);
  return Error(Code::kUnavailable, "the answer's type is '{:.100}', not JSON or HTML", type);
}

}  // namespace

Result<std::vector<IndexRelease>> ReadProjectPage(const ProjectPage& page,
                                                  const PackageId& package) {
  FilesByVersion files_by_version =
      TRY(ReadFiles(page, package)
              .As(Code::kUnavailable)
              .While("reading " + page.url.Redacted())
              .Hint("check the index's URL, which usually ends in /simple/, and its token"));
  std::vector<IndexRelease> releases;
  releases.reserve(files_by_version.size());
  for (auto& [version, files] : files_by_version) releases.push_back({version, std::move(files)});
  return releases;
}

}  // namespace tidegate::pypi
