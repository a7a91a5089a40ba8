#include "cli/verification/publishing_world.h"
#include "core/npm/traits.h"
#include "core/pypi/traits.h"
#include "core/timestamp.h"
#include "gate/known_paths.h"

namespace tidegate::test {
namespace {

TEST_CASE("MetadataThatDisagreesWithItsArchiveWaitsForReview") {
  PublishingWorld world;
  world.Publish({"b"});
  const std::string script = R"("scripts":{"postinstall":"node x.js"})";
  world.Publish({"hides-script", "1.0.0", script}, {.fields = ""});
  world.Publish({"swaps-script", "1.0.0", script},
                {.fields = R"("scripts":{"postinstall":"true"})"});
  world.Publish({"hides-need", "1.0.0", R"("dependencies":{"b":"1"})"}, {.fields = ""});
  world.Publish({"adds-need"}, {.fields = R"("dependencies":{"b":"1"})"});
  world.Publish({"abridged", "1.0.0", script}, {.fields = R"("hasInstallScript":true)"});
  world.Publish({"tidied", "1.0.0", R"("dependencies":{"b":""})", {{"binding.gyp", "{}"}}},
                {.fields = R"("dependencies":{"b":"*"})"});

  const Reply reply = world.Ask({"build", "--scripts=skip", "npm:hides-script", "npm:swaps-script",
                                 "npm:hides-need", "npm:adds-need", "npm:abridged", "npm:tidied"});
  CHECK(reply.status == 3);
  for (const char* name : {"hides-script", "swaps-script", "hides-need", "adds-need"}) {
    CHECK(reply.RulesOf(name) == "manifest-mismatch:review");
  }
  CHECK(reply.RulesOf("abridged").empty());
  CHECK(reply.RulesOf("tidied").empty());

  world.Start();
  const Served refused = world.Get("/npm" + NpmRegistry::ArchivePath("hides-script"));
  CHECK(refused.status == 403);
  CHECK_CONTAINS(refused.body, "manifest-mismatch");
  world.ApproveAll();
  CHECK(world.Rules("build", "hides-script@1.0.0").empty());
}

TEST_CASE("ReleaseThatGainsNativeCodeWaitsForReview") {
  const std::vector<Member> native = {{"helper.node", StandInElf()}};
  PublishingWorld world;
  world.Publish({"kit", "1.0.0", "", {}, "2020-01-01"});
  world.Publish({"kit", "1.0.1", "", {}, "2020-02-01"});
  world.Publish({"kit", "1.0.2", "", native, "2020-03-01"});
  world.Publish({"kit", "1.0.3", "", native, "2020-04-01"});
  world.Publish({"kit", "1.1.0", "", {}, "2020-05-01"});
  world.Publish({"kit", "2.0.0", "", native, "2020-06-01"});

  CHECK(world.Rules("build", "kit@1.0.1").empty());
  CHECK(world.Requests("kit-1.0.0.tgz") == 0);
  CHECK(world.Rules("build", "kit@1.0.2") == "new-executable:review");
  CHECK(world.Rules("build", "kit@1.0.3").empty());
  CHECK(world.Rules("build", "kit@2.0.0") == "new-executable:warn");
  const std::string major = world.Build({"npm:kit@2.0.0", "--scripts=skip"});
  CHECK(world.Run({"image", "verify", major}).status == 0);
  world.Start();
  CHECK(world.Get("/npm" + NpmRegistry::ArchivePath("kit", "1.0.2")).status == 403);
  world.ApproveAll();
  CHECK(world.Rules("build", "kit@1.0.2").empty());
  world.SetPolicy("rules.new-executable", R"("deny")");
  CHECK(world.Run({"image", "verify", major}).status == 1);
}

TEST_CASE("OnlyASettledReleaseOfAPopularPackageMayGainPrebuiltAddons") {
  PublishingWorld world;
  const auto rules_for = [&](const std::string& name, const std::string& path, int days_old) {
    world.Publish({name, "1.0.0"});
    world.Publish({name,
                   "1.1.0",
                   "",
                   {{"prebuilds/linux-x64/a.node", StandInElf()}, {path, StandInElf()}},
                   FormatTimestamp(Now() - (days_old * kSecondsPerDay))});
    return world.Rules("build", name + "@1.1.0");
  };
  CHECK(rules_for("lodash", "prebuilds/linux-arm64/a.node", 100) == "new-executable:warn");
  CHECK(rules_for("express", "prebuilds/linux-arm64/a.node", 80) == "new-executable:review");
  CHECK(rules_for("chalk", "node-gyp.dll", 100) == "new-executable:review");
  CHECK(rules_for("kit-of-ours", "prebuilds/linux-arm64/a.node", 100) == "new-executable:review");
}

TEST_CASE("EarlierArchiveIsNotFetchedIfDeniedAndNeverAssumed") {
  PublishingWorld world;
  for (const char* name : {"denied", "missing"}) {
    world.Publish({name, "1.0.0"});
    world.Publish({name, "1.0.1", "", {{"helper.node", StandInElf()}}});
  }
  world.SetPolicy("lists.deny", R"(["npm:denied@1.0.0"])");
  world.registry().server().Handle(
      NpmRegistry::ArchivePath("missing"),
      [](const Request& /*request*/) { return Response{.status = 503}; });

  CHECK(world.Rules("build", "denied@1.0.1") == "new-executable:review");
  CHECK(world.Requests("denied-1.0.0.tgz") == 0);
  const Reply reply = world.Ask({"build", "npm:missing@1.0.1"});
  CHECK(reply.RulesOf("missing") == "new-executable:review");
  CHECK_CONTAINS(reply.text, "whether 1.0.0 did is unknown");
}

TEST_CASE("NativeCodeIsFoundByItsBytesWhateverItsName") {
  PublishingWorld world;
  world.Publish({"kit",
                 "1.0.0",
                 R"("bin":{"node":"cli.js","kit":"cli.js"})",
                 {{"cli.js", "MZ is how this text starts"},
                  {"Main.dat", std::string("\xCA\xFE\xBA\xBE\0\0\0\x34", 8)},
                  {"logo.png", std::string("MZ\x90\0\3\0", 6)},
                  {"test/files/good-large.gz", Gzip(StandInElf())},
                  {"test/files/words.gz", Gzip("words")},
                  {"test/files/cut-off.gz", Gzip(StandInElf()).substr(0, 11)}}});
  const Reply reply = world.Ask({"build", "npm:kit"});
  CHECK(reply.RulesOf("kit") == "disguised-executable:review shadowed-command:review");
  CHECK(reply.FindingOf("kit")["message"].Text().ends_with(
      ": 'logo.png' (PE), 'test/files/good-large.gz' (compressed ELF)"));
  world.ApproveAll();
  CHECK(world.Ask({"build", "npm:kit"}).status == 0);
}

TEST_CASE("WheelsMeetTheSameRulesEvenFromACachedLayer") {
  PublishingWorld world;
  world.index.Upload({.name = "kit", .files = {{"kit.py", ""}}});
  const PythonPackage changed{.name = "kit",
                              .version = "1.1",
                              .files = {{"kit/notes.txt", StandInElf()}},
                              .entry_points = "[console_scripts]\ngit = kit:main\n"};
  world.index.Upload(changed);
  WriteFile(world.project() / "requirements.txt", "kit==1.1\n");

  const std::string all =
      "disguised-executable:review shadowed-command:review new-executable:review";

  CHECK(world.Ask({"build", "--scripts=skip"}).RulesOf("kit") == all);
  world.ApproveAll();
  world.Build({"--scripts=skip"});
  world.SetPolicy("rules.shadowed-command", R"("deny")");
  CHECK(world.Ask({"build", "--scripts=skip"}).RulesOf("kit") == "shadowed-command:deny");

  world.Start();
  const Served refused = world.Get("/pypi/files/kit/" + changed.WheelName());
  CHECK(refused.status == 403);
  CHECK_CONTAINS(refused.body, "shadowed-command");
}

TEST_CASE("NativeCodeIsNewThoughTheReleaseBeforeWasOnlySource") {
  PublishingWorld world;
  world.index.Upload({.name = "kit", .files = {{"setup.py", ""}}}, {.is_source = true});
  world.index.Upload({.name = "kit", .version = "1.1", .files = {{"kit/fast.so", StandInElf()}}});
  WriteFile(world.project() / "requirements.txt", "kit==1.1\n");
  CHECK(world.Ask({"build", "--scripts=skip"}).RulesOf("kit") == "new-executable:review");
  const std::string token = world.Token("agent");
  world.Start();
  CHECK_CONTAINS(world.Get("/v1/packages/pypi:kit", token).body, "kit/fast.so");
}

TEST_CASE("NativeCodeCannotHideBehindManyCompressedFiles") {
  World world;
  const auto behind = [&](const std::string& name, const std::string& filler) {
    NpmPackage package{name};
    for (int i = 0; i < 5001; ++i) package.files.push_back({fmt::format("data/{}", i), filler});
    package.files.push_back({"test/last.gz", Gzip(StandInElf())});
    world.registry().Publish(package);
    return world.Ask({"build", "npm:" + name}).RulesOf(name);
  };
  CHECK(behind("gzip-kit", Gzip("words")) == "disguised-executable:review");
  CHECK(behind("bzip-kit", "BZh91AY&SY") == "unsafe-archive:deny");
}

TEST_CASE("HonestNamesForNativeCodeAreNoDisguise") {
  for (const char* path : {"bin/tool", "lib/libz.so.1.3", "tests/_speedups.cpython-313.so",
                           "prebuilds/a.node", "t64.exe", "vendor/tool.bin", "latest/tool"}) {
    CHECK_FALSE(IsDisguised({path, "ELF"}));
  }
  for (const char* path : {"a.PNG", "README.md", "index.js", "data.xz", "tests/files/payload",
                           "src/__fixtures__/crc.o"}) {
    CHECK(IsDisguised({path, "ELF"}));
  }
  CHECK_FALSE(IsDisguised({"bin/tool.gz", "compressed ELF"}));
  CHECK(IsDisguised({"words.txt.gz", "compressed ELF"}));
}

TEST_CASE("OnlyItsMakerMayInstallASystemCommand") {
  const PackageId pip = Must(PackageId::Parse(pypi::kEcosystem, "pip"));
  const PackageId sh = Must(PackageId::Parse(npm::kEcosystem, "sh"));
  CHECK_FALSE(ShadowsSystemCommand(pip, "pip3.13"));
  CHECK(ShadowsSystemCommand(pip, "python3"));
  CHECK(ShadowsSystemCommand(sh, "sh"));
  CHECK(ShadowsSystemCommand(sh, "pip"));
  CHECK_FALSE(ShadowsSystemCommand(sh, "node-which"));
}

TEST_CASE("MajorThatGainsNativeCodeAlongWithAPatchWaitsForReview") {
  const std::vector<Member> native = {{"helper.node", StandInElf()}};
  PublishingWorld world;
  world.Publish({"kit", "1.0.0", "", {}, "2020-01-01"});
  world.Publish({"kit", "1.0.1", "", native, "2020-03-01"});
  world.Publish({"kit", "2.0.0", "", native, "2020-03-02"});
  CHECK(world.Rules("build", "kit@2.0.0") == "new-executable:review");
}

TEST_CASE("PackagesThatShareAListOfHashesAreEachJudgedOnTheirOwnArchive") {
  PublishingWorld world;
  const NpmPackage a{"a", "1.0.0", "", {{"logo.png", StandInElf()}}};
  const NpmPackage z{"z"};
  world.Publish(a);
  world.Publish(z);
  const std::string entry = fmt::format(R"("version":"1.0.0","integrity":"{} {}")",
                                        IntegrityOf(TarballOf(a)), IntegrityOf(TarballOf(z)));
  world.WriteLock({{"node_modules/a", entry}, {"node_modules/z", entry}});
  const Reply reply = world.Ask({"build", "--scripts=skip"});
  CHECK(reply.RulesOf("a") == "disguised-executable:review");
  CHECK(reply.RulesOf("z").empty());
}

TEST_CASE("ReviewerSeesWhatAWaitingWheelHolds") {
  PublishingWorld world;
  world.index.Upload({.name = "kit", .files = {{"kit/notes.txt", StandInElf()}}});
  WriteFile(world.project() / "requirements.txt", "kit\n");
  REQUIRE(world.Ask({"build", "--scripts=skip"}).status == 3);
  const std::string token = world.Token("reviewer");
  world.Start();
  const Reply reply = world.Get("/v1/packages/pypi:kit", token).Parsed();
  const JsonView release = reply.json["releases"].Items().at(0);
  CHECK(release["examined"].IsTrue());
  CHECK(release["binaries"].Items().size() == 1);
}

}  // namespace
}  // namespace tidegate::test
