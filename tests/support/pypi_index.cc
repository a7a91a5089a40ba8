#include "support/pypi_index.h"

#include "core/digest.h"
#include "core/package_id.h"
#include "core/pypi/traits.h"
#include "core/text.h"

namespace tidegate::test {
namespace {

Json HashesOf(std::string_view content) {
  return Json::Object({{"sha256", Digest::Of(content).Hex()}});
}

HttpServer::Handler PageHandler(const std::string& body) {
  return [body, etag = "\"" + Digest::Of(body).Hex() + "\""](const Request& request) {
    const auto held = request.headers.find("if-none-match");
    if (held != request.headers.end() && held->second == etag) return Response{.status = 304};
    return Response{
        .body = body,
        .headers = {{"Content-Type", "application/vnd.pypi.simple.v1+json"}, {"ETag", etag}}};
  };
}

}  // namespace

void PypiIndex::Publish(const PypiRelease& release) {
  const std::string name = pypi::NormalizeName(release.name);
  const std::string filename =
      fmt::format("{}-{}-py3-none-any.whl", ReplaceAll(name, "-", "_"), release.version);
  const std::string metadata = fmt::format("Metadata-Version: 2.4\nName: {}\nVersion: {}\n{}\n",
                                           release.name, release.version, release.metadata);
  server_.Serve("/files/" + filename + ".metadata", metadata);
  PythonPackage package{name, release.version};
  package.files = {{package.Stem() + ".dist-info/METADATA", metadata}};
  const std::string wheel = package.Wheel();
  server_.Serve("/files/" + filename, wheel);

  Json file = Json::Object({{"filename", filename},
                            {"url", "../../files/" + filename},
                            {"hashes", HashesOf(wheel)},
                            {"core-metadata", HashesOf(metadata)}});
  if (!release.uploaded.empty()) file.Add("upload-time", release.uploaded);
  if (release.yanked) file.Add("yanked", release.yanked->empty() ? Json(true) : *release.yanked);
  List(name, filename, file);
}

std::string PypiIndex::Upload(const PythonPackage& package, const PypiUpload& how) {
  const std::string filename = how.is_source ? package.SourceName() : package.WheelName();
  const std::string bytes = how.is_source ? package.SourceArchive() : package.Wheel();
  server_.Serve("/files/" + filename, bytes);
  Json file = Json::Object({{"filename", filename},
                            {"url", "../../files/" + filename},
                            {"hashes", how.has_hash ? HashesOf(bytes) : Json::Object()},
                            {"upload-time", how.uploaded},
                            {"requires-python", how.requires_python}});
  if (how.has_provenance) file.Add("provenance", server_.url() + "provenance/" + filename);
  if (how.is_yanked) file.Add("yanked", true);
  if (const std::string metadata = how.metadata.value_or(how.is_source ? "" : package.Metadata());
      !metadata.empty()) {
    server_.Serve("/files/" + filename + ".metadata", metadata);
    file.Add("core-metadata", HashesOf(metadata));
  }
  List(pypi::NormalizeName(package.name), filename, file);
  return Digest::Of(bytes).Hex();
}

void PypiIndex::List(const std::string& name, const std::string& filename, Json file) {
  files_[name][filename] = std::move(file);

  Json files = Json::Array();
  for (const auto& [its_name, entry] : files_[name]) files.Push(entry);
  const Json page = Json::Object(
      {{"meta", Json::Object({{"api-version", "1.1"}})}, {"name", name}, {"files", files}});
  server_.Handle("/simple/" + name + "/", PageHandler(page.Compact()));
}

}  // namespace tidegate::test
