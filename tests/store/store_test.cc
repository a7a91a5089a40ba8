#include "store/store.h"

#include "store/ledgers.h"
#include "support/catch.h"
#include "support/temp_dir.h"

namespace tidegate::test {
namespace {

TEST_CASE("CollectorKeepsWhatImagesUseAndCachesUnlessAsked") {
  WithEachLedger([](const Store& store) {
    const Digest used = Must(store.blobs().Put("used")).digest;
    const Digest unused = Must(store.blobs().Put("unused")).digest;
    const Digest cached = Must(store.blobs().Put("cached")).digest;
    Must(store.images().Add({used, 1, "{}"}, {used}));
    Must(store.memos().Save(MemoKind::kScriptResult, "key", {"", cached}));
    Must(store.archives().Put(used.hash(), "archive"));
    WriteFile(store.staging() / ".tidegate-killed", "x");

    CHECK(Must(CollectGarbage(store, Collect::kUnused)).files == 2);
    CHECK_FALSE(store.blobs().Stat(unused));
    CHECK(store.blobs().Stat(cached));
    CHECK(store.archives().Get(used.hash()));

    CHECK(Must(CollectGarbage(store, Collect::kCachesToo)).files == 2);
    CHECK(store.blobs().Stat(used));
  });
}

}  // namespace
}  // namespace tidegate::test
