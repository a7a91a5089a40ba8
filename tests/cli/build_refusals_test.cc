#include "core/digest.h"
#include "core/text.h"
#include "support/catch.h"
#include "support/world.h"

namespace tidegate::test {
namespace {

/// Builds, expecting a refusal with this exit status and no image.
Reply Refused(const World& world, int status, std::vector<std::string> options = {}) {
  options.insert(options.begin(), "build");
  Reply reply = world.Ask(options);
  INFO(reply.text);
  CHECK(reply.status == status);
  CHECK_FALSE(reply.json["image"]);
  CHECK(world.CountImages() == 0);
  return reply;
}

std::string WithFlippedBit(std::string bytes) {
  bytes[bytes.size() / 2] ^= 1;
  return bytes;
}

TEST_CASE("BuildRefusesArchiveWithOneFlippedBitAndDoesNotCacheIt") {
  World world;
  world.Depend({{"a"}});
  world.registry().server().Serve(NpmRegistry::ArchivePath("a"), WithFlippedBit(TarballOf({"a"})));
  CHECK(Refused(world, 1).RulesOf("a") == "integrity:deny");
  CHECK_FALSE(Exists(world.home() / "archives/sha512"));
}

TEST_CASE("BuildRefusesLockfileHashWithOneFlippedBitBeforeFetching") {
  World world;
  world.registry().Publish({"a"});
  std::string hex = Hash::Of(HashAlgorithm::kSha512, TarballOf({"a"})).Hex();
  hex[0] = "1032547698badcfe"[*ParseUnsigned(hex.substr(0, 1), 16)];
  world.WriteLock(
      {{"node_modules/a", R"("version": "1.0.0", "integrity": "sha512-)" +
                              Hash::FromHex(HashAlgorithm::kSha512, hex)->Base64() + "\""}});
  CHECK_CONTAINS(Refused(world, 1).FindingOf("a")["message"].Text(), "the registry publishes");
  CHECK(world.registry().server().CountRequests(".tgz") == 0);
}

TEST_CASE("DamagedCachedArchiveIsNeverUsed") {
  World world;
  world.Depend({{"a"}});
  const std::string image = world.Build();
  REQUIRE(world.Run({"image", "rm", image}).status == 0);
  REQUIRE(world.Run({"image", "gc"}).status == 0);
  FlipBit(Must(ListDirectory(world.home() / "archives/sha512")).at(0));
  CHECK(world.Ask({"build", "--offline"}).RulesOf("a") == "integrity:deny");
  CHECK(world.Build() == image);
}

TEST_CASE("MalwareIsRefusedBeforeAnyRequestNamesItEvenBehindAnAlias") {
  World world;
  world.registry().Publish({"ua-parser-js", "0.7.29"});
  world.registry().Publish({"top", "1.0.0", R"("dependencies": {"ua": "npm:ua-parser-js@0.7"})"});
  world.WriteLock({{"", R"("dependencies": {"top": "1"})"},
                   {"node_modules/top", world.registry().EntryFor("top")},
                   {"node_modules/ua", world.registry().EntryFor("ua-parser-js", "0.7.29")}});
  const ProcessOutput output = world.Run({"build", "--quiet"});
  CHECK(output.status == 1);
  CHECK(output.out.empty());
  CHECK(
      output.err ==
      "deny npm:ua-parser-js@0.7.29 (via top@1.0.0)\n"
      "  malware: known malware: the maintainer's account was hijacked in October 2021, and these "
      "releases install a miner and a password stealer\n"
      "    next: pin a release that the incident did not touch\n");
  CHECK(world.registry().server().CountRequests("ua-parser-js") == 0);
}

TEST_CASE("MalwareHiddenInsideAnotherArchiveIsRefused") {
  World world;
  world.Depend({{"a",
                 "1.0.0",
                 "",
                 {{"node_modules/x/package.json", R"({"name":"rc","version":"1.2.9"})"}}}});
  CHECK(Refused(world, 1).RulesOf("rc") == "malware:deny");
}

TEST_CASE("OneBuildReportsEveryKindOfBadEntry") {
  World world;
  NpmRegistry& registry = world.registry();
  world.SetPolicy("lists.deny", R"(["npm:banned"])");
  for (const char* name : {"banned", "injected", "evil"}) registry.Publish({name});
  registry.Publish({"impostor"}, TarballOf({"other"}));
  registry.Publish({"escapes"}, TarballOf({"escapes", "1.0.0", "", {{"../../x", "x"}}}));
  const std::string pinned = R"("version": "1.0.0", "integrity": ")" + IntegrityOf("") + "\"";
  world.WriteLock({
      {"node_modules/banned", registry.EntryFor("banned")},
      {"node_modules/impostor", registry.EntryFor("impostor")},
      {"node_modules/escapes", registry.EntryFor("escapes")},
      {"node_modules/injected",
       registry.EntryFor("injected") + R"(, "resolved": "https://npm.example/b/-/b-1.0.0.tgz")"},
      {"node_modules/swapped", registry.EntryFor("evil")},
      {"node_modules/no-hash", R"("version": "1.0.0")"},
      {"node_modules/absent", pinned},
      {"node_modules/bad?name", pinned},
      {"node_modules/from-git", R"("resolved": "git+https://me:hunter2@forge.example/a.git#1f")"},
      {"node_modules/outside", R"("link": true, "resolved": "../elsewhere")"},
  });

  const Reply reply = Refused(world, 1);
  CHECK(reply.RulesOf("banned") == "denylist:deny");
  CHECK(reply.RulesOf("impostor") == "integrity:deny");
  CHECK(reply.RulesOf("escapes") == "unsafe-archive:deny");
  CHECK(reply.RulesOf("injected") == "source:deny");
  CHECK(reply.RulesOf("evil") == "source:deny");
  CHECK_CONTAINS(reply.FindingOf("no-hash")["next_step"].Text(), "lock");
  CHECK(reply.RulesOf("absent") == "not-found:deny");
  CHECK(reply.RulesOf("bad?name") == "invalid-name:deny");
  CHECK_CONTAINS(reply.FindingOf("from-git")["message"].Text(), "a git dependency");
  CHECK_CONTAINS(reply.FindingOf("outside")["message"].Text(), "outside the project");
  CHECK_FALSE(Contains(reply.text, "hunter2"));
}

TEST_CASE("EntryPlacedOutsideTheProjectIsRefusedEvenIfPolicyAllowsItsRule") {
  World world;
  world.registry().Publish({"a"});
  world.WriteLock({{"../node_modules/a", world.registry().EntryFor("a")}});
  CHECK_CONTAINS(Refused(world, 1).text, "a folder outside the project");
  world.SetPolicy("rules.source", R"("allow")");
  CHECK_CONTAINS(Refused(world, 4).text, "from approved registries alone");
}

TEST_CASE("UrlDependencyIsNeverFetchedEvenIfPolicyAllowsItsRule") {
  World world;
  HttpServer elsewhere;
  world.registry().Publish({"a"});
  const std::string url = "\"" + elsewhere.url() + "a/-/a-1.0.0.tgz\"";
  world.WriteLock({{"", R"("dependencies": {"a": )" + url + "}"},
                   {"node_modules/a", world.registry().EntryFor("a") + R"(, "resolved": )" + url}});
  world.SetPolicy("rules.source", R"("allow")");
  CHECK(Refused(world, 3).RulesOf("a") == "pinned-source:review");

  world.WriteLock({{"", R"("dependencies": {"a": )" + url + "}"},
                   {"node_modules/a", R"("version": "1.0.0", "resolved": )" + url}});
  world.SetPolicy("rules.source", R"("deny")");
  CHECK_CONTAINS(Refused(world, 1).FindingOf("a")["message"].Text(), "a URL dependency");
  world.SetPolicy("rules.source", R"("allow")");
  CHECK(Refused(world, 4).RulesOf("a") == "could-not-check:error");
  CHECK(elsewhere.connections() == 0);
}

TEST_CASE("UpstreamFaultsAreNeverAnAllow") {
  World world;
  world.Depend({{"cut"}, {"down"}, {"html"}});
  HttpServer& server = world.registry().server();
  server.Handle(NpmRegistry::ArchivePath("cut"), [](const Request&) {
    return Response{.body = TarballOf({"cut"}), .cut_off = true};
  });
  server.Handle("/down", [](const Request&) { return Response{.status = 500}; });
  server.Serve("/html", "<html>Sign in</html>");
  const Reply reply = Refused(world, 4);
  for (const char* name : {"cut", "down", "html"}) {
    CHECK(reply.RulesOf(name) == "could-not-check:error");
    CHECK(reply.FindingOf(name)["next_step"].String());
  }
}

TEST_CASE("BadProjectsAndUsageExitWithTwoAndSayWhatToDo") {
  World world;
  const auto error = [&](std::vector<std::string> options) {
    const Reply reply = Refused(world, 2, std::move(options));
    CHECK(reply.json["verdict"].Text() == "error");
    CHECK(reply.json["error"]["next_step"].String());
    return reply.json["error"]["message"].Text();
  };
  CHECK_CONTAINS(error({"nowhere"}), "does not exist");
  CHECK_CONTAINS(error({"--no-such-flag"}), "--no-such-flag");
  CHECK_CONTAINS(error({"--tag", "a b"}), "not a valid tag");
  WriteFile(world.project() / "package-lock.json", "{\n<<<<<<< HEAD\n=======\n>>>>>>> other\n}");
  CHECK_CONTAINS(error({}), "package-lock.json: line 2 holds a merge-conflict marker");
  WriteFile(world.project() / "package-lock.json", "{\n\"lockfileVersion\": 3,\n");
  CHECK_CONTAINS(error({}), "line 3");
}

TEST_CASE("PackageTextCannotDriveTheTerminal") {
  World world;
  world.WriteLock({{"node_modules/a", R"("name": "\u001b[2J", "version": "1.0.0\nallow")"}});
  const std::string shown = world.Run({"build"}).err;
  CHECK_CONTAINS(shown, "\\u{1b}[2J@1.0.0\\u{a}allow");
  CHECK_FALSE(Contains(shown, "\x1b"));
}

}  // namespace
}  // namespace tidegate::test
