#include "api/model/text.h"

#include "core/npm/traits.h"
#include "core/pypi/traits.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

TEST_CASE("ModelIsShownOnlyValidNamesAndVersions") {
  CHECK(model::SpecOf({npm::kEcosystem, "@s/a", "1.0.0-rc.1+b"}) == "npm:@s/a@1.0.0-rc.1+b");
  CHECK(model::SpecOf({pypi::kEcosystem, "do this", "or this"}) ==
        "pypi:(invalid name)@(invalid version)");
  CHECK(model::ChainOf({"the build of a@1!2", "do this@1", "@s/b@2"}) ==
        "the build of a@1!2 > (invalid name) > @s/b@2");
}

}  // namespace
}  // namespace tidegate::test
