#include "fuzz/targets.h"
#include "support/catch.h"
#include "support/temp_dir.h"

namespace tidegate::test {
namespace {

TEST_CASE("ParsersKeepTheirPromisesOnEverySavedInputWholeAndCutShort") {
  const Path saved = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "fuzz-inputs";
  for (const auto& [name, target] : FuzzTargets()) {
    int accepted = 0;
    for (const Path& file : Must(ListDirectory(saved / name))) {
      INFO(file.string());
      const std::string input = Slurp(file);
      accepted += target(input) ? 1 : 0;
      const std::size_t step = 1 + input.size() / 100;
      for (std::size_t size = 0; size < input.size(); size += step) {
        // A copy, so that AddressSanitizer sees a read past its end.
        const std::vector<char> start(input.data(), input.data() + size);
        REQUIRE_NOTHROW(target({start.data(), size}));
      }
    }
    INFO(name << " has no input that gets through its parser");
    CHECK(accepted > 0);
  }
}

}  // namespace
}  // namespace tidegate::test
