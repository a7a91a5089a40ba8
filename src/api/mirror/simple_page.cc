#include "api/mirror/simple_page.h"

#include <ranges>

#include "api/mirror/escaping.h"
#include "api/mirror/refusal.h"
#include "core/text.h"

namespace tidegate::api {
namespace {

/// Oldest first, as indexes list them.
std::vector<pypi::IndexFile> ShownFiles(const PackageId& package, const mirror::PypiOffer& offer,
                                        bool explains_as_yanks) {
  std::vector<pypi::IndexFile> files;
  for (const auto& release : std::views::reverse(offer.allowed)) {
    files.insert(files.end(), release.files.begin(), release.files.end());
  }
  if (!explains_as_yanks) return files;
  for (const auto& left : std::views::reverse(offer.withheld)) {
    for (const pypi::IndexFile& file : left.files) {
      files.emplace_back(file).yanked = WhyWithheld(package, left);
    }
  }
  return files;
}

std::string LinkTo(const PackageId& package, const pypi::IndexFile& file) {
  return fmt::format("../../files/{}/{}", package.name(), PercentEncoded(file.filename, "-._"));
}

std::string HexOf(const Integrity& sha256) {
  return sha256.hashes().front().Hex();
}

}  // namespace

std::string SimpleJson(const PackageId& package, const mirror::PypiOffer& offer,
                       bool explains_as_yanks) {
  Json files = Json::Array();
  for (const pypi::IndexFile& file : ShownFiles(package, offer, explains_as_yanks)) {
    Json hashes = Json::Object();
    if (file.sha256) hashes.Add("sha256", HexOf(*file.sha256));
    Json json = Json::Object(
        {{"filename", file.filename}, {"url", LinkTo(package, file)}, {"hashes", hashes}});
    if (!file.requires_python.empty()) json.Add("requires-python", file.requires_python);
    if (file.uploaded) json.Add("upload-time", FormatTimestamp(*file.uploaded));
    if (file.yanked) json.Add("yanked", file.yanked->empty() ? Json(true) : Json(*file.yanked));
    if (file.metadata_sha256) {
      json.Add("core-metadata", Json::Object({{"sha256", HexOf(*file.metadata_sha256)}}));
    }
    files.Push(std::move(json));
  }
  // Version 1.1 would promise each file's size, which an upstream need not give.
  Json page =
      Json::Object({{"meta", Json::Object({{"api-version", "1.0"}})}, {"name", package.name()}});
  return page.Add("files", std::move(files)).Compact();
}

std::string SimpleHtml(const PackageId& package, const mirror::PypiOffer& offer,
                       bool explains_as_yanks) {
  std::string html = fmt::format(
      "<!DOCTYPE html>\n<html><head><meta name=\"pypi:repository-version\" content=\"1.0\">"
      "<title>Links for {}</title></head><body>\n",
      package.name());
  for (const pypi::IndexFile& file : ShownFiles(package, offer, explains_as_yanks)) {
    const auto add = [&](std::string_view name, std::string_view value) {
      html += fmt::format(" {}=\"{}\"", name, HtmlEscaped(value));
    };
    html += "<a";
    add("href", LinkTo(package, file) + (file.sha256 ? "#sha256=" + HexOf(*file.sha256) : ""));
    if (!file.requires_python.empty()) add("data-requires-python", file.requires_python);
    if (file.uploaded) add("data-upload-time", FormatTimestamp(*file.uploaded));
    if (file.yanked) add("data-yanked", *file.yanked);
    if (file.metadata_sha256) add("data-core-metadata", "sha256=" + HexOf(*file.metadata_sha256));
    html += fmt::format(">{}</a><br>\n", HtmlEscaped(file.filename));
  }
  return html + "</body></html>\n";
}

}  // namespace tidegate::api
