#include "pipeline/layers.h"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "core/text.h"
#include "support/catch.h"
#include "support/temp_dir.h"

namespace tidegate::test {
namespace {

/// By this whole process, as the kernel counts.
std::uint64_t BytesReadSoFar() {
  const std::string counts = Slurp("/proc/self/io");
  return ParseUnsigned(Words(counts).at(1)).value();
}

TEST_CASE("UnchangedLayerIsNotHashedAgainButOneWrittenInPlaceIsRefused") {
  constexpr std::size_t kSizeBytes = 4 << 20;
  const TempDir folder;
  const Store store = Must(Store::Open(folder / "home"));
  const Digest layer = Must(store.blobs().Put(std::string(kSizeBytes, 'a'))).digest;
  const auto is_read_again = [&] {
    const std::uint64_t before = BytesReadSoFar();
    Must(OpenLayerAgain(store, layer));
    return BytesReadSoFar() - before >= kSizeBytes;
  };
  CHECK(is_read_again());
  std::this_thread::sleep_for(std::chrono::seconds(3));
  is_read_again();
  CHECK_FALSE(is_read_again());

  // The size and the time of modification stay as they were.
  const Path path = store.blobs().PathOf(layer);
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  const auto modified = std::filesystem::last_write_time(path);
  const UniqueFd file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  REQUIRE(pwrite(file.get(), "b", 1, kSizeBytes / 2) == 1);
  std::filesystem::last_write_time(path, modified);
  std::this_thread::sleep_for(std::chrono::seconds(3));
  CHECK(OpenLayerAgain(store, layer).FailedWith(Code::kIntegrity));
}

}  // namespace
}  // namespace tidegate::test
