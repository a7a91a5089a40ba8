#include <fcntl.h>
#include <sys/stat.h>

#include <array>

#include "cli/run/sandbox_world.h"
#include "core/text_file.h"

namespace tidegate::test {
namespace {

std::string AccessOf(const Path& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return fmt::format("{:o} {}", status.st_mode & 0777, status.st_uid);
}

/// Runs `script` once `meanwhile` has happened on the host, and returns the exit status.
int RunWhile(const SandboxWorld& world, std::vector<std::string> options, const std::string& script,
             const std::function<void()>& meanwhile) {
  std::array<int, 2> ends{};
  REQUIRE(pipe2(ends.data(), O_CLOEXEC) == 0);
  const UniqueFd input(ends[0]);
  UniqueFd go_on(ends[1]);
  const UniqueFd output = Must(CreateMemoryFile(""));
  const UniqueFd errors = Must(CreateMemoryFile(""));
  ChildProcess tidegate = Must(ChildProcess::Start(
      world.CommandFor(world.ShellArguments(std::move(options), "echo up; cat; " + script)),
      {input.get(), output.get(), errors.get()}));
  REQUIRE(Eventually([&] { return Must(FileSize(output.get())) > 0; }));
  meanwhile();
  go_on.Close();
  return tidegate.Wait();
}

TEST_EACH_ISOLATION(InputLeavesOutIgnoredFilesAndCredentialsUnlessAsked) {
  const Path project = world.project();
  for (const auto& [path, text] : std::map<std::string, std::string>{
           {".gitignore", ".env\ndist/\n*.sqlite\n"},
           {".env", "KEY=hush\n"},
           {".env.example", "KEY=\n"},
           {"data.sqlite", "hush"},
           {"dist/app.js", "built\n"},
           {"web/.env.local", "KEY=hush\n"},
           {".netrc", "password hush\n"},
           {"tls.pem", "-----BEGIN PRIVATE KEY-----\nhush\n"},
           {".npmrc",
            "//npm.example/:_authToken=hush\r\n;_auth = hush\r\nfund=false\r\n"
            "//other.example/:_authToken=${TOKEN}\r\n"},
           {"web/.yarnrc.yml", "npmAuthToken: >-\n  hush\nnodeLinker: pnp\n"},
           {"web/bunfig.toml", "[install.scopes]\na = { token = \"hush\" }\n"},
           {"web/requirements.txt", "-i https://me:hush@pypi.example/simple\n"}}) {
    WriteFile(project / path, text);
  }
  WriteFile(project / "requirements-win.txt",
            Must(EncodeLike("\xFF\xFE", "-i https://hush@pypi.example/")));
  REQUIRE(RunTool("git", {"init", "-q"}, project).status == 0);
  const std::string monitor = "touch " + world.scratch("ran").string();
  REQUIRE(RunTool("git", {"config", "core.fsmonitor", monitor}, project).status == 0);

  const ProcessOutput plain =
      world.Shell({"empty", "--input", ".", "--patch", world.scratch("patch")},
                  "grep -rl hush .; ls -d dist .env.example; cat .npmrc web/.yarnrc.yml");
  CHECK(plain.out ==
        ".env.example\nfund=false\r\n//other.example/:_authToken=${TOKEN}\r\nnodeLinker: pnp\n");
  CHECK_CONTAINS(plain.err, "git ignores them: .env, data.sqlite, dist (`--include PATH`");
  CHECK_CONTAINS(plain.err, "credentials: .netrc, tls.pem, web/.env.local");
  CHECK_CONTAINS(plain.err,
                 "tokens and passwords in: .npmrc, requirements-win.txt, web/.yarnrc.yml");
  CHECK(world.Evidence()["contract"]["left_out"].Items().size() == 11);
  CHECK(world.Evidence()["withheld"].Items().empty());
  CHECK(Slurp(world.scratch("patch")).empty());
  CHECK_FALSE(Exists(world.scratch("ran")));

  const ProcessOutput asked =
      world.Shell({"empty", "--input", ".", "--include=dist", "--include=.env", "--include=dsit"},
                  "grep -rl hush .; cat dist/app.js");
  CHECK(asked.out == "./.env\nbuilt\n");
  CHECK_CONTAINS(asked.err, "--include dsit adds nothing");
}

TEST_EACH_ISOLATION(AnExportIntoTheInputWritesOnlyWhatTheCommandChanged) {
  const Path project = world.project();
  for (const char* name : {"mine", "theirs", "both", "deleted", "private", "tool"})
    WriteFile(project / name, "old\n");
  for (const char* name : {"theirs", "both", "private", "tool"})
    chmod((project / name).c_str(), 0600);
  const uid_t owner = chown((project / "theirs").c_str(), 4321, 4321) == 0 ? 4321 : getuid();
  const int status = RunWhile(
      world, {"empty", "--input", ".", "--output", project, "--export", "."},
      "for f in theirs both new; do echo command > $f; done; touch mine; chmod +x tool", [&] {
        for (const char* name : {"mine", "new"}) WriteFile(project / name, "user\n");
        Must(WriteAll(UniqueFd(open((project / "both").c_str(), O_WRONLY)).get(), "user\n"));
        std::filesystem::remove(project / "deleted");
      });
  CHECK(status == 125);
  for (const char* name : {"mine", "both", "new"}) CHECK(Slurp(project / name) == "user\n");
  CHECK_FALSE(Exists(project / "deleted"));
  CHECK(AccessOf(project / "theirs") == fmt::format("600 {}", owner));
  CHECK(AccessOf(project / "private").starts_with("600"));
  CHECK(AccessOf(project / "tool").starts_with("700"));
  CHECK(AccessOf(project / "both.sandbox").starts_with("600"));
  for (const char* name : {"theirs", "both.sandbox", "new.sandbox"})
    CHECK(Slurp(project / name) == "command\n");
  CHECK(world.Evidence()["exported"].Items().size() == 4);
}

TEST_EACH_ISOLATION(AnExportElsewhereKeepsPrivateModesAndEditsMadeMeanwhile) {
  const Path out = world.scratch("out");
  WriteFile(world.project() / "private", "input\n");
  chmod((world.project() / "private").c_str(), 0600);
  for (const char* name : {"stale", "edited"}) WriteFile(out / name, "old\n");
  CHECK(RunWhile(world, {"empty", "--input", ".", "--output", out, "--export", "."},
                 "echo command | tee stale edited",
                 [&] { WriteFile(out / "edited", "user\n"); }) == 125);
  CHECK(AccessOf(out / "private").starts_with("600"));
  CHECK(Slurp(out / "stale") == "command\n");
  CHECK(Slurp(out / "edited") == "user\n");
}

TEST_EACH_ISOLATION(AnExportReplacesBuildOutputButNothingElseThatTheCommandNeverSaw) {
  const Path project = world.project();
  WriteFile(project / ".gitignore", ".env\ndist\nsite\n*.sqlite\n");
  WriteFile(project / ".npmrc", "_authToken=old\n");
  for (const char* name : {".env", "data.sqlite", "dist/a", "site/a", "venv/pyvenv.cfg"})
    WriteFile(project / name, "old\n");
  const ProcessOutput output = world.Shell(
      {"empty", "--input", ".", "--output", ".", "--export", ".", "--export", "site"},
      "mkdir -p dist site venv; echo new | tee .env .npmrc data.sqlite dist/a site/a venv/x.pth");
  CHECK(output.status == 125);
  CHECK_CONTAINS(output.err, "stayed: .env, .npmrc, data.sqlite");
  for (const char* name : {"dist/a", "site/a"}) CHECK(Slurp(project / name) == "new\n");
  for (const char* name : {".env", ".npmrc", "data.sqlite"})
    CHECK(Slurp(project / name).ends_with("old\n"));
  CHECK_FALSE(Exists(project / "venv/x.pth"));
}

TEST_EACH_ISOLATION(AnExportNeverWritesIntoTheHomeOrAnEnvironmentInAnIgnoredFolder) {
  const Path project = world.project();
  WriteFile(project / ".gitignore", ".cache\n");
  WriteFile(project / ".cache/venv/pyvenv.cfg", "");
  const Path home = project / ".cache/gate";
  std::filesystem::rename(world.home(), home);
  std::filesystem::create_directory_symlink(home, world.home());
  const std::string policy = Slurp(home / "policy.toml");
  const ProcessOutput output =
      world.Shell({"empty", "--input=.", "--output=.", "--export=."},
                  "mkdir -p .cache/{gate,venv}; cd .cache; touch gate/policy.toml venv/x.pth a");
  CHECK_CONTAINS(output.err, "it is tidegate's home");
  CHECK(Slurp(home / "policy.toml") == policy);
  CHECK_FALSE(Exists(project / ".cache/venv/x.pth"));
  CHECK(Exists(project / ".cache/a"));

  CHECK_CONTAINS(world.Shell({"empty", "--output", home, "--export=."}, "touch policy.toml").err,
                 "is tidegate's home");
  CHECK_CONTAINS(world.Shell({"empty", "--input", home}, "true").err, "is tidegate's home");
}

TEST_EACH_ISOLATION(InputLeavesOutTokensInRegistriesUrlsAndKeepsOtherLinks) {
  const std::map<std::string, std::string> secret = {
      {"a/.npmrc", "registry=https://npm.example/TOKEN/team/"},
      {"b/.npmrc", "registry=https://npm.example/?token=TOKEN"},
      {"c/.npmrc", "//npm.example/:_password=$TOKEN"},
      {"a/.yarnrc.yml", "npmAuthToken: '${NPM-TOKEN}'"},
      {"a/pip.conf", "index-url = https://me:a/TOKEN@pypi.example/"},
      {"a/requirements.txt", "-i https://pypi.example/TOKEN/me/simple/"},
      {"a/yarn.lock", "  resolved \"https://npm.example/a/-/a-1.0.0.tgz?t=TOKEN#0a\""}};
  for (const auto& [path, text] : secret)
    WriteFile(world.project() / path, ReplaceAll(text, "TOKEN", "xK3fQ9zLm2PwRt7a"));
  WriteFile(
      world.project() / "b/package-lock.json",
      R"(["https://forge.example/a?sponsor=1","https://npm.example/b64x9/-/b64x9-1.0.0.tgz"])");
  WriteFile(world.project() / "b/requirements.txt", "-i https://${U}:${P}@pypi.example/simple");
  WriteFile(world.project() / "b/bunfig.toml", "token = '$npm_token'");
  CHECK(world.Shell({"empty", "--input=."}, "grep -r xK3f .; echo $?").out == "1\n");
  CHECK(world.Evidence()["contract"]["left_out"].Items().size() == secret.size());
}

TEST_EACH_ISOLATION(AWorkspacesExportKeepsWhatTheUserEditedBetweenRuns) {
  for (const char* name : {"both", "theirs"}) WriteFile(world.project() / name, "old\n");
  CHECK(
      world.Shell({"empty", "--input=.", "--workspace=w"}, "echo work | tee both theirs").status ==
      0);
  WriteFile(world.project() / "both", "user\n");
  CHECK(world.Shell({"empty", "--input=.", "--workspace=w", "--output=.", "--export=."}, "true")
            .status == 125);
  CHECK(Slurp(world.project() / "both") == "user\n");
  CHECK(Slurp(world.project() / "theirs") == "work\n");
  const ProcessOutput patched =
      world.Shell({"empty", "--input=.", "--workspace=w", "--patch", world.scratch("p")}, "true");
  CHECK_CONTAINS(patched.err, "undo what you changed since the workspace took both\n");
}

}  // namespace
}  // namespace tidegate::test
