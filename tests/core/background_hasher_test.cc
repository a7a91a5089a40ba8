#include "core/background_hasher.h"

#include "support/catch.h"

namespace tidegate::test {
namespace {

TEST_CASE("BackgroundHashEqualsThePlainOneAndCanBeAbandoned") {
  Hasher plain;
  BackgroundHasher background;
  BackgroundHasher abandoned;
  // Well past the bytes that are hashed in place.
  for (std::size_t size = 1; size < 70'000'000; size = size * 3 + 1) {
    const std::string piece(size, static_cast<char>(size));
    plain.Update(piece);
    background.Update(piece);
    abandoned.Update(piece);
  }
  CHECK(background.Finish() == plain.Finish());
}

}  // namespace
}  // namespace tidegate::test
