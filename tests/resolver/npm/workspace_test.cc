#include "resolver/npm/workspace.h"

#include "core/text.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

TEST_CASE("WorkspacePatternListsAFolderAtMostOnceAStep") {
  constexpr std::size_t kDepth = 10;
  constexpr std::size_t kSteps = 6;
  ProjectFiles files = ProjectFiles::None();
  for (const char* folder : {"a", "a/a", "a/a/a"}) {
    files = files.With(std::string(folder) + "/package.json", "{}");
  }
  std::size_t listings = 0;
  files.list_folders = [&](std::string_view path) {
    ++listings;
    return std::vector<std::string>(Words(path, "/").size() < kDepth ? 1 : 0, "a");
  };
  const std::string pattern = Join(std::vector<std::string>(kSteps, "**"), "/");
  std::vector<std::string> paths;
  for (const auto& member : Must(npm::LoadMembers(files, {pattern, "!a/a"}))) {
    paths.push_back(member.path);
  }
  CHECK(Join(paths, " ") == "a a/a/a");
  CHECK(listings <= kSteps * (kDepth + 1));
}

}  // namespace
}  // namespace tidegate::test
