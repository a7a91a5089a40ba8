#include "workflow/npm/addition.h"

#include <array>

#include "core/limits.h"
#include "core/npm/semver.h"
#include "resolver/npm/manifest_edit.h"
#include "resolver/npm/workspace.h"
#include "workflow/npm/registry_access.h"
#include "workflow/package_spec.h"

namespace tidegate::npm {
namespace {

/// In falling precedence.
constexpr std::array<std::string_view, 3> kSections = {"devDependencies", "optionalDependencies",
                                                       "dependencies"};

/// A caret on the chosen version, as npm saves it, unless that would allow more than was asked for.
std::string SelectorToSave(const Spec& asked, const std::string& chosen) {
  if (asked.kind == Spec::Kind::kVersion) return chosen;
  Version highest = *Version::Parse(chosen);
  highest.prerelease.clear();
  if (highest.major > 0) highest.minor = Version::kMaxNumber;
  if (highest.minor > 0) highest.patch = Version::kMaxNumber;
  const bool caret_fits =
      asked.kind == Spec::Kind::kTag || Range::Parse(asked.selector)->Includes(highest);
  return caret_fits ? "^" + chosen : asked.selector;
}

/// Nothing if the release is denied or cannot be checked. What only needs review is judged with the
/// rest of the tree, where another package may vouch for it.
std::optional<std::string> Choose(Context& context, const PackageSpec& spec, const Target& target,
                                  Report& report) {
  const Spec& asked = std::get<Spec>(spec.versions);
  std::vector<Finding> findings = context.gate.Judge({.release = spec.Pinned()});
  if (WorstOf(findings) < Verdict::kError) {
    const Result<KnownRelease> chosen =
        ChooseRelease(context, spec.package, asked, target, Freshness::kCurrent);
    if (chosen) {
      report.Add(chosen->candidate.release, chosen->explanation);
      return spec.WithSelector(SelectorToSave(asked, chosen->candidate.release.version));
    }
    findings.insert(findings.begin(), context.gate.Explain(chosen.error()));
  }
  report.Add(spec.Pinned(), findings);
  return std::nullopt;
}

std::string_view SectionHolding(JsonView manifest, std::string_view name) {
  for (const std::string_view section : kSections) {
    if (manifest[section][name]) return section;
  }
  return kSections.back();
}

}  // namespace

Result<std::optional<Addition>> PlanAddition(Context& context, const ProjectFiles& files,
                                             const std::vector<PackageSpec>& specs,
                                             const std::string& section, Report& report,
                                             const Target& target) {
  const std::optional<ProjectFolder> root = TRY(ProjectFolder::Load(files, ""));
  Addition addition{TRY(files.read("package.json", limits::kManifestBytes)).value_or("{}\n")};
  TRY(CheckNoneIsRepeated(specs));
  for (const PackageSpec& spec : specs) {
    const std::optional<std::string> saved = Choose(context, spec, target, report);
    if (!saved) continue;
    const std::string& name = spec.folder_name;
    const std::string_view home =
        section.empty() ? SectionHolding(root ? root->json.root() : JsonView(), name) : section;
    for (const std::string_view other : kSections) {
      if (other != home) addition.manifest = WithoutDependency(addition.manifest, other, name);
    }
    addition.manifest = WithDependency(addition.manifest, home, name, *saved);
    addition.names.push_back(name);
  }
  if (Blocks(report.verdict())) return std::nullopt;
  return addition;
}

}  // namespace tidegate::npm
