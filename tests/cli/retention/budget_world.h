#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <array>

#include "api/serving.h"
#include "core/text.h"
#include "store/database.h"
#include "store/image_states.h"

namespace tidegate::test {

inline constexpr std::int64_t kBulkBytes = 2 << 20;

/// Builds an image whose one package is large enough to count against a budget.
inline std::string BuildBulky(World& world, const std::string& name,
                              std::vector<std::string> options = {}) {
  world.Depend({{name, "1.0.0", "", {{"data.txt", std::string(kBulkBytes, 'x')}}}});
  return world.Build(std::move(options));
}

/// As if nobody had touched the home for two days.
inline void LetDaysPass(const World& world) {
  constexpr std::int64_t kSeconds = 2 * kSecondsPerDay;
  const Store store = Must(Store::Open(world.home()));
  Must(store.ledger().Execute("UPDATE image_states SET used_at = used_at - ?", {kSeconds}));
  Must(store.ledger().Execute("UPDATE memos SET saved_at = saved_at - ?", {kSeconds}));
  for (const char* folder : {"blobs", "archives"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(world.home() / folder)) {
      struct stat status{};
      if (stat(entry.path().c_str(), &status) != 0) continue;
      const timespec then{status.st_mtime - kSeconds, 0};
      utimensat(AT_FDCWD, entry.path().c_str(), std::array{then, then}.data(), 0);
    }
  }
  std::filesystem::remove(world.home() / "tidegate-size.json");
}

/// Sets the budget, runs a command that adds next to nothing, and gives its standard error.
inline std::string Squeeze(World& world, std::int64_t budget_mib = 1) {
  world.SetPolicy("home.max_size_mib", std::to_string(budget_mib));
  world.registry().Publish({"tiny"});
  const ProcessOutput vetted = world.Run({"vet", "--names-only", "npm:tiny"});
  INFO(vetted.err);
  REQUIRE(vetted.status == 0);
  return vetted.err;
}

/// "evicted", why it is kept, or nothing. Does not count as a use.
inline std::string StandingOf(const World& world, const std::string& image) {
  const Reply df = world.Ask({"image", "df"});
  for (const JsonView each : df.json["images"].Items()) {
    if (each["image"].Text() == image)
      return each["evicted"].IsTrue() ? "evicted" : each["kept_because"].Text();
  }
  return "unknown";
}

}  // namespace tidegate::test
