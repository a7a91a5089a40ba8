#include "store/image_states.h"

#include "store/ledgers.h"

namespace tidegate::test {
namespace {

TEST_CASE("AnEvictedImageKeepsItsEvidenceUnlessItWasUsedOrTaggedMeanwhile") {
  WithEachLedger([](const Store& store) {
    const Digest image = Digest::Of("image");
    const Digest layer = Digest::Of("layer");
    const std::string evidence = fmt::format(R"({{"facts":"{}"}})", std::string(9000, 'x'));
    Must(store.images().Add({image, 1, evidence, {"mine"}}, {image, layer}));
    const ImageStates states(store.ledger());
    ImageState state = Must(states.List()).at(0);
    CHECK_FALSE(Must(states.Evict(state, {layer.Hex()})));
    Must(store.images().RemoveTag("mine"));
    --state.used_at;
    CHECK_FALSE(Must(states.Evict(state, {layer.Hex()})));
    ++state.used_at;
    REQUIRE(Must(states.Evict(state, {layer.Hex()})));

    Must(states.Pack(image));
    CHECK(Must(store.ledger().Query("SELECT evidence FROM images")).at(0).Text(0).size() < 200);
    CHECK(Must(store.images().Find(image.ToString())).evidence == evidence);
    CHECK(Must(store.images().Blobs()) == std::vector{image.Hex()});
    Must(store.images().Add({image, 2, evidence}, {image, layer}));
    CHECK(Must(states.Evicted()).empty());
  });
}

TEST_CASE("ImagesFromBeforeTheBudgetAreMigratedWithTheirPromotions") {
  WithEachLedger([](const Store& store) {
    constexpr int kVersionBefore = 7;
    const Digest plain = Digest::Of("plain");
    const Digest promoted = Digest::Of("promoted");
    Must(store.images().Add({plain, 10, "{}"}, {plain}));
    Must(store.images().Add({promoted, 20, "{}"}, {promoted}));
    Must(store.log().Append(
        1, fmt::format(R"({{"command":"build","image":"{}"}})", plain.ToString())));
    Must(store.log().Append(
        2, fmt::format(R"({{"command":"image promote","image":"{}"}})", promoted.ToString())));
    Must(store.ledger().ExecuteScript(fmt::format(
        "DROP TABLE image_states; {} = {}",
        store.ledger().IsShared() ? "UPDATE tidegate_schema SET version" : "PRAGMA user_version",
        kVersionBefore)));

    const Store migrated = Must(Store::Open(store.home()));
    const std::vector<ImageState> states = Must(ImageStates(migrated.ledger()).List());
    REQUIRE(states.size() == 2);
    CHECK(states[0].used_at == 10);
    CHECK_FALSE(states[0].was_promoted);
    CHECK(states[0].repeatability.builder_version.empty());
    CHECK(states[1].was_promoted);
  });
}

}  // namespace
}  // namespace tidegate::test
