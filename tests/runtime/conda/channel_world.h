#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/digest.h"
#include "core/json_writer.h"
#include "core/text.h"
#include "core/timestamp.h"
#include "core/toml.h"
#include "support/archives.h"
#include "support/served_world.h"

namespace tidegate::test {

/// The folder that the stand-ins were "built in".
inline constexpr std::string_view kBuildFolder = "/build/placehold_placehold_placehold";

struct CondaPackage {
  std::string name;
  std::string version;
  std::vector<std::string> depends;
  std::string build = "h0_0";
  std::vector<Member> files;
  Timestamp published = 1'700'000'000;
  std::string track_features;
};

/// A world with a conda channel on loopback, which has stand-ins for several Nodes and Pythons.
class ChannelWorld : public ServedWorld {
 public:
  ChannelWorld() {
    channel.Serve("/conda-forge/noarch/repodata.json", "{}");
    Publish({"libuv", "1.50.0", {"__glibc >=2.17"}, "h0_0", {{"include/uv.h", "uv"}}});
    for (const char* version : {"18.20.5", "20.20.2", "22.11.0", "22.22.3", "23.1.0", "24.16.0"})
      Publish(Node(version));
    for (const char* version : {"3.11.4", "3.11.17", "3.12.15", "3.13.16", "3.14.8"})
      Publish({"python", version, {}, "h0_0", {{"bin/python3", version, 0755}}});
    SetPolicy("conda.enabled", "true");
    SetPolicy("conda.channel", TomlString(url_of_channel()));
  }

  static CondaPackage Node(const std::string& version) {
    return {"nodejs",
            version,
            {"libuv >=1.50,<2.0a0"},
            "h0_0",
            {{"bin/node", version, 0755}, {"include/node/node.h", "node"}}};
  }

  std::string url_of_channel() const { return channel.url() + "conda-forge/"; }

  /// Returns the path at which it is served. A file that names kBuildFolder is listed as needing
  /// its prefix replaced.
  std::string Publish(const CondaPackage& package) {
    Json paths = Json::Array();
    for (const Member& file : package.files) {
      Json path = Json::Object({{"_path", file.path}});
      if (Contains(file.content, kBuildFolder)) {
        path.Add("prefix_placeholder", kBuildFolder)
            .Add("file_mode", file.content.find('\0') == std::string::npos ? "text" : "binary");
      }
      paths.Push(std::move(path));
    }
    const std::string stem = fmt::format("{}-{}-{}", package.name, package.version, package.build);
    const std::string info =
        MakeArchive({{"info/paths.json", Json::Object({{"paths", paths}}).Compact()},
                     {"info/licenses/LICENSE", stem}});
    const std::string archive =
        MakeArchive({{"metadata.json", "{}"},
                     {"pkg-" + stem + ".tar.zst", Gzip(MakeArchive(package.files))},
                     {"info-" + stem + ".tar.zst", Gzip(info)}},
                    Format::kZip);
    records_.Add(stem + ".conda", Json::Object({{"name", package.name},
                                                {"version", package.version},
                                                {"build", package.build},
                                                {"depends", package.depends},
                                                {"sha256", Digest::Of(archive).Hex()},
                                                {"timestamp", package.published * 1000},
                                                {"track_features", package.track_features}}));
    std::string path = "/conda-forge/linux-64/" + stem + ".conda";
    channel.Serve(path, archive);
    channel.Serve("/conda-forge/linux-64/repodata.json.zst",
                  Gzip(Json::Object({{"packages.conda", records_}}).Compact()));
    return path;
  }

  void Write(const std::string& name, std::string_view text) const {
    WriteFile(project() / name, text);
  }

  /// Builds with no tidegate.lock, and gives "VERSION from SOURCE" for an interpreter.
  std::string Chosen(std::string_view interpreter, std::vector<std::string> options = {}) const {
    std::filesystem::remove(project() / "tidegate.lock");
    options.insert(options.begin(), "build");
    const Reply reply = Ask(std::move(options));
    if (reply.status != 0) return reply.text;
    const JsonView chosen = reply.json["runtimes"][interpreter];
    return chosen["version"].Text() + " from " + chosen["source"].Text();
  }

  HttpServer channel;

 private:
  Json records_ = Json::Object();
};

}  // namespace tidegate::test
