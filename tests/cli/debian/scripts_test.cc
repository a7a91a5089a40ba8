// The maintainer scripts of the runtime's extra packages.

#include "cli/debian/debian_world.h"
#include "core/text.h"
#include "resolver/debian/closure.h"
#include "store/database.h"

namespace tidegate::test {
namespace {

std::vector<Member> Postinst(const std::string& commands) {
  return {{"./postinst", "#!/bin/sh\nset -e\n" + commands + "\n", 0755}};
}

/// Has the fixture mirror serve Debian's own dpkg and shell tools, which scripts/test has cached.
void ServeRealTools(DebianWorld& world) {
  const Path archives = World::Program().parent_path() / "test-seed/home/archives/sha256";
  std::vector<debian::PackageRecord> known;
  for (const Row& row :
       Must(Must(Database::Open(world.home() / "ledger.sqlite"))
                ->Query("SELECT value FROM memos WHERE kind = 'debian-package'"))) {
    known.push_back(debian::PackageRecord::Deserialize(row.Text(0)).value());
  }
  std::map<std::string, DebianPackage>& packages = world.mirror.suite().packages;
  for (auto& [name, package] : packages) package.scripts.emplace();
  packages["util-linux"].files = {{"./usr/bin/more", "", 0755}};
  for (const debian::PackageRecord& record : Must(debian::ResolveClosure(
           debian::PackageIndex(known), {{"base-files", "bash", "coreutils", "dash", "diffutils",
                                          "dpkg", "grep", "libc-bin", "sed"}}))) {
    packages[record.name()] = {
        .name = record.name(),
        .version = record.release.version,
        .fields = fmt::format("Depends: {}\nProvides: {}\n", record.depends, record.provides),
        .archive = Slurp(archives / record.sha256.Hex())};
  }
  std::filesystem::remove(world.project() / "tidegate.lock");
}

TEST_CASE("ExtraPackagesAreConfiguredByDpkgInAMicroVm") {
  if (!World::CanBootVms()) return;
  DebianWorld world(World::Runtime::kReal);
  ServeRealTools(world);
  const auto add = [&](const DebianPackage& package) {
    world.mirror.suite().packages[package.name] = package;
  };
  std::vector<Member> indexer = Postinst("ls /usr/share/greetings > /var/cache/greetings");
  indexer.push_back({"./triggers", "interest greetings\n"});
  add({.name = "indexer", .files = {{"./usr/share/greetings/shipped", ""}}, .scripts = indexer});
  add({.name = "greeter",
       .fields = "Depends: indexer\nRecommends: cowsay\n",
       .files = {{"./usr/libexec/greet", "#!/bin/sh\ncat /var/cache/greetings\n", 0755},
                 {"./usr/share/man/man1/greet.1", "manual"}},
       .scripts = Postinst(R"(
           update-alternatives --install /usr/bin/greet greet /usr/libexec/greet 10
           install -o root -g root /usr/share/man/man1/greet.1 /usr/share/greetings/made
           dpkg-trigger greetings
           adduser --system greeter
           chown greeter /usr/share/greetings
           cat /proc/sys/kernel/random/uuid | tee /var/log/greeter > /etc/machine-id)")});
  add({.name = "broken", .scripts = Postinst("echo no luck >&2; exit 3")});
  world.mirror.Publish();
  world.WriteLock({});
  world.AskFor("'greeter', 'broken'");

  const Reply built = world.Ask({"build", world.project(), "--check-reproducible"});
  INFO(built.text);
  REQUIRE(built.status == 0);
  CHECK(NotesOf(built) ==
        "The image lacks what Debian only recommends for its packages: deb:cowsay.\n"
        "Warning: a script of Debian's broken failed, so the image may lack what it makes. It "
        "said: 'no luck'\n"
        "The image lacks the system accounts of Debian's greeter; all runs as the user sandbox.\n"
        "The image lacks /etc/machine-id, which would differ in every build.");
  const ProcessOutput ran =
      world.Run({"run", built.json["image"].Text(), "--", "bash", "-c",
                 "greet; ldconfig -p | grep -c libc.so.6; grep ^root /etc/passwd; ls /var/log"});
  CHECK(ran.out == "made\nshipped\n1\nroot:x:0:0:root:/root:/bin/bash\n");

  const Reply again = world.Ask({"build", world.project()});
  CHECK(again.json["image"].Text() == built.json["image"].Text());
  CHECK(NotesOf(again) == NotesOf(built));
}

TEST_CASE("SkippedDebianScriptsAreNamed") {
  DebianWorld world;
  world.Publish({.name = "tool", .scripts = Postinst("true")});
  world.WriteLock({});
  world.AskFor("'tool', 'jq'");
  std::vector<std::string> command = {"build", world.project()};
  if (GENERATE(true, false)) {
    command.insert(command.end(), {"--scripts", "skip"});
  } else {
    world.SetPolicy("scripts.skip", "['deb:tool']");
  }
  for (int build = 0; build < 2; ++build) {
    const Reply reply = world.Ask(command);
    CHECK(reply.status == 0);
    CHECK_CONTAINS(NotesOf(reply), "Skipped the scripts of Debian's tool, so the image lacks");
  }
}

TEST_CASE("ConflictingDebianPackagesAreNamed") {
  DebianWorld world;
  world.Publish({.name = "other-jq", .fields = "Conflicts: jq, json-tool\nProvides: json-tool\n"});
  world.WriteLock({});
  world.AskFor("'other-jq', 'jq'");
  CHECK(NotesOf(world.Ask({"build", world.project()})) ==
        "Debian's other-jq conflicts with jq, so one may not work. Ask for only one of them.");
}

TEST_CASE("PinsFromBeforeScriptsRanKeepTheirImage") {
  DebianWorld world;
  world.WriteLock({});
  world.AskFor("'jq'");
  const std::string renewed = world.Build();
  const Path lock = world.project() / "tidegate.lock";
  std::string older = Slurp(lock);
  for (const std::string& name : debian::EssentialPackages())
    older = ReplaceAll(older, fmt::format(R"({{ name = "{}")", name), "#");
  WriteFile(lock, older);

  const Reply reply = world.Ask({"build", world.project(), "--frozen"});
  CHECK(reply.status == 0);
  CHECK(reply.json["image"].Text() != renewed);
  CHECK(Slurp(lock) == older);
  CHECK_CONTAINS(NotesOf(reply), "`tidegate build --update-runtime` mends that");
  CHECK(world.Build({"--update-runtime"}) == renewed);
}

}  // namespace
}  // namespace tidegate::test
