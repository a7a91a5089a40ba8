#include "core/conda/match_spec.h"

#include "core/text.h"
#include "support/catch.h"

namespace tidegate::conda {
namespace {

TEST_CASE("CondaVersionsSortAsCondaSortsThem") {
  const std::vector<std::string_view> rising = Words(
      "0.9 1.0dev1 1.0a1 1.0b2 1.0rc1 1.0.0a0 1.0 1.0+7 1.0.post1 1.0post1 1.1.1a 1.1.1w 1.1.1 1.9 "
      "1.10 2025b 2025c 2026a 1!0.1");
  for (std::size_t i = 0; i < rising.size(); ++i) {
    for (std::size_t j = 0; j < rising.size(); ++j) {
      INFO(rising[i] << " and " << rising[j]);
      CHECK((CompareVersions(rising[i], rising[j]) == (i <=> j)));
    }
  }
  CHECK(std::is_eq(CompareVersions("1.2", "1.2.0")));
}

TEST_CASE("AMatchSpecTakesOnlyTheVersionsAndBuildsThatItNames") {
  struct Case {
    const char* spec;
    const char* version;
    const char* build;
    bool is_included;
  };
  for (const auto& [spec, version, build, is_included] :
       std::vector<Case>{{"tzdata", "2026c", "h0", true},
                         {"openssl >=3.5.9,<4.0a0", "3.6.0", "h0", true},
                         {"openssl >=3.5.9,<4.0a0", "4.0.0", "h0", false},
                         {"openssl >=1.1.1o,<1.1.2a", "1.1.1w", "h0", true},
                         {"openssl >=1.1.1o,<1.1.2a", "1.1.1n", "h0", false},
                         {"openssl 1.1.1.*", "1.1.1w", "h0", true},
                         {"python_abi 3.1.*", "3.14", "h0", false},
                         {"python_abi 3.14.* *_cp314", "3.14", "8_cp314", true},
                         {"python_abi 3.14.* *_cp314", "3.14", "8_cp314t", false},
                         {"libgcc ==15.2.0=*_7", "15.2.0", "h76_7", true},
                         {"libgcc ==15.2.0=*_7", "15.2.0", "h76_8", false},
                         {"libabseil =20250512=cxx17*", "20250512.1", "cxx17_h0", false},
                         {"libabseil =20250512", "20250512.1", "cxx17_h0", true},
                         {"libzlib 1.3", "1.3.1", "h0", false},
                         {"llvm 14.0|15.*", "15.0.7", "h0", true},
                         {"zlib!=1.2.*", "1.2.13", "h0", false},
                         {"zlib <=1.3", "1.3", "h0", true}}) {
    INFO(spec << " and " << version);
    CHECK(MatchSpec::Parse(spec).value().Includes(version, build) == is_included);
  }
  CHECK_FALSE(MatchSpec::Parse("zlib >>1"));
  CHECK_FALSE(MatchSpec::Parse(""));
}

}  // namespace
}  // namespace tidegate::conda
