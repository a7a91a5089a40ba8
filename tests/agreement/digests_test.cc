// The same pins give the same image on any machine, and in every release of tidegate. A digest here
// may change only with its fixture, which includes the stand-in runtime.
//
// An image names the hash of each archive, and what libarchive and zlib write varies with their
// versions. So these archives are written here, byte by byte, with no compression.

#include <zlib.h>

#include <array>
#include <numeric>

#include "core/digest.h"
#include "core/text.h"
#include "core/toml.h"
#include "support/catch.h"
#include "support/debian_mirror.h"
#include "support/world.h"

namespace tidegate::test {
namespace {

std::string LittleEndian(std::size_t number, int size_bytes) {
  std::string bytes;
  for (int i = 0; i < size_bytes; ++i) bytes += static_cast<char>(number >> (8 * i));
  return bytes;
}

std::string Crc32(std::string_view bytes) {
  return LittleEndian(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()), 4);
}

std::string PlainTar(const std::vector<Member>& members) {
  constexpr std::size_t kBlockBytes = 512;
  constexpr std::array kTypes = {"0", "5", "2", "1"};
  std::string tar;
  for (const Member& member : members) {
    const bool is_file = member.kind == Member::Kind::kFile;
    std::string header(kBlockBytes, '\0');
    const auto put = [&](std::size_t at, std::string_view text) {
      header.replace(at, text.size(), text);
    };
    put(0, member.path);
    put(100, fmt::format("{:07o}", member.mode));
    put(124, fmt::format("{:011o}", is_file ? member.content.size() : 0));
    put(148, "        ");
    put(156, kTypes[static_cast<std::size_t>(member.kind)]);
    if (!is_file) put(157, member.content);
    put(257, "ustar");
    put(263, "00");
    const auto add = [](unsigned sum, char c) { return sum + static_cast<unsigned char>(c); };
    put(148, fmt::format("{:06o}", std::accumulate(header.begin(), header.end(), 0U, add)) + '\0');
    tar += header + (is_file ? member.content : "");
    tar.resize((tar.size() + kBlockBytes - 1) / kBlockBytes * kBlockBytes);
  }
  return tar + std::string(2 * kBlockBytes, '\0');
}

std::string PlainGzip(std::string_view bytes) {
  constexpr std::size_t kBlockBytes = 0xFFFF;
  std::string gzip = "\x1F\x8B\x08" + std::string(7, '\0');
  for (std::size_t at = 0; at < bytes.size(); at += kBlockBytes) {
    const std::string_view block = bytes.substr(at, kBlockBytes);
    gzip += at + kBlockBytes >= bytes.size() ? '\1' : '\0';
    gzip += LittleEndian(block.size(), 2) + LittleEndian(~block.size(), 2);
    gzip += block;
  }
  return gzip + Crc32(bytes) + LittleEndian(bytes.size(), 4);
}

std::string PlainDeb(const std::vector<Member>& files) {
  std::string deb = "!<arch>\n";
  const auto add = [&](std::string_view name, std::string_view content) {
    deb += fmt::format("{:16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n{}{}", name, 0, 0, 0, 644,
                       content.size(), content, content.size() % 2 == 0 ? "" : "\n");
  };
  add("debian-binary", "2.0\n");
  add("control.tar.gz", PlainGzip(PlainTar({})));
  add("data.tar.gz", PlainGzip(PlainTar(files)));
  return deb;
}

std::string PlainZip(const std::vector<Member>& members) {
  constexpr std::size_t kMadeOnUnix = 0x314;
  constexpr std::size_t kFirstOfJanuary1980 = 0x21;
  std::string files;
  std::string directory;
  for (const Member& member : members) {
    const std::string size = LittleEndian(member.content.size(), 4);
    const std::string shared =
        fmt::format("{}{}{}{}{}{}", LittleEndian(20, 8), LittleEndian(kFirstOfJanuary1980, 2),
                    Crc32(member.content), size, size, LittleEndian(member.path.size(), 4));
    directory += fmt::format("PK\1\2{}{}{}{}{}{}", LittleEndian(kMadeOnUnix, 2), shared,
                             LittleEndian(0, 8), LittleEndian(0100000 | member.mode, 2),
                             LittleEndian(files.size(), 4), member.path);
    files += fmt::format("PK\3\4{}{}{}", shared, member.path, member.content);
  }
  const std::string count = LittleEndian(members.size(), 2);
  return files + directory + "PK\5\6" + LittleEndian(0, 4) + count + count +
         LittleEndian(directory.size(), 4) + LittleEndian(files.size(), 4) + LittleEndian(0, 2);
}

/// Fills several blocks of a layer and part of one more.
std::string ManyLines() {
  std::string text;
  for (int line = 0; line < 20'000; ++line) text += fmt::format("{}\n", line);
  return text;
}

class PinnedWorld : public World {
 public:
  PinnedWorld() {
    for (auto& [name, package] : debian_mirror_.suite().packages)
      package.archive = PlainDeb(package.files);
    debian_mirror_.Publish();
    SetPolicy("debian.mirror", TomlString(debian_mirror_.server().url() + "debian/"));
  }

  /// With a nested copy, a bundle, a scope, an alias, commands, and a script to skip.
  void WriteNpmProject() {
    const std::string inner = R"("name":"inner","version":"3.0.0")";
    WriteLock({
        {"",
         R"("dependencies":{"tool":"1","shared":"2","@scope/bundler":"1","other":"npm:shared@1"})"},
        {"node_modules/tool",
         Publish({"tool",
                  "1.0.0",
                  R"("bin":{"tool":"bin/cli.js"},"dependencies":{"shared":"1"},)"
                  R"("scripts":{"postinstall":"node bin/cli.js"})",
                  {{"bin/cli.js", "#!/usr/bin/env node\r\n"},
                   {"helper.sh", "#!/bin/sh\n", 0755},
                   {"data/empty", ""},
                   {"data/lines", ManyLines()}}})},
        {"node_modules/tool/node_modules/shared",
         Publish({"shared", "1.0.0", R"("bin":"one.js")", {{"one.js", "1"}}})},
        {"node_modules/other", registry().EntryFor("shared")},
        {"node_modules/shared", Publish({"shared", "2.0.0", "", {{"two.js", "2"}}})},
        {"node_modules/@scope/bundler",
         Publish({"@scope/bundler",
                  "1.0.0",
                  R"("dependencies":{"inner":"3"},"bundleDependencies":["inner"])",
                  {{"node_modules/inner/package.json", "{" + inner + "}"},
                   {"node_modules/inner/index.js", "3"}}})},
        {"node_modules/@scope/bundler/node_modules/inner", inner + R"(,"inBundle":true)"},
    });
  }

  /// With a dependency, a shared namespace, an entry point, and a script and data in .data.
  void WritePythonProject() {
    Upload("app", "Requires-Dist: base\n",
           {{"space/app/__init__.py", "def main(): pass\n"},
            {"app-1.0.data/scripts/launch", "#!python\n", 0755},
            {"app-1.0.data/data/share/app/lines", ManyLines()},
            {"app-1.0.dist-info/entry_points.txt", "[console_scripts]\napp = space.app:main\n"}});
    Upload("base", "", {{"space/base.py", "VALUE = 1\n"}});
    WriteFile(project() / "requirements.txt", "app==1.0\n");
  }

  std::string BuildAndVerify() const {
    std::string image = Build({"--scripts=skip"});
    CHECK(Run({"image", "verify", image}).status == 0);
    return image;
  }

 private:
  /// Returns its lockfile entry.
  std::string Publish(const NpmPackage& package) {
    std::vector<Member> members = package.files;
    members.push_back(
        {"package.json",
         fmt::format(R"({{"name":"{}","version":"{}"{}{}}})", package.name, package.version,
                     package.fields.empty() ? "" : ",", package.fields)});
    for (Member& member : members) member.path = "package/" + member.path;
    registry().Publish(package, PlainGzip(PlainTar(members)));
    return registry().EntryFor(package.name, package.version);
  }

  void Upload(const std::string& name, std::string_view needs, std::vector<Member> members) {
    const std::string folder = name + "-1.0.dist-info/";
    members.push_back(
        {folder + "METADATA",
         fmt::format("Metadata-Version: 2.4\nName: {}\nVersion: 1.0\n{}", name, needs)});
    members.push_back(
        {folder + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"});
    std::string record;
    for (const Member& member : members) record += member.path + ",,\n";
    members.push_back({folder + "RECORD", record + folder + "RECORD,,\n"});

    const std::string wheel = PlainZip(members);
    const std::string path = fmt::format("/files/{}-1.0-py3-none-any.whl", name);
    const std::string page =
        fmt::format(R"(<a href="{}#sha256={}" data-upload-time="2020-01-01T00:00:00Z">{}</a>)",
                    path, Digest::Of(wheel).Hex(), Cut(path, "/files/").second);
    registry().server().Serve(path, wheel);
    registry().server().Handle("/simple/" + name + "/", [page](const Request& /*request*/) {
      return Response{.body = page, .headers = {{"Content-Type", "text/html"}}};
    });
  }

  DebianMirror debian_mirror_;
};

TEST_CASE("NpmProjectGivesItsPinnedDigest") {
  PinnedWorld world;
  world.WriteNpmProject();
  CHECK(world.BuildAndVerify() ==
        "sha256:ec854d14fdb21e1147aa559bf7ed6c8e775cc2557a859bc65a533b8f1fa93bb5");
}

TEST_CASE("PythonProjectGivesItsPinnedDigest") {
  PinnedWorld world;
  world.WritePythonProject();
  CHECK(world.BuildAndVerify() ==
        "sha256:d5f6fc2b4726af766a99719f6a4c954e33be5ca16275638a5d999832cdb70215");
}

TEST_CASE("ProjectOfBothEcosystemsGivesItsPinnedDigestWhateverWasBuiltBefore") {
  for (const bool is_home_used : {false, true}) {
    CAPTURE(is_home_used);
    PinnedWorld world;
    world.WritePythonProject();
    if (is_home_used) world.BuildAndVerify();
    world.WriteNpmProject();
    CHECK(world.BuildAndVerify() ==
          "sha256:91e44cff8f913f5db3958d9adb3eb2d23c610b0776561bd29f34921500d680d4");
  }
}

}  // namespace
}  // namespace tidegate::test
