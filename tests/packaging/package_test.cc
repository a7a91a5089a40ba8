#include "core/text.h"
#include "support/catch.h"
#include "support/outside_data.h"
#include "support/world.h"

namespace tidegate::test {
namespace {

std::string OutputOf(std::string_view program, std::vector<std::string> arguments) {
  const ProcessOutput output = RunTool(program, std::move(arguments));
  INFO(output.out << output.err);
  REQUIRE(output.status == 0);
  return output.out;
}

std::string BuildWith(const World& world, const Path& program) {
  Command command = world.CommandFor({"build"});
  command.program = program;
  return std::string(Trim(Must(RunProcess(command, "", 240)).out));
}

TEST_CASE("TheInstalledAndThePackagedProgramBuildTheSameImage") {
  if (!Needs(FindProgram("dpkg-shlibdeps") && FindProgram("file"), "dpkg-dev and file")) return;
  World world;
  world.Depend({{"left"}});
  const Path build = World::Program().parent_path();
  OutputOf("cmake", {"--install", build, "--prefix", world.scratch("prefix")});
  OutputOf("cpack", {"--config", build / "CPackConfig.cmake", "-B", world.scratch("out"), "-D",
                     "CPACK_DEBIAN_COMPRESSION_TYPE=zstd"});
  const Path package = Must(ListDirectory(world.scratch("out"))).back();
  OutputOf("dpkg-deb", {"--raw-extract", package, world.scratch("deb")});

  const std::string image = world.Build();
  CHECK(BuildWith(world, world.scratch("prefix/bin/tidegate")) == image);
  CHECK(BuildWith(world, world.scratch("deb/usr/bin/tidegate")) == image);

  for (const char* path :
       {"lib/systemd/system/tidegate.service", "lib/systemd/system/tidegate-worker.service",
        "lib/sysusers.d/tidegate.conf", "share/bash-completion/completions/tidegate",
        "share/zsh/vendor-completions/_tidegate", "share/fish/vendor_completions.d/tidegate.fish",
        "share/man/man1/tidegate.1.gz", "share/tidegate/apparmor/tidegate",
        "share/doc/tidegate/copyright", "share/doc/tidegate/docs/reference/installing.md"}) {
    INFO(path);
    CHECK(Slurp(world.scratch("prefix") / path) == Slurp(world.scratch("deb/usr") / path));
  }
  CHECK_CONTAINS(Slurp(world.scratch("deb/usr/share/doc/tidegate/copyright")), "dagre");
  CHECK(world.Run({"policy", "check", world.scratch("deb/etc/tidegate/policy.toml")}).status == 0);
  const std::string depends = OutputOf("dpkg-deb", {"--field", package, "Depends"});
  for (const char* name :
       {"libc6 (>=", "libarchive13", "libcurl4t64", "libmicrohttpd12t64", "libpq5",
        "qemu-system-x86", "bubblewrap", "gpgv", "debian-archive-keyring"})
    CHECK_CONTAINS(depends, name);
}

TEST_CASE("TheManualHasNestedCommandsArgumentsAndChoices") {
  const World world;
  const std::string page = ReplaceAll(ReplaceAll(world.Run({"manual"}).out, "\\-", "-"), "\\&", "");
  CHECK_CONTAINS(page, ".SS tidegate image mount IMAGE DIR\n");
  CHECK_CONTAINS(page, "\\fB--scripts\\fR \\fIrun|skip\\fR\n");
  CHECK_CONTAINS(page, "\\fB--frozen\\fR\nChange no file");
}

TEST_CASE("BashCompletesCommandsOptionsAndChoices") {
  const World world;
  WriteFile(world.scratch("script"), world.Run({"completions", "bash"}).out);
  const auto complete = [&](std::vector<std::string> words) {
    words.insert(
        words.begin(),
        {"-c",
         R"(. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _tidegate; echo -n "${COMPREPLY[*]}")",
         world.scratch("script"), "tidegate"});
    return OutputOf("bash", std::move(words));
  };
  CHECK(complete({"bui"}) == "build");
  CHECK(complete({"--home", "x", "image", "unm"}) == "unmount");
  CHECK(complete({"build", ".", "--fro"}) == "--frozen");
  CHECK(complete({"image", "ls", "--off"}) == "--offline");
  CHECK(complete({"build", "--scripts", ""}) == "run skip");
  CHECK(complete({"build", "--scripts", "=", "s"}) == "skip");
  CHECK(complete({"--policy", "b"}).empty());
  CHECK(complete({"run", "app", "--", "--js"}).empty());
}

}  // namespace
}  // namespace tidegate::test
