#include "api/fleet/fleet_world.h"
#include "cli/distribution/many_layers.h"

namespace tidegate::test {
namespace {

TEST_CASE("AFleetSendsAndFetchesASharedLayerOnce") {
  if (!FleetWorld::IsPossible()) return;
  FleetWorld world;
  world.Depend({{"a"}});
  const std::string built = world.Build();
  WithLayers(world, built, 30, "one");
  const Image two = WithLayers(world, built, 30, "two");
  REQUIRE(world.Move().status == 0);
  for (const char* tag : {"one", "two"}) {
    CHECK(OutcomeOf(world.AskAs("second", {"image", "verify", tag})) == "0: ");
  }
  for (const Blob& layer : two.contents.layers) {
    const Digest& digest = layer.digest;
    CHECK(world.blobs.CountRequests("PUT /v2/fleet/blobs/manifests/blob-" + digest.Hex()) == 1);
    CHECK(world.blobs.CountRequests("GET /v2/fleet/blobs/blobs/" + digest.ToString()) == 1);
  }
}

}  // namespace
}  // namespace tidegate::test
