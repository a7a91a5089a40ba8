#include "core/limits.h"

#include "core/text.h"
#include "support/catch.h"
#include "support/world.h"

namespace tidegate::test {
namespace {

/// What a build says with 300 MB of memory and 20 s of CPU time, which a crash would not say.
std::string RefusalUnderCaps(const World& world, int expected_status) {
  Command command = world.CommandFor({"build"});
  command.arguments.insert(command.arguments.begin(),
                           {"--data=300000000", "--cpu=20", command.program});
  command.program = *FindProgram("prlimit");
  const ProcessOutput output = Must(RunProcess(command, {}, 240));
  INFO(output.err);
  CHECK(output.status == expected_status);
  return output.err;
}

std::string Repeated(std::string_view piece, std::size_t count) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) text += piece;
  return text;
}

TEST_CASE("ArchivePastALimitIsRefusedUnderAMemoryCap") {
  World world;
  const auto refusal = [&](const std::string& name, const std::string& archive) {
    world.registry().Publish({name}, archive);
    world.WriteLock({{"node_modules/" + name, world.registry().EntryFor(name)}});
    return RefusalUnderCaps(world, 1);
  };
  const auto holding = [](const std::string& path) {
    return MakeArchive({{"package/" + path, ""}});
  };
  // Readers take gzip members one after the other, so a gigabyte costs the test little.
  CHECK_CONTAINS(refusal("bomb", Repeated(Gzip(std::string(limits::kMiB, 'x')), 1024)), "bomb");
  CHECK_CONTAINS(refusal("long", holding(Repeated("long-name/", 210) + "x")), "too long");
  CHECK_CONTAINS(refusal("deep", holding(Repeated("d/", limits::kPathDepth + 1) + "x")), "deep");
  const std::string entry = Gzip(Repeated(holding("x").substr(0, 512), 20));
  CHECK_CONTAINS(refusal("many", Repeated(entry, limits::kArchiveEntries / 20 + 1)), "entries");
}

TEST_CASE("DocumentPastALimitIsRefusedUnderAMemoryCap") {
  const World world;
  WriteFile(world.project() / "package.json", "{}");
  const auto refusal = [&](const Path& name, std::string_view content, std::size_t size = 0) {
    WriteFile(world.project() / name, content);
    if (size > 0) std::filesystem::resize_file(world.project() / name, size);
    const std::string said = RefusalUnderCaps(world, 2);
    std::filesystem::remove(world.project() / name);
    CHECK_CONTAINS(said, name.string());
    return ToLower(said);
  };
  CHECK_CONTAINS(refusal("package-lock.json", "{", 4 * limits::kGiB), "larger than");
  const std::string brackets = Repeated("[", 100'000) + Repeated("]", 100'000);
  CHECK_CONTAINS(refusal("package-lock.json", brackets), "deep");
  CHECK_CONTAINS(refusal("pnpm-lock.yaml", "a: " + brackets), "deep");
  CHECK_CONTAINS(refusal("tidegate.toml", "a = " + brackets), "depth");
  CHECK_CONTAINS(refusal("tidegate.toml", Repeated("a.", 100'000) + "a = 1"), "dotted parts");

  std::string aliases = "lockfileVersion: '9.0'\nx0: &x0 [a, a]\n";
  for (int i = 1; i < 40; ++i) aliases += fmt::format("x{0}: &x{0} [*x{1}, *x{1}]\n", i, i - 1);
  CHECK_CONTAINS(refusal("pnpm-lock.yaml", aliases), "alias");

  std::string packages = R"({"lockfileVersion": 3, "packages": {"": {})";
  for (std::size_t i = 0; i <= limits::kPackagesInTree; ++i)
    packages += fmt::format(R"(, "node_modules/p{}": {{"version": "1.0.0"}})", i);
  CHECK_CONTAINS(refusal("package-lock.json", packages + "}}"), "more than");
}

}  // namespace
}  // namespace tidegate::test
