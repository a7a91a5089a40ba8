#include "core/package_id.h"

#include <array>

#include "core/text.h"

namespace tidegate {
namespace {

constexpr std::array<std::string_view, 3> kEcosystemNames = {"npm", "pypi", "deb"};
constexpr std::size_t kMaxNameBytes = 214;

/// Capitals and odd punctuation are barred from new npm names, but old packages have them.
bool IsNpmNamePart(std::string_view part) {
  return !part.empty() && !part.starts_with('.') && IsAlphanumericOr(part, "-_.!~*'()");
}

bool IsNpmName(std::string_view name) {
  if (Consume(name, "@")) {
    const auto [scope, rest] = Cut(name, "/");
    return IsNpmNamePart(scope) && IsNpmNamePart(rest);
  }
  return IsNpmNamePart(name) && !name.starts_with('_') && ToLower(name) != "node_modules";
}

bool IsValidName(Ecosystem ecosystem, std::string_view name) {
  if (name.empty() || name.size() > kMaxNameBytes) return false;
  switch (ecosystem) {
    case Ecosystem::kNpm:
      return IsNpmName(name);
    case Ecosystem::kPypi:
      return IsAlphanumericOr(name, "-_.") && IsAlphanumeric(name.front()) &&
             IsAlphanumeric(name.back());
    case Ecosystem::kDebian:
      return IsAlphanumericOr(name, "-+.") && IsAlphanumeric(name.front()) && ToLower(name) == name;
  }
  return false;
}

}  // namespace

std::string_view NameOf(Ecosystem ecosystem) {
  return kEcosystemNames[static_cast<std::size_t>(ecosystem)];
}

std::optional<Ecosystem> EcosystemNamed(std::string_view name) {
  const std::string lower = ToLower(name);
  for (std::size_t i = 0; i < kEcosystemNames.size(); ++i) {
    if (kEcosystemNames[i] == lower) return static_cast<Ecosystem>(i);
  }
  return std::nullopt;
}

Result<PackageId> PackageId::Parse(Ecosystem ecosystem, std::string_view name) {
  if (!IsValidName(ecosystem, name)) {
    return Error(Code::kBadInput, "'{:.250}' is not a valid {} package name", name,
                 NameOf(ecosystem));
  }
  return PackageId(ecosystem,
                   ecosystem == Ecosystem::kPypi ? NormalizePypiName(name) : std::string(name));
}

std::string PackageId::ToString() const {
  return fmt::format("{}:{}", NameOf(ecosystem_), name_);
}

std::string NormalizePypiName(std::string_view name) {
  return ToLower(Join(Words(name, "-_."), "-"));
}

}  // namespace tidegate
