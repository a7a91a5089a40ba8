#include "store/reviews.h"

#include "core/npm/traits.h"
#include "core/text.h"
#include "store/ledgers.h"
#include "store/sightings.h"

namespace tidegate::test {
namespace {

TEST_CASE("MakingRoomInTheQueueTakesOnlyACallersOwnOldestUndecidedFindings") {
  WithEachLedger([](const Store& store) {
    const ReviewRequests requests(store.ledger());
    const auto key = [](const char* name) { return ReviewKey{"npm", name, "script-network"}; };
    Timestamp now = 0;
    for (const char* name : {"operators", "bobs", "shared", "revoked", "pinned", "spared", "oldest",
                             "older", "newest"})
      Must(store.reviews().Enqueue({key(name), "", "", ++now}));
    for (const char* name : {"bobs", "shared"}) Must(requests.Add(key(name).Id(), "bob"));
    for (const char* name : {"shared", "revoked", "pinned", "spared", "oldest", "older", "newest"})
      Must(requests.Add(key(name).Id(), "ann"));
    Must(store.reviews().Decide({.key = key("revoked"), .expires_at = 1}));
    Must(store.reviews().Decide({{"npm", "pinned", "script-network", "", "", "a download"}, true}));

    CHECK(Must(requests.DropOldest("ann", 4, {})) == 0);
    CHECK(Must(requests.DropOldest("ann", 2, {key("spared")})) == 2);
    std::vector<std::string> left;
    for (const WaitingReview& review : Must(store.reviews().Queued()))
      left.push_back(review.key.name);
    CHECK(Join(left, " ") == "operators bobs shared revoked pinned spared newest");
    CHECK(Must(requests.Requesters()).size() == 6);
    CHECK(Must(store.reviews().Decisions()).size() == 2);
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

}  // namespace
}  // namespace tidegate::test
