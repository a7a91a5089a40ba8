#include "core/conda/traits.h"

#include "core/conda/match_spec.h"
#include "core/text.h"

namespace tidegate::conda {
namespace {

bool IsPackageName(std::string_view name) {
  return !name.empty() && IsAlphanumericOr(name, "-_.") && name.front() != '.' &&
         ToLower(name) == name;
}

Result<VersionTest> ParseListedRange(std::string_view text) {
  const std::optional<VersionSpec> spec = VersionSpec::Parse(text);
  if (!spec) return VersionTest();
  return VersionTest([spec](std::string_view version) { return spec->Includes(version); });
}

}  // namespace

constinit const EcosystemTraits kTraits = {
    .name = "conda",
    .title = "conda-forge",
    .rank = 3,
    .is_system = true,
    .exact_sign = "=",
    .example_patterns = "openssl<3.5",
    .is_valid_name = IsPackageName,
    .is_valid_version = IsVersion,
    .parse_range = ParseListedRange,
    .purl_type = "conda",
};

}  // namespace tidegate::conda
