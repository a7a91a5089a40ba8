#include "workflow/package_spec.h"

#include "core/npm/semver.h"
#include "core/pypi/requirement.h"
#include "core/text.h"

namespace tidegate {
namespace {

std::optional<Ecosystem> RegistryOf(std::string_view text) {
  const std::optional<Ecosystem> ecosystem = EcosystemNamed(Cut(text, ":").first);
  return Contains(text, ":") && ecosystem != Ecosystem::kDebian ? ecosystem : std::nullopt;
}

std::optional<PackageId> ValidName(Ecosystem ecosystem, const std::string& name, const Gate& gate,
                                   Report& report) {
  Result<PackageId> package = PackageId::Parse(ecosystem, name);
  if (package) return *std::move(package);
  report.Add({ecosystem, name}, gate.JudgeInvalidName(ecosystem, name));
  return std::nullopt;
}

void RefuseVersions(const PackageId& package, const Error& error, const Gate& gate,
                    Report& report) {
  report.Add(package, {gate.Raise(package, "", Rule::kInvalidName, error.message(),
                                  "write it like npm:express@^4 or pypi:pandas>=2")});
}

std::optional<PackageSpec> FromPypi(std::string_view text, const Gate& gate, Report& report) {
  const auto package =
      ValidName(Ecosystem::kPypi, pypi::Requirement::Split(text).name, gate, report);
  if (!package) return std::nullopt;
  const Result<pypi::Requirement> requirement = pypi::Requirement::Parse(text);
  if (!requirement) {
    RefuseVersions(*package, requirement.error(), gate, report);
  } else if (!requirement->url.empty()) {
    report.Add(*package, gate.JudgeForeign(*package, "a URL dependency", requirement->url));
  } else {
    return PackageSpec{*package, requirement->specifier};
  }
  return std::nullopt;
}

}  // namespace

bool PackageSpec::LooksLikeOne(std::string_view text) {
  return RegistryOf(text).has_value();
}

std::optional<PackageSpec> PackageSpec::FromNpm(const npm::NamedSpec& named, const Gate& gate,
                                                Report& report) {
  const Result<npm::Spec> spec = npm::Spec::Parse(named.spec);
  if (spec && !spec->IsFromRegistry()) {
    const Subject subject(Ecosystem::kNpm,
                          named.name.empty() ? WithoutSecrets(named.spec) : named.name);
    report.Add(subject, gate.JudgeForeign(subject, npm::OriginOf(*spec), named.spec));
    return std::nullopt;
  }
  const std::string name =
      named.name.empty() ? named.spec : npm::PackageBehind(named.name, named.spec);
  const std::optional<PackageId> package = ValidName(Ecosystem::kNpm, name, gate, report);
  if (!package) return std::nullopt;
  if (spec) return PackageSpec{*package, *spec};
  RefuseVersions(*package, spec.error(), gate, report);
  return std::nullopt;
}

Result<std::optional<PackageSpec>> PackageSpec::Parse(std::string_view text, const Gate& gate,
                                                      Report& report) {
  const std::optional<Ecosystem> ecosystem = RegistryOf(text);
  if (!ecosystem) {
    return Error(Code::kBadInput, "'{:.250}' names no ecosystem", text)
        .Hint("write it like npm:express@^4 or pypi:pandas>=2");
  }
  const std::string_view rest = Trim(Cut(text, ":").second);
  if (*ecosystem == Ecosystem::kPypi) return FromPypi(rest, gate, report);
  return FromNpm(npm::NamedSpec::Split(rest), gate, report);
}

Release PackageSpec::Pinned() const {
  if (const auto* spec = std::get_if<npm::Spec>(&versions)) {
    const bool is_exact = spec->kind == npm::Spec::Kind::kVersion;
    return {package, is_exact ? npm::Version::Parse(spec->selector)->ToString() : ""};
  }
  return {package, std::get<pypi::SpecifierSet>(versions).ExactVersion().value_or("")};
}

}  // namespace tidegate
