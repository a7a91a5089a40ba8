#include "workflow/package_spec.h"

#include <algorithm>

#include "core/debian/traits.h"
#include "core/npm/semver.h"
#include "core/npm/traits.h"
#include "core/purl.h"
#include "core/pypi/requirement.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate {
namespace {

std::optional<Ecosystem> RegistryOf(std::string_view text) {
  const std::optional<Ecosystem> ecosystem = EcosystemNamed(Cut(text, ":").first);
  return Contains(text, ":") && ecosystem != debian::kEcosystem ? ecosystem : std::nullopt;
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

Result<std::string> FromPurl(std::string_view text) {
  const Purl purl = TRY(Purl::Parse(text).Hint("write it like pkg:npm/%40scope/name@1.0.0"));
  if (purl.type != "npm" && purl.type != "pypi") {
    return Error(Code::kBadInput, "'pkg:{}' is neither npm nor PyPI", purl.type);
  }
  const std::string_view sign = purl.type == "npm" ? "@" : "==";
  return fmt::format("{}:{}{}{}", purl.type, JoinPath(purl.name_space, purl.name),
                     purl.version.empty() ? "" : sign, purl.version);
}

std::optional<PackageSpec> FromPypi(std::string_view text, const Gate& gate, Report& report) {
  const auto package =
      ValidName(pypi::kEcosystem, pypi::Requirement::Split(text).name, gate, report);
  if (!package) return std::nullopt;
  const Result<pypi::Requirement> requirement = pypi::Requirement::Parse(text);
  if (!requirement) {
    RefuseVersions(*package, requirement.error(), gate, report);
  } else if (!requirement->url.empty()) {
    report.Add(*package, gate.JudgeForeign(*package, "a URL dependency", requirement->url));
  } else {
    return PackageSpec{*package, *requirement};
  }
  return std::nullopt;
}

}  // namespace

bool PackageSpec::LooksLikeOne(std::string_view text) {
  return RegistryOf(text) || text.starts_with("pkg:");
}

std::optional<PackageSpec> PackageSpec::FromNpm(const npm::NamedSpec& named, const Gate& gate,
                                                Report& report) {
  const Result<npm::Spec> spec = npm::Spec::Parse(named.spec);
  if (spec && !spec->IsFromRegistry()) {
    const Subject subject(npm::kEcosystem, named.name.empty() ? named.spec : named.name);
    report.Add(subject, gate.JudgeForeign(subject, npm::OriginOf(*spec), named.spec));
    return std::nullopt;
  }
  const std::string name =
      named.name.empty() ? named.spec : npm::PackageBehind(named.name, named.spec);
  const std::optional<PackageId> package = ValidName(npm::kEcosystem, name, gate, report);
  if (!package) return std::nullopt;
  if (named.name != name && !ValidName(npm::kEcosystem, named.name, gate, report))
    return std::nullopt;
  if (spec) return PackageSpec{*package, *spec, named.name};
  RefuseVersions(*package, spec.error(), gate, report);
  return std::nullopt;
}

Result<std::optional<PackageSpec>> PackageSpec::Parse(std::string_view text, const Gate& gate,
                                                      Report& report) {
  if (text.starts_with("pkg:")) return Parse(TRY(FromPurl(text)), gate, report);
  const std::optional<Ecosystem> ecosystem = RegistryOf(text);
  if (!ecosystem) {
    return Error(Code::kBadInput, "'{:.250}' names no ecosystem", WithoutSecrets(text))
        .Hint("write it like npm:express@^4 or pypi:pandas>=2");
  }
  const std::string rest = WithoutSecrets(Trim(Cut(text, ":").second));
  if (*ecosystem == pypi::kEcosystem) return FromPypi(rest, gate, report);
  return FromNpm(npm::NamedSpec::Split(rest), gate, report);
}

Result<SpecsByEcosystem> ParseSpecs(const std::vector<std::string>& texts, const Gate& gate,
                                    Report& report) {
  SpecsByEcosystem specs;
  for (const std::string& text : texts) {
    std::optional<PackageSpec> spec = TRY(PackageSpec::Parse(text, gate, report));
    if (!spec) continue;
    if (auto* requirement = std::get_if<pypi::Requirement>(&spec->versions)) {
      specs.pypi.push_back(std::move(*requirement));
    } else {
      specs.npm.push_back(*std::move(spec));
    }
  }
  return specs;
}

Status CheckNoneIsRepeated(const std::vector<PackageSpec>& specs) {
  for (const PackageSpec& spec : specs) {
    if (std::ranges::count(specs, spec.folder_name, &PackageSpec::folder_name) == 1) continue;
    return Error(Code::kBadInput, "{} is given twice", spec.folder_name)
        .Hint("give it once, or give one an alias: npm:other-name@npm:name@1");
  }
  return Ok{};
}

std::string PackageSpec::WithSelector(std::string_view selector) const {
  if (folder_name == package.name()) return std::string(selector);
  return fmt::format("npm:{}@{}", package.name(), selector);
}

Release PackageSpec::Pinned() const {
  if (const auto* spec = std::get_if<npm::Spec>(&versions)) {
    const bool is_exact = spec->kind == npm::Spec::Kind::kVersion;
    return {package, is_exact ? npm::Version::Parse(spec->selector)->ToString() : ""};
  }
  return {package, std::get<pypi::Requirement>(versions).specifier.ExactVersion().value_or("")};
}

}  // namespace tidegate
