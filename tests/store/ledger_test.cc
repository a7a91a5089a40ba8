#include <atomic>
#include <thread>

#include "core/npm/traits.h"
#include "store/ledgers.h"
#include "store/review_requests.h"
#include "store/vouches.h"

namespace tidegate::test {
namespace {

using namespace std::string_literals;

TEST_CASE("LedgerKeepsAnyBytesAndSortsThemAsBytes") {
  WithEachLedger([](const Store& store) {
    const std::vector<std::string> texts = {
        "",         "nul\0inside"s,     "\00100",        "caf\xc3\xa9", "\xff\xfe", "\xed\xa0\x80",
        "\xc0\x80", "\xf4\x90\x80\x80", "'); -- ? $1 \\"};
    for (const std::string& text : texts)
      Must(store.memos().Save(MemoKind::kSurvey, text, {text + text}));
    for (const std::string& text : texts) {
      const Memo memo = Must(store.memos().Find(MemoKind::kSurvey, text)).value();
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

TEST_CASE("LedgerKeepsReviewsAndSightingsAndCountsDecisions") {
  WithEachLedger([](const Store& store) {
    const ReviewKey key{"npm", "left", "unfamiliar"};
    const ReviewRequests requests(store.ledger());
    Must(requests.AddIfFirst(key, "first"));
    Must(store.reviews().Enqueue({key, "old", "", 5}));
    Must(store.reviews().Enqueue({key, "new", "", 9}));
    Must(requests.AddIfFirst(key, "second"));
    CHECK(Must(requests.Requesters()).at(key.Id()) == std::vector<std::string>{"first"});
    CHECK(Must(store.reviews().Queued()).at(0).message == "new");
    CHECK(Must(store.reviews().Queued()).at(0).first_seen == 5);

    const auto changes = [&] {
      return Must(store.ledger().Query("SELECT count FROM changes")).at(0).Integer(0);
    };
    for (const bool approved : {true, false}) {
      const std::int64_t before = changes();
      Must(store.reviews().Decide({key, approved}));
      CHECK(Must(store.reviews().Decisions()).at(0).approved == approved);
      CHECK(changes() != before);
    }

    const PackageId left = Must(PackageId::Parse(npm::kEcosystem, "left"));
    for (const Timestamp now : {7, 8}) {
      Must(store.sightings().NoteAbsent(left, now));
      CHECK(Must(store.sightings().AbsentAt(left)) == 7);
      CHECK(Must(store.sightings().FirstSeen({left, "1.0.0"}, now)) == 7);
      Must(Vouches(store.ledger()).Add({{left, {left, "1.0.0"}}}, now));
      CHECK(Must(Vouches(store.ledger()).For(left)).size() == 1);
    }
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
