#include "cli/base/made_image.h"

#include <archive.h>
#include <archive_entry.h>

#include <memory>

#include "core/json_writer.h"
#include "core/text.h"
#include "registry-mirror/oci/media_types.h"
#include "support/temp_dir.h"

namespace tidegate::test {
namespace {

std::string Zstd(std::string_view bytes) {
  std::string compressed(bytes.size() + 4096, '\0');
  std::size_t used_bytes = 0;
  const std::unique_ptr<archive, int (*)(archive*)> writer(archive_write_new(), archive_write_free);
  archive_write_add_filter_zstd(writer.get());
  archive_write_set_format_raw(writer.get());
  archive_write_set_bytes_per_block(writer.get(), 0);
  archive_write_open_memory(writer.get(), compressed.data(), compressed.size(), &used_bytes);
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  archive_entry_set_filetype(entry.get(), AE_IFREG);
  archive_write_header(writer.get(), entry.get());
  archive_write_data(writer.get(), bytes.data(), bytes.size());
  archive_write_close(writer.get());
  return compressed.substr(0, used_bytes);
}

Json DescriptorOf(std::string_view media_type, std::string_view bytes) {
  return Json::Object({{"mediaType", media_type},
                       {"digest", Digest::Of(bytes).ToString()},
                       {"size", bytes.size()}});
}

Json Platform(std::string_view architecture) {
  return Json::Object({{"os", "linux"}, {"architecture", architecture}});
}

struct Documents {
  explicit Documents(const MadeImage& image) {
    Json diff_ids = Json::Array();
    Json layers = Json::Array();
    for (const MadeImage::Layer& layer : image.layers) {
      diff_ids.Push(layer.diff_id.ToString());
      layers.Push(DescriptorOf(layer.media_type, layer.blob));
    }
    config = Platform(image.architecture)
                 .Add("config", Json::Object({{"Env", image.environment}}))
                 .Add("rootfs", Json::Object({{"type", "layers"}, {"diff_ids", diff_ids}}))
                 .Compact();
    manifest = Json::Object({{"schemaVersion", 2},
                             {"mediaType", oci::kManifestType},
                             {"config", DescriptorOf(oci::kConfigType, config)},
                             {"layers", layers}})
                   .Compact();
    const Json other =
        DescriptorOf(oci::kManifestType, "absent").Add("platform", Platform("arm64"));
    const Json own =
        DescriptorOf(oci::kManifestType, manifest).Add("platform", Platform(image.architecture));
    index = Json::Object({{"schemaVersion", 2},
                          {"mediaType", oci::kIndexType},
                          {"manifests", Json::Array({other, own})}})
                .Compact();
  }

  std::string config;
  std::string manifest;
  std::string index;
};

std::string VersionMacros(const std::string& version, std::string_view prefix,
                          std::string_view last) {
  const std::vector<std::string_view> numbers = Split(version, ".");
  return fmt::format(
      "#define {0}_MAJOR_VERSION {2}\n#define {0}_MINOR_VERSION\t{3}\n#define {0}_{1}_VERSION  "
      "{4}\n",
      prefix, last, numbers.at(0), numbers.at(1), numbers.at(2));
}

}  // namespace

Member Link(std::string path, std::string target) {
  return {std::move(path), std::move(target), 0777, Member::Kind::kSymlink};
}

Member Folder(std::string path, int mode) {
  return {std::move(path), "", mode, Member::Kind::kDirectory};
}

std::vector<Member> SystemFiles() {
  return {Link("bin", "usr/bin"),
          Link("lib", "usr/lib"),
          {"usr/lib/x86_64-linux-gnu/libc.so.6", "GNU C Library stable release version 2.28.\n"},
          {"etc/passwd", "root:x:0:0::/root:/bin/sh\nnode:x:1000:1000::/home/node:/bin/sh\n"},
          {"var/lib/dpkg/status",
           "Package: libc6\nStatus: install ok installed\nVersion: 2.28-10\n\n"
           "Package: purged\nStatus: deinstall ok config-files\nVersion: 1\n\n"
           "Package: zlib1g\nStatus: install ok installed\nSource: zlib\nVersion: 1:1.2.13-1\n"}};
}

std::vector<Member> NodeFiles(const std::string& version) {
  return {{"usr/local/bin/node", "stands in for " + version, 0755},
          {"usr/local/include/node/node_version.h", VersionMacros(version, "NODE", "PATCH")},
          {"usr/local/lib/node_modules/npm/package.json", R"({"version": "11.6.0"})"},
          {"usr/local/lib/node_modules/npm/bin/npm-cli.js", "", 0755},
          Link("usr/local/bin/npm", "../lib/node_modules/npm/bin/npm-cli.js")};
}

std::vector<Member> PythonFiles(const std::string& version) {
  const std::string name = "python" + version.substr(0, version.rfind('.'));
  return {{"usr/local/bin/" + name, "", 0755},
          Link("usr/local/bin/python3", name),
          {"usr/local/lib/" + name + "/os.py", ""},
          {"usr/local/include/" + name + "/patchlevel.h", VersionMacros(version, "PY", "MICRO")}};
}

MadeImage& MadeImage::Add(const std::vector<Member>& members, const std::string& compression) {
  std::string blob = MakeArchive(members);
  const Digest diff_id = Digest::Of(blob);
  if (!compression.empty()) blob = compression == "zstd" ? Zstd(blob) : Gzip(blob);
  layers.push_back(
      {std::move(blob), diff_id,
       std::string(oci::kTarLayerType) + (compression.empty() ? "" : "+") + compression});
  return *this;
}

Digest MadeImage::Serve(HttpServer& registry, const std::string& repository,
                        const std::string& tag) const {
  const Documents documents(*this);
  const auto serve = [&](std::string_view place, std::string_view type, const std::string& body) {
    registry.Handle(fmt::format("/v2/{}/{}", repository, place), [type, body](const Request&) {
      return Response{.body = body, .headers = {{"Content-Type", std::string(type)}}};
    });
  };
  const auto by_digest = [&](const char* kind, std::string_view type, const std::string& body) {
    serve(kind + Digest::Of(body).ToString(), type, body);
  };
  serve("manifests/" + tag, oci::kIndexType, documents.index);
  by_digest("manifests/", oci::kIndexType, documents.index);
  by_digest("manifests/", oci::kManifestType, documents.manifest);
  by_digest("blobs/", oci::kConfigType, documents.config);
  for (const Layer& layer : layers) by_digest("blobs/", oci::kTarLayerType, layer.blob);
  return Digest::Of(documents.index);
}

void MadeImage::WriteLayout(const Path& folder) const {
  const Documents documents(*this);
  const auto put = [&](std::string_view blob) {
    WriteFile(folder / "blobs/sha256" / Digest::Of(blob).Hex(), blob);
  };
  put(documents.config);
  put(documents.manifest);
  for (const Layer& layer : layers) put(layer.blob);
  const Json entry =
      DescriptorOf(oci::kManifestType, documents.manifest)
          .Add("annotations", Json::Object({{"org.opencontainers.image.ref.name", "base"}}));
  WriteFile(folder / "index.json",
            Json::Object({{"schemaVersion", 2}, {"manifests", Json::Array({entry})}}).Compact());
  WriteFile(folder / "oci-layout", R"({"imageLayoutVersion": "1.0.0"})");
}

}  // namespace tidegate::test
