#include "core/memory_cache.h"

#include "support/catch.h"

namespace tidegate::mirror {
namespace {

TEST_CASE("MemoryCacheDropsWhatWasUsedLongestAgo") {
  MemoryCache<std::string> cache(250'000);
  std::string made;
  const auto get = [&](const std::string& key, std::uint64_t weight_bytes, std::int64_t seconds) {
    return *cache.Get(key, [&] {
      made += key;
      return Keepable<std::string>{key, weight_bytes, seconds};
    });
  };
  for (const char* key : {"a", "b", "a", "c", "a", "b"}) CHECK(get(key, 100'000, 3600) == key);
  CHECK(made == "abcb");
  for (int i = 0; i < 2; ++i) {
    get("L", 300'000, 3600);
    get("N", 1, 0);
    get("a", 100'000, 3600);
  }
  CHECK(made == "abcbLNLN");
}

}  // namespace
}  // namespace tidegate::mirror
