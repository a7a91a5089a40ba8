#include "resolver/debian/spec.h"

#include "core/debian/traits.h"
#include "core/text.h"

namespace tidegate::debian {

Result<Spec> Spec::Parse(std::string_view text) {
  const auto [name, version] = Cut(text, "=");
  PackageId package = TRY(PackageId::Parse(kEcosystem, name));
  const std::string_view start =
      version.substr(0, version.size() - (version.ends_with('*') ? 1 : 0));
  if (name != text && !(IsPlainVersion(start) && IsDigit(start.front())))
    return Error(Code::kBadInput, "'{:.100}' is no version of a Debian package", version);
  return Spec{std::move(package), std::string(version)};
}

bool Spec::Accepts(std::string_view candidate) const {
  if (version.ends_with('*')) return candidate.starts_with(Cut(version, "*").first);
  return version.empty() || candidate == version;
}

Release Spec::ToRelease() const {
  return {package, version.ends_with('*') ? "" : version};
}

std::string Spec::ToString() const {
  return version.empty() ? package.name() : fmt::format("{}={}", package.name(), version);
}

Result<std::vector<Spec>> ParseSpecs(const std::vector<std::string>& texts) {
  std::vector<Spec> specs;
  specs.reserve(texts.size());
  for (const std::string& text : texts)
    specs.push_back(TRY(Spec::Parse(text).Hint("correct `[runtime] packages` in tidegate.toml")));
  return specs;
}

}  // namespace tidegate::debian
