#include <algorithm>

#include "api/mirror/mirror_world.h"
#include "core/digest.h"
#include "core/timestamp.h"

namespace tidegate::test {
namespace {

constexpr const char* kJsonPage = "application/vnd.pypi.simple.v1+json";

std::string FilesOn(const Reply& page) {
  std::vector<std::string> names;
  for (const JsonView file : page.json["files"].Items()) names.push_back(file["filename"].Text());
  std::ranges::sort(names);
  return Join(names, " ");
}

TEST_CASE("MirrorJudgesEachPythonFileByItsOwnDate") {
  MirrorWorld world;
  const PythonPackage old{.name = "requests", .tag = "cp312-cp312-win_amd64"};
  const PythonPackage late{.name = "requests"};
  const std::string hash = world.index.Upload(old, {.requires_python = ">=3.8"});
  world.index.Upload(late, {.uploaded = FormatTimestamp(Now())});
  world.index.Upload({.name = "requests", .version = "2.0"});
  world.SetPolicy("lists.deny", R"(["pypi:requests==2.0"])");
  world.Start();

  const Reply page =
      world.GetAs("/pypi/simple/requests/", "Accept", std::string("text/html;q=0.1, ") + kJsonPage)
          .Parsed();
  REQUIRE(FilesOn(page) == old.WheelName());
  const JsonView file = page.json["files"].Items().front();
  CHECK(file["hashes"]["sha256"].Text() == hash);
  CHECK(file["upload-time"].Text() == "2020-01-01T00:00:00Z");
  CHECK(file["core-metadata"]["sha256"].Text() == Digest::Of(old.Metadata()).Hex());
  const std::string html = world.Get("/pypi/simple/Requests/").body;
  CHECK_CONTAINS(html, "../../files/requests/" + old.WheelName() + "#sha256=" + hash);
  CHECK_CONTAINS(html, R"(data-requires-python="&gt;=3.8")");
  CHECK(world.Get("/pypi/simple/requests").headers.at("location") == "./requests/");

  const std::string files = "/pypi/files/requests/";
  CHECK(world.Get(files + old.WheelName()).body == old.Wheel());
  CHECK(world.Get(files + old.WheelName() + ".metadata").body == old.Metadata());
  CHECK(world.Get(files + late.WheelName()).status == 403);
  CHECK(world.Get(files + "requests-2.0-py3-none-any.whl.metadata").status == 403);
  CHECK(world.Get(files + "requests-3.0.tar.gz").status == 404);
}

TEST_CASE("MirrorPassesOnAYankThatPolicyTolerates") {
  MirrorWorld world;
  world.index.Publish({.name = "requests", .yanked = "<b>broken</b>"});
  world.SetPolicy("rules.yanked", R"("warn")");
  world.Start();
  CHECK_CONTAINS(world.Get("/pypi/simple/requests/").body,
                 R"(data-yanked="&lt;b&gt;broken&lt;/b&gt;")");
  CHECK(world.Get("/pypi/files/requests/requests-1.0-py3-none-any.whl").status == 200);
}

TEST_CASE("MirrorSendsOnlyPythonFilesThatPassInspection") {
  MirrorWorld world;
  const PythonPackage large{.name = "requests", .files = {{"data.bin", Noise(9 << 20)}}};
  const PythonPackage swapped{.name = "requests", .version = "2.0"};
  const PythonPackage eager{
      .name = "requests", .version = "3.0", .files = {{"a.pth", "import os\n"}}};
  const PythonPackage source{.name = "requests", .version = "4.0", .requirements = {"qzx-snake"}};
  const std::string hash = world.index.Upload(large);
  world.index.Upload(swapped);
  world.registry().server().Serve("/files/" + swapped.WheelName(), eager.Wheel());
  world.index.Upload(eager);
  world.index.Upload(source, {.is_source = true});
  world.index.Upload({.name = "qzx-snake"});
  world.Start();
  const std::string files = "/pypi/files/requests/";
  for (int i = 0; i < 2; ++i)
    CHECK(Digest::Of(world.Get(files + large.WheelName()).body).Hex() == hash);
  CHECK(world.Requests(large.WheelName()) - world.Requests(large.WheelName() + ".metadata") == 1);
  CHECK_CONTAINS(world.Get(files + swapped.WheelName()).body, "(integrity)");
  CHECK_CONTAINS(world.Get(files + eager.WheelName()).body, "runs code whenever Python starts");
  CHECK(world.Get(files + source.SourceName()).body == source.SourceArchive());
  CHECK(world.Get("/pypi/simple/qzx-snake/").status == 200);
}

}  // namespace

}  // namespace tidegate::test
