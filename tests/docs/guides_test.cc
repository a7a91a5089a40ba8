// Follows each guide as its reader would: in one shell, from an empty folder and a home that holds
// only the runtime. The packages that the guides name are stand-ins, on loopback.

#include <filesystem>
#include <optional>

#include "core/text.h"
#include "core/timestamp.h"
#include "docs/transcript.h"
#include "store/database.h"
#include "support/catch.h"
#include "support/oci_registry.h"
#include "support/outside_data.h"
#include "support/pypi_index.h"
#include "support/world.h"

namespace tidegate::test {
namespace {

namespace fs = std::filesystem;

Path DocsFolder() {
  return fs::canonical(World::Program().parent_path() / "tests/manual");
}

void PublishStandIns(NpmRegistry& registry, PypiIndex& index) {
  const Member ms{"index.js", "module.exports = t => parseInt(t) * (/h/.test(t) ? 36e5 : 864e5);"};
  for (const char* version : {"2.0.0", "2.1.2", "2.1.3"})
    registry.Publish({"ms", version, "", {ms}});
  registry.Publish({"debug", "2.6.9", R"("dependencies": {"ms": "2.0.0"})"});
  registry.Publish({"debug", "4.4.3", R"("dependencies": {"ms": "^2.1.3"})"});
  registry.Publish({"left-pad", "1.3.0"});
  registry.Publish({"noop3", "13.8.1"});
  registry.Publish({"is-thirteen", "2.0.0",
                    R"("description": "Check if a number is equal to 13",
                       "dependencies": {"noop3": "^13.7.2"})"});
  index.Upload({.name = "humanize",
                .version = "4.12.3",
                .files = {{"humanize.py", "intcomma = '{:,}'.format\n"}}});
  index.Upload({.name = "iniconfig", .version = "2.1.0", .files = {{"iniconfig/__init__.py"}}});
}

/// Gives the shell's user the world's home in the default place, and its upstreams as if npm, pip
/// and apt had named them, which leaves the policy to the guide.
void MoveIn(World& world, const Path& user) {
  const Reply seeded = world.Ask({"image", "ls"});
  for (const JsonView image : seeded.json["images"].Items())
    REQUIRE(world.Run({"image", "rm", image["image"].Text()}).status == 0);
  const Path home = user / ".local/share/tidegate";
  fs::create_directories(home.parent_path());
  fs::rename(world.home(), home);
  fs::remove(home / "policy.toml");
  fs::remove_all(home / "last-seen");
  fs::remove(world.project() / "tidegate.lock");
  // No Debian mirror is here, so the runtime that scripts/test once chose must count as current.
  Must(Must(Database::Open(home / "ledger.sqlite"))
           ->Execute("UPDATE memos SET saved_at = ?", {Now()}));
  WriteFile(home / "upstreams.toml", fmt::format(R"(version = 1
npm.registry = "{0}"
pypi.index = "{0}simple/"
debian.mirror = "{0}debian/"
debian.security_mirror = "{0}debian-security/"
conda.channel = "{0}conda-forge/"
)",
                                                 world.registry().url()));
}

/// Keeps the pages' port 7878 and registry.example away from whatever else has those addresses.
std::string WithFixtureAddresses(std::string script, std::optional<OciRegistry>& images) {
  const std::string port = ReplaceAll(Words(HttpServer().url(), ":").back(), "/", "");
  script = ReplaceAll(script, "localhost:7878", "localhost:" + port);
  script = ReplaceAll(script, "tidegate serve", "tidegate serve --listen 127.0.0.1:" + port);
  const std::string approval = R"(name = "registry.example")";
  if (!Contains(script, approval)) return script;
  return ReplaceAll(script, approval,
                    fmt::format("{}\nurl = \"{}\"", approval, images.emplace().url()));
}

/// Drops the lines that depend on the machine's speed and on KVM, which no page shows.
std::string WithoutProgress(std::string_view printed) {
  std::vector<std::string_view> lines = Split(printed, "\n");
  std::erase_if(lines, [](std::string_view line) {
    const auto [done, total] = Cut(Split(line, ": ").back(), " of ");
    return (ParseUnsigned(done) && ParseUnsigned(total)) ||
           line.starts_with("Trying whether KVM") || line.starts_with("It does") ||
           line.starts_with("Booted a microVM");
  });
  return Join(lines, "\n");
}

void Follow(const std::vector<ShownCommand>& commands) {
  REQUIRE_FALSE(commands.empty());
  World world(World::Runtime::kReal);
  PypiIndex index(world.registry().server());
  PublishStandIns(world.registry(), index);
  const Path user = world.scratch("user");
  MoveIn(world, user);

  std::string script = "exec 2>&1 </dev/null\ntrap 'kill $(jobs -p) 2>/dev/null; wait' EXIT\n";
  for (const ShownCommand& command : commands)
    script += command.text + "\nprintf '\\036%d\\036' $?\n";
  std::optional<OciRegistry> images;
  WriteFile(user / "guide.sh", WithFixtureAddresses(script, images));
  const std::string path =
      fmt::format("PATH={}:{}:{}", World::Program().parent_path().string(),
                  (World::Clients() / "bin").string(), GetEnv("PATH").value_or(""));
  const Command shell{FindProgram("bash").value(),
                      {user / "guide.sh"},
                      {"HOME=" + user.string(), path, "TIDEGATE_PUBLIC_FEEDS=off",
                       "npm_config_update_notifier=false"},
                      world.project()};
  const std::string printed = Must(RunProcess(shell, "", 500)).out;

  const std::vector<std::string_view> answers = Split(printed, "\036");
  for (std::size_t i = 0; i < commands.size(); ++i) {
    INFO("$ " << commands[i].text);
    REQUIRE(2 * i + 1 < answers.size());
    INFO("The page shows:\n" << Join(commands[i].output, "\n"));
    INFO("It printed:\n" << answers[2 * i]);
    CHECK(answers[2 * i + 1] == std::to_string(commands[i].status));
    CHECK(MatchesShown(commands[i].output, WithoutProgress(answers[2 * i])));
  }
}

TEST_CASE("EveryGuideWorksAsShownInAMicroVm") {
  if (!World::CanBootVms() || !OciRegistry::IsInstalled()) return;
  if (!Needs(FindProgram("curl").has_value(), "curl")) return;
  for (const Path& guide : Must(ListDirectory(DocsFolder() / "guides"))) {
    if (guide.extension() != ".md") continue;
    DYNAMIC_SECTION(guide.stem().string()) {
      const std::string page = Slurp(guide);
      // A block of another kind would go unchecked.
      CHECK(Split(page, "```").size() - 1 == 2 * (Split(page, "\n```console\n").size() - 1));
      Follow(ReadTranscript(page));
    }
  }
}

TEST_CASE("TheReadmeWorksAsShownInAMicroVm") {
  if (!World::CanBootVms()) return;
  Follow(ReadTranscript(Slurp(DocsFolder().parent_path() / "README.md")));
}

TEST_CASE("ATranscriptHasCommandsDocumentsStatusesAndOutput") {
  const std::vector<ShownCommand> commands = ReadTranscript(
      "Text\n```sh\n$ no\n```\n```console\n$ cat <<'EOF'\n$ a\nEOF\n$ b # exits with 3\nc\n```\n");
  REQUIRE(commands.size() == 2);
  CHECK(commands[0].text == "cat <<'EOF'\n$ a\nEOF");
  CHECK(commands[0].status == 0);
  CHECK(commands[0].output.empty());
  CHECK(commands[1].status == 3);
  CHECK(commands[1].output == std::vector<std::string>{"c"});
  CHECK_THROWS(ReadTranscript("\n```console\noutput\n```\n"));
  CHECK_THROWS(ReadTranscript("\n```console\n$ cat <<'EOF'\n```\n"));
}

TEST_CASE("OnlyAnEllipsisLetsShownOutputDiffer") {
  CHECK(MatchesShown({}, ""));
  CHECK(MatchesShown({"sha256:… app"}, "sha256:12 34 app\n"));
  CHECK(MatchesShown({"a", "…", "d", "…"}, "a\nb\nc\nd"));
  CHECK_FALSE(MatchesShown({}, "a\n"));
  CHECK_FALSE(MatchesShown({"a"}, "ab\n"));
  CHECK_FALSE(MatchesShown({"a", "b"}, "a\n"));
  CHECK_FALSE(MatchesShown({"a…c"}, "a\nc\n"));
  CHECK_FALSE(MatchesShown({"…", "a"}, "a\nb\n"));
}

}  // namespace
}  // namespace tidegate::test
