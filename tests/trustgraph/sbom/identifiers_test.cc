#include "trustgraph/sbom/identifiers.h"

#include "core/debian/traits.h"
#include "core/npm/traits.h"
#include "core/pypi/traits.h"
#include "trustgraph/sbom/sbom.h"
#include "trustgraph/sketch.h"

namespace tidegate::test {
namespace {

TEST_CASE("SbomTakesOnlyWellFormedKnownLicencesForExpressions") {
  CHECK(trust::KnownLicenseExpression("mit") == "MIT");
  CHECK(trust::KnownLicenseExpression("(MIT or apache-2.0 WITH LLVM-exception)AND ISC") ==
        "(MIT OR Apache-2.0 WITH LLVM-exception) AND ISC");
  for (const char* text : {"", "BSD", "UNLICENSED", "MIT OR", "(MIT", "MIT)", "MIT ISC", "()",
                           "(MIT) WITH LLVM-exception", "SEE LICENSE IN x"}) {
    CAPTURE(text);
    CHECK_FALSE(trust::KnownLicenseExpression(text));
  }
}

TEST_CASE("PackagesOfAnUbuntuBaseAreNotCalledDebians") {
  Sketch sketch;
  sketch.draft().Add({debian::kEcosystem, "base-files", "13ubuntu10"}).is_runtime = true;
  CHECK_CONTAINS(trust::CycloneDxOf(sketch.Finish()).Compact(),
                 "pkg:deb/ubuntu/base-files@13ubuntu10");
}

}  // namespace
}  // namespace tidegate::test
