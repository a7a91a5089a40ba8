#include "core/package_id.h"

namespace tidegate {

Result<PackageId> PackageId::Parse(Ecosystem ecosystem, std::string_view name) {
  constexpr std::size_t kMaxNameBytes = 214;
  if (name.empty() || name.size() > kMaxNameBytes || !ecosystem.traits().is_valid_name(name)) {
    return Error(Code::kBadInput, "'{:.250}' is not a valid {} package name", name,
                 NameOf(ecosystem));
  }
  return PackageId(ecosystem, ecosystem.NormalizeName(name));
}

std::string PackageId::ToString() const {
  return fmt::format("{}:{}", NameOf(ecosystem_), name_);
}

}  // namespace tidegate
