#include "gate/license.h"

#include "support/catch.h"

namespace tidegate::test {
namespace {

using enum LicenseStanding;

TEST_CASE("OrNeedsOneAcceptableLicenseAndAndNeedsBoth") {
  const LicenseLists lists{.allow = {"mit", "BSD-*"}};
  CHECK(JudgeLicense("(GPL-3.0 or MIT)", lists) == kAcceptable);
  CHECK(JudgeLicense("MIT AND BSD-3-Clause", lists) == kAcceptable);
  CHECK(JudgeLicense("MIT AND ISC", lists) == kUnacceptable);
  CHECK(JudgeLicense("MIT OR ISC AND Zlib", lists) == kAcceptable);
  CHECK(JudgeLicense("(MIT OR ISC)AND Zlib", lists) == kUnacceptable);
}

TEST_CASE("DeniedLicenseIsCaughtInEverySpelling") {
  for (const char* entry : {"GPL-2.0", "gpl-2.0-only", "GPL-2.0+", "GPL-*"}) {
    for (const char* text :
         {"GPL-2.0", "GPL-2.0-only", "GPL-2.0-or-later", "GPL-2.0+", "GPLv2",
          "GPL-2.0-with-classpath-exception", "GPL-2.0 WITH Font-exception-2.0"}) {
      INFO(entry << " against " << text);
      CHECK(JudgeLicense(text, {.allow = {"*"}, .deny = {entry}}) == kUnacceptable);
    }
    CHECK(JudgeLicense("LGPL-2.0", {.deny = {entry}}) == kAcceptable);
  }
  CHECK(JudgeLicense("GPL-2.0+", {.deny = {"*-or-later"}}) == kUnacceptable);
  CHECK(JudgeLicense("GPL-2.0", {.deny = {"*-or-later"}}) == kAcceptable);
}

TEST_CASE("LicenseEntryWithAnExceptionCoversOnlyThat") {
  const LicenseLists lists{.allow = {"GPL-2.0-only WITH Classpath-exception-2.0"}};
  CHECK(JudgeLicense("GPL-2.0 with classpath-exception-2.0", lists) == kAcceptable);
  CHECK(JudgeLicense("GPL-2.0-with-classpath-exception", lists) == kAcceptable);
  CHECK(JudgeLicense("GPL-2.0", lists) == kUnacceptable);
  CHECK(JudgeLicense("GPL-2.0 WITH Font-exception-2.0", lists) == kUnacceptable);
}

TEST_CASE("OrLaterReachesALaterLicenseThatIsAllowed") {
  CHECK(JudgeLicense("LGPL-2.1+", {.allow = {"LGPL-3.0-only"}}) == kAcceptable);
  CHECK(JudgeLicense("LGPL-2.1", {.allow = {"LGPL-3.0-only"}}) == kUnacceptable);
  CHECK(JudgeLicense("LGPL-3.0+", {.allow = {"LGPL-2.1"}}) == kUnacceptable);
  CHECK(JudgeLicense("LGPL-2.1+", {.allow = {"LGPL-3.0"}, .deny = {"LGPL-3.0"}}) == kUnacceptable);
}

TEST_CASE("LicenseFamilyIsUnknownUnlessCoveredWhole") {
  CHECK(JudgeLicense("GPL", {.deny = {"GPL-3.0"}}) == kUnknown);
  CHECK(JudgeLicense("GPL", {.deny = {"GPL-*"}}) == kUnacceptable);
  CHECK(JudgeLicense("BSD", {.allow = {"BSD-*"}}) == kAcceptable);
  CHECK(JudgeLicense("BSD AND MIT", {.allow = {"MIT"}}) == kUnknown);
  CHECK(JudgeLicense("BSD OR MIT", {.allow = {"MIT"}}) == kAcceptable);
}

TEST_CASE("TextThatIsNoLicenseExpressionIsUnknown") {
  for (const std::string& text : std::vector<std::string>{
           "", "SEE LICENSE IN COPYING", "MIT OR", "(MIT", "MIT)", "MIT WITH", "MIT/ISC", "*", "()",
           std::string(33, '(') + "MIT" + std::string(33, ')'), std::string(5000, 'a')}) {
    INFO(text);
    CHECK(JudgeLicense(text, {.allow = {"*"}}) == kUnknown);
    CHECK(JudgeLicense(text, {}) == kAcceptable);
  }
}

}  // namespace
}  // namespace tidegate::test
