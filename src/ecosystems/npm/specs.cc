#include "ecosystems/npm/specs.h"

#include <algorithm>

#include "core/npm/semver.h"
#include "core/npm/traits.h"
#include "ecosystems/plugin.h"

namespace tidegate::npm {

std::optional<PackageSpec> PackageSpec::Read(const NamedSpec& named, const Admission& admission,
                                             Report& report) {
  const Result<Spec> spec = Spec::Parse(named.spec);
  if (spec && !spec->IsFromRegistry()) {
    const Subject subject(kEcosystem, named.name.empty() ? named.spec : named.name);
    report.Add(subject, admission.Foreign(subject, OriginOf(*spec), named.spec));
    return std::nullopt;
  }
  const auto valid = [&](const std::string& name) {
    Judged<PackageId> package = admission.ParseName(kEcosystem, name);
    if (!package) report.Add({kEcosystem, name}, package.findings);
    return std::move(package.value);
  };
  const std::string name = named.name.empty() ? named.spec : PackageBehind(named.name, named.spec);
  const std::optional<PackageId> package = valid(name);
  if (!package || (named.name != name && !valid(named.name))) return std::nullopt;
  if (spec) return PackageSpec{*package, *spec, named.name};
  report.Add(*package, {MalformedSpec(admission, *package, spec.error())});
  return std::nullopt;
}

std::vector<PackageSpec> PackageSpec::ReadAll(const std::vector<std::string>& texts,
                                              const Admission& admission, Report& report) {
  std::vector<PackageSpec> specs;
  for (const std::string& text : texts) {
    if (auto spec = Read(NamedSpec::Split(text), admission, report))
      specs.push_back(*std::move(spec));
  }
  return specs;
}

Release PackageSpec::Pinned() const {
  const bool is_exact = versions.kind == Spec::Kind::kVersion;
  return {package, is_exact ? Version::Parse(versions.selector)->ToString() : ""};
}

std::string PackageSpec::WithSelector(std::string_view selector) const {
  if (folder_name == package.name()) return std::string(selector);
  return fmt::format("npm:{}@{}", package.name(), selector);
}

Status CheckNoneIsRepeated(const std::vector<PackageSpec>& specs) {
  for (const PackageSpec& spec : specs) {
    if (std::ranges::count(specs, spec.folder_name, &PackageSpec::folder_name) == 1) continue;
    return Error(Code::kBadInput, "{} is given twice", spec.folder_name)
        .Hint("give it once, or give one an alias: npm:other-name@npm:name@1");
  }
  return Ok{};
}

}  // namespace tidegate::npm
