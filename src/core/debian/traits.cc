#include "core/debian/traits.h"

#include "core/text.h"

namespace tidegate::debian {
namespace {

bool IsPackageName(std::string_view name) {
  return !name.empty() && IsAlphanumericOr(name, "-+.") && IsAlphanumeric(name.front()) &&
         ToLower(name) == name;
}

}  // namespace

constinit const EcosystemTraits kTraits = {
    .name = "deb",
    .title = "Debian",
    .rank = 2,
    .is_system = true,
    .exact_sign = "=",
    .is_valid_name = IsPackageName,
    .purl_type = "deb",
};

}  // namespace tidegate::debian
