#include "resolver/pypi/pylock_writer.h"

#include <algorithm>

#include "core/pypi/traits.h"
#include "core/text.h"
#include "resolver/pypi/sample_project.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

pypi::Pylock SamplePylock() {
  pypi::Pylock lock{.extras = {"x"}, .groups = {"docs", "dev"}, .default_groups = {"dev"}};
  for (const std::string name : {"a", "b", "c"}) {
    pypi::PylockPackage package{{Must(PackageId::Parse(pypi::kEcosystem, name)), "1"}};
    for (const std::string& file : {name + "-1-py3-none-any.whl", name + "-1.tar.gz"}) {
      package.files.push_back(
          {file, "https://files.example/" + file, Hash::Of(HashAlgorithm::kSha256, file)});
    }
    lock.packages.push_back(package);
  }
  lock.packages[1].groups = {"dev"};
  lock.packages[2].groups = {"docs"};
  lock.packages[2].extras = {"x"};
  return lock;
}

TEST_CASE("Python pylock.toml is written in one order, and reads back by selection") {
  pypi::Pylock lock = SamplePylock();
  const std::string text = pypi::WritePylock(lock);
  CHECK_CONTAINS(text, "created-by = \"tidegate\"\nrequires-python = \"==3.13.*\"\n");
  std::ranges::reverse(lock.packages);
  std::ranges::reverse(lock.groups);
  std::ranges::reverse(lock.packages[0].files);
  CHECK(pypi::WritePylock(lock) == text);

  const SampleFiles files = {{"pylock.toml", text}};
  const auto project = Must(LoadSample(files));
  CHECK(LockedOf(project) == "a@1 b@1");
  CHECK(project.locked->front().hashes.size() == 2);
  CHECK(!project.python_mismatch);
  CHECK(LockedOf(Must(LoadSample(files, {.extras = {"x"}, .omit_dev = true}))) == "a@1 c@1");
  CHECK(LockedOf(Must(LoadSample(files, {.groups = {"docs"}}))) == "a@1 b@1 c@1");
  CHECK(LockedOf(Must(LoadSample({{"pylock.toml", pypi::WritePylock({})}}))).empty());
}

TEST_CASE("Python pylock.toml pins the same on another mirror, but not with another hash") {
  pypi::Pylock lock = SamplePylock();
  const std::string text = pypi::WritePylock(lock);
  CHECK(pypi::PinsTheSame(text, ReplaceAll(text, "files.example", "mirror.example/pool")));
  CHECK(pypi::PinsTheSame(text, "\xEF\xBB\xBF" + ReplaceAll(text, "\n", "\r\n")));
  CHECK(!pypi::PinsTheSame(text, ReplaceAll(text, "'x' in", "'y' in")));
  CHECK(!pypi::PinsTheSame(text, "["));
  lock.packages[0].files[0].sha256 = Hash::Of(HashAlgorithm::kSha256, "other");
  CHECK(!pypi::PinsTheSame(text, pypi::WritePylock(lock)));
}

}  // namespace
}  // namespace tidegate::test
