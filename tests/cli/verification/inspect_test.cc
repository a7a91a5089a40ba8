#include "cli/verification/publishing_world.h"
#include "core/text.h"
#include "workflow/inspect/install_time.h"
#include "workflow/inspect/repository.h"

namespace tidegate::test {
namespace {

const std::string kInForge = R"("repository":"git+https://forge.example/team/kit.git")";

struct ForgeWorld : PublishingWorld {
  void ApproveForge() {
    SetPolicy("forge", fmt::format(R"([{{host = "forge.example", url = "{}"}}])", forge.url()));
  }
  void Commit(const std::string& ref, std::vector<Member> files) {
    for (Member& file : files) file.path = "kit-top/" + file.path;
    forge.Serve("/team/kit/archive/" + ref + ".tar.gz", Gzip(MakeArchive(files)));
  }

  HttpServer forge;
};

/// "state path", with a "!" if it runs at install time.
std::string DifferencesIn(const Reply& reply) {
  std::vector<std::string> lines;
  for (const JsonView file : reply.json["source"]["files"].Items()) {
    lines.push_back(fmt::format("{} {}{}", file["state"].Text(), file["path"].Text(),
                                file["install_time"].IsTrue() ? "!" : ""));
  }
  return Join(lines, ", ");
}

TEST_CASE("InspectShowsPeopleScriptsAndBinariesAsText") {
  PublishingWorld world;
  world.Publish(
      {"kit",
       "1.0.0",
       R"("author":"Cy \u001b[2J <cy@mail.example>","bin":"cli.js","scripts":{"install":"x"})",
       {{"a.node", StandInElf()}}},
      {"ana"});
  const ProcessOutput output = world.Run({"inspect", "npm:kit"});
  CHECK(output.status == 0);
  for (const char* part : {"publisher      ana\n", "maintainers    ana, bo\n", "install: x\n",
                           "a.node (ELF, ", "commands       kit\n", "allow npm:kit@1.0.0\n"}) {
    CHECK_CONTAINS(output.out, part);
  }
  CHECK_FALSE(Contains(output.out, "\x1b"));

  world.registry().Publish({"stripped"});
  const Reply stripped = world.Ask({"inspect", "npm:stripped"});
  CHECK(stripped.json["release"]["maintainers"].Dump() == "null");
  CHECK(stripped.json["release"]["archive"]["scripts"].Dump() == "[]");
}

TEST_CASE("InspectFetchesNothingThatIsDenied") {
  PublishingWorld world;
  world.Publish({"kit"});
  world.Publish({"other"});
  world.SetPolicy("lists.deny", R"(["npm:kit@1.0.0", "npm:other"])");
  CHECK(world.Ask({"inspect", "npm:kit", "--source"}).status == 1);
  CHECK(world.Ask({"inspect", "npm:other"}).status == 1);
  CHECK(world.Requests(".tgz") + world.Requests("other") == 0);
  CHECK(world.Ask({"inspect", "npm:absent"}).RulesOf("absent") == "not-found:deny");
  CHECK(world.Ask({"inspect", "kit"}).status == 2);
}

TEST_CASE("CommitThatAPublisherNamesCannotLeadToAnotherRepository") {
  ForgeWorld world;
  world.ApproveForge();
  world.Publish({"kit", "1.0.0", kInForge + R"(,"gitHead":"../../private/archive/main")"});
  world.Commit("v1.0.0", {{"package.json", "{}"}});
  CHECK(world.Ask({"inspect", "npm:kit", "--source"}).json["source"]["ref"].Text() == "v1.0.0");
  CHECK(world.forge.CountRequests("private") == 0);
}

// Modelled on xz: the object was in the repository too, and the macro that unpacked it was not.
TEST_CASE("BuildFileThatIsOnlyInTheArchiveWaitsForReview") {
  ForgeWorld world;
  const std::vector<Member> committed = {{"setup.py", "from setuptools import setup\nsetup()\n"},
                                         {"configure.ac", "AC_INIT\n"},
                                         {"tests/files/good-large.lzma", StandInElf()}};
  PythonPackage package{.name = "kit",
                        .version = "5.6.0",
                        .files = committed,
                        .metadata = "Project-URL: Source, https://forge.example/team/kit\n"};
  package.files.push_back({"m4/build-to-host.m4", "dnl harmless\n"});
  package.files.push_back({"ChangeLog", "generated\n"});
  world.index.Upload(package, {.is_source = true});
  world.Commit("v5.6.0", committed);

  const Reply unapproved = world.Ask({"inspect", "pypi:kit", "--source"});
  CHECK(unapproved.status == 4);
  CHECK_CONTAINS(unapproved.text, R"([[forge]] host = \"forge.example\")");
  CHECK(world.forge.CountRequests() == 0);

  world.ApproveForge();
  const Reply reply = world.Ask({"inspect", "pypi:kit", "--source"});
  CHECK(reply.status == 3);
  CHECK(reply.RulesOf("kit") == "disguised-executable:review archive-only:review");
  CHECK(DifferencesIn(reply) == "archive-only m4/build-to-host.m4!, archive-only ChangeLog");
  CHECK_CONTAINS(world.Run({"inspect", "pypi:kit", "--source"}).out,
                 "  archive-only  install time  m4/build-to-host.m4\n");
  world.ApproveAll();
  CHECK(world.Ask({"inspect", "pypi:kit", "--source"}).status == 0);
}

TEST_CASE("FilesThatAnInstallScriptReachesComeFirst") {
  ForgeWorld world;
  world.ApproveForge();
  const std::string commit(40, 'a');
  const std::string fields =
      R"("scripts":{"postinstall":"npm run setup","setup":"node tools/setup"},)"
      R"("repository":{"url":"git@forge.example:team/kit.git","directory":"packages/kit"})";
  world.Publish({"kit",
                 "1.0.0",
                 fields,
                 {{"LICENSE", "free\r\n"},
                  {"dist/index.js", "built"},
                  {"tools/setup.js", "require('./util')"},
                  {"tools/util.js", "changed"}}},
                {.fields = fmt::format(R"({},"gitHead":"{}")", fields, commit)});
  world.Commit(commit, {{"LICENSE", "free\n"},
                        {"packages/kit/package.json", R"({"version":"0.0.0",)" + fields + "}"},
                        {"packages/kit/tools/setup.js", "require('./util')"},
                        {"packages/kit/tools/util.js", "original"}});

  const Reply reply = world.Ask({"inspect", "npm:kit", "--source"});
  CHECK(reply.RulesOf("kit") == "archive-only:review");
  CHECK(reply.json["source"]["ref"].Text() == commit);
  CHECK(DifferencesIn(reply) ==
        "differs tools/util.js!, archive-only dist/index.js, differs package.json");
}

TEST_CASE("InstallTimeFilesAreFoundHoweverTheyAreNamed") {
  const auto found = [](const std::string& command,
                        const std::map<std::string, std::string>& texts) {
    FileContents files;
    for (const auto& [path, text] : texts) files.emplace(path, Content(text));
    return Join(Must(FindInstallTimeFiles(files, {.scripts = {{"install", command}}})), " ");
  };
  CHECK(found("node .", {{"index.js", "require('./addon')"}, {"addon.node", ""}}) ==
        "addon.node index.js");
  CHECK(found("node tools/a.js", {{"package.json", R"({"main":"lib/b"})"},
                                  {"tools/a.js", "require('..')"},
                                  {"lib/b.js", ""}}) == "lib/b.js tools/a.js");
  CHECK(found("node a.js", {{"a.js", "version.split('.')"}, {"index.js", ""}}) == "a.js");
  CHECK(found("sh notes.txt", {{"notes.txt", "cat ./other.txt"}, {"other.txt", ""}}) ==
        "notes.txt");
  CHECK(found("npm run setup", {{"package.json", R"({"scripts":{"setup":"x","presetup":"./a"}})"},
                                {"a", ""}}) == "a");
  CHECK(found("", {{"setup.py", "import kit.make"},
                   {"kit/make.py", "from .helper import x"},
                   {"kit/helper.py", ""},
                   {"kit/unused.py", ""}}) == "kit/helper.py kit/make.py setup.py");
}

TEST_CASE("ScriptThatOnlyThePublishedManifestHasIsAnInstallTimeDifference") {
  ForgeWorld world;
  world.ApproveForge();
  world.Publish({"kit", "1.0.0", kInForge + R"(,"scripts":{"install":"echo"})"});
  CHECK_CONTAINS(world.Ask({"inspect", "npm:kit", "--source"}).text, "has none of v1.0.0, 1.0.0");
  world.forge.Serve("/team/kit/archive/kit@1.0.0.tar.gz", "<html>Sign in</html>");
  CHECK(world.Ask({"inspect", "npm:kit", "--source"}).status == 4);
  world.Commit("kit@1.0.0", {{"package.json", "{}"}});
  CHECK(DifferencesIn(world.Ask({"inspect", "npm:kit", "--source"})) == "differs package.json!");
}

TEST_CASE("WheelThatMatchesItsSourceLayoutPasses") {
  ForgeWorld world;
  world.ApproveForge();
  world.index.Upload({.name = "kit",
                      .files = {{"kit/__init__.py", "pass\n"}},
                      .metadata = "Home-page: https://forge.example/team/kit/\n"});
  world.Commit("1.0", {{"src/kit/__init__.py", "pass\n"}});
  const Reply reply = world.Ask({"inspect", "pypi:kit==1.0", "--source"});
  CHECK(reply.status == 0);
  CHECK(reply.json["source"]["matching_files"].Integer() == 1);
  CHECK(DifferencesIn(reply).empty());
}

TEST_CASE("RepositoryFieldGivesOnlyAHostAndPlainSegments") {
  for (const char* text :
       {"https://forge.example/team/kit", "git+ssh://git@forge.example:22/team/kit.git#main",
        "git@Forge.example:team/kit.git", "https://u:p@www.forge.example/team/kit/?tab=readme",
        "https://forge.example/team/kit/-/tree/main/packages/a"}) {
    const Repository repository = Must(Repository::Parse(text));
    CHECK(repository.host + " " + repository.path == "forge.example team/kit");
  }
  CHECK(Must(Repository::Parse("https://forge.example/a/b/tree/main/c/d")).folder == "c/d");
  CHECK(Must(Repository::Parse("https://forge.example@other.example/a/b")).host == "other.example");
  for (const char* text : {"", "https://forge.example", "https://forge.example/a/../../admin",
                           "https://forge.example/a/%2e%2e", "https://forge.example/a/b\\c",
                           "https://forge.example/a/..git", "https://forge.example/a/{ref}"}) {
    CHECK_FALSE(Repository::Parse(text));
  }
}

TEST_CASE("InspectDeniesAnArchiveThatCarriesADeniedPackage") {
  PublishingWorld world;
  world.Publish({"carrier",
                 "1.0.0",
                 "",
                 {{"node_modules/other/package.json", R"({"name":"other","version":"1.0.0"})"}}});
  world.SetPolicy("lists.deny", R"(["npm:other"])");
  const Reply reply = world.Ask({"inspect", "npm:carrier"});
  CHECK(reply.status == 1);
  CHECK(reply.RulesOf("other") == "denylist:deny");
}

TEST_CASE("ModuleThatSetupImportsByADottedNameRunsAtInstallTime") {
  ForgeWorld world;
  const std::vector<Member> committed = {{"setup.py", "from kit._build import run\nrun()\n"}};
  PythonPackage package{.name = "kit",
                        .version = "5.6.0",
                        .files = committed,
                        .metadata = "Project-URL: Source, https://forge.example/team/kit\n"};
  package.files.push_back({"kit/_build.py", "def run(): pass\n"});
  world.index.Upload(package, {.is_source = true});
  world.Commit("v5.6.0", committed);
  world.ApproveForge();
  CHECK(DifferencesIn(world.Ask({"inspect", "pypi:kit", "--source"})) ==
        "archive-only kit/_build.py!");
}

}  // namespace
}  // namespace tidegate::test
