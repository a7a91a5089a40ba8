#include "store/database.h"

#include <atomic>
#include <future>
#include <thread>

#include "core/npm/traits.h"
#include "store/ledgers.h"

namespace tidegate::test {
namespace {

using namespace std::string_literals;

TEST_CASE("LedgerKeepsAnyBytesAndSortsThemAsBytes") {
  WithEachLedger([](const Store& store) {
    const std::vector<std::string> texts = {
        "",         "nul\0inside"s,     "\00100",        "caf\xc3\xa9", "\xff\xfe", "\xed\xa0\x80",
        "\xc0\x80", "\xf4\x90\x80\x80", "'); -- ? $1 \\"};
    for (const std::string& text : texts)
      Must(store.memos().Save(MemoKind::kArchiveFacts, text, {text + text}));
    for (const std::string& text : texts) {
      const Memo memo = Must(store.memos().Find(MemoKind::kArchiveFacts, text)).value();
      CHECK(memo.value == text + text);
      CHECK_FALSE(memo.blob);
      Must(store.log().Append(1, text));
    }
    CHECK(std::cmp_equal(Must(store.log().Verify("")).number, texts.size()));

    const std::vector<std::string> tags = {"B", "a-c", "a.b", "ab"};
    Must(store.images().Add({Digest::Of(""), 1, "{}", {tags.rbegin(), tags.rend()}}, {}));
    CHECK(Must(store.images().Find("B")).tags == tags);
    CHECK_FALSE(store.images().Find("b"));
  });
}

TEST_CASE("ReadingTogetherNeitherStopsAWriteNorHidesOneFromAnotherThread") {
  WithEachLedger([](const Store& store) {
    const Store other = Must(Store::Open(store.home()));
    const auto save = [](const Store& through, const char* key) {
      return through.memos().Save(MemoKind::kArchiveFacts, key, {"value"});
    };
    const auto has = [&](const char* key) {
      const auto found = store.memos().Find(MemoKind::kArchiveFacts, key);
      return found && found->has_value();
    };
    store.ledger().ReadTogether([&] {
      Must(save(other, "first"));
      CHECK(store.ledger().Transaction(Durability::kCache, [&] { return save(store, "own"); }));
      CHECK(has("first"));
    });
    store.ledger().ReadTogether([&] {
      Must(save(other, "second"));
      CHECK(std::async(std::launch::async, has, "second").get());
    });
    store.ledger().ReadTogether([&] { Must(save(other, "third")); });
    CHECK(has("third"));
  });
}

TEST_CASE("LedgerRunsWritersOneAtATimeAndUndoesThoseThatFail") {
  WithEachLedger([](const Store& store) {
    std::atomic<int> failures = 0;
    std::vector<std::jthread> writers(4);
    for (std::jthread& writer : writers) {
      writer = std::jthread([&] {
        const Result<Store> its_own = Store::Open(store.home());
        for (int i = 0; i < 20; ++i) failures += its_own->log().Append(i, "{}") ? 0 : 1;
      });
    }
    writers.clear();
    CHECK(failures == 0);
    CHECK_FALSE(store.ledger().Transaction(Durability::kDurable, [&]() -> Status {
      TRY(store.log().Append(0, "{}"));
      return store.ledger().Execute("INSERT INTO log SELECT * FROM log");
    }));
    CHECK(Must(store.log().Verify("")).number == 80);
  });
}

}  // namespace
}  // namespace tidegate::test
