#include "store/blob_store.h"

#include "store/store.h"
#include "support/catch.h"
#include "support/temp_dir.h"

namespace tidegate::test {
namespace {

TEST_CASE("BlobWithOneFlippedBitIsRefusedUntilWrittenAgain") {
  const TempDir home;
  const Store store = Must(Store::Open(home.path()));
  const Blob blob = Must(store.blobs().Put("some bytes"));
  FlipBit(store.blobs().PathOf(blob.digest));
  CHECK(store.blobs().Open(blob.digest).FailedWith(Code::kIntegrity));
  Must(store.blobs().Put("some bytes"));
  CHECK(Must(store.blobs().Read(blob.digest)) == "some bytes");
}

TEST_CASE("FailedBlobWriteLeavesNothing") {
  const TempDir home;
  const Store store = Must(Store::Open(home.path()));
  CHECK_FALSE(store.blobs().Write([](const Sink& sink) -> Status {
    TRY(sink("half"));
    return Error(Code::kSystem, "stopped");
  }));
  CHECK(Must(ListDirectory(store.staging())).empty());
  CHECK(Must(ListDirectory(store.blobs().directory())).empty());
}

}  // namespace
}  // namespace tidegate::test
