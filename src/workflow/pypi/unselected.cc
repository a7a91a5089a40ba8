#include "workflow/pypi/unselected.h"

#include <set>

#include "core/pypi/traits.h"
#include "core/text.h"
#include "resolver/pypi/other_needs.h"
#include "workflow/pypi/admission.h"

namespace tidegate::pypi {
namespace {

/// What a place names that the report does not cover yet.
std::set<Release> UnjudgedIn(const NeedsPlace& place, const Report& judged) {
  std::set<Release> releases;
  for (const Requirement& requirement : place.requirements) releases.insert(PinnedBy(requirement));
  for (const LockedPackage& locked : place.locked) {
    const std::optional<Version> version = Version::Parse(locked.version);
    if (const Result<PackageId> package = PackageId::Parse(kEcosystem, locked.name))
      releases.insert({*package, version ? version->ToString() : ""});
  }
  std::erase_if(releases, [&](const Release& release) {
    if (!release.version.empty()) return judged.rows().contains(release);
    const auto row = judged.rows().lower_bound(release);
    return row != judged.rows().end() && row->first.ecosystem == kEcosystem &&
           row->first.name == release.package.name();
  });
  return releases;
}

}  // namespace

void CheckUnselected(const Gate& gate, const ProjectLocation& location, const Selection& selection,
                     Report& report) {
  if (!location.file.empty() && location.file != "pyproject.toml") return;
  const bool is_chosen = selection.omit_dev || !selection.groups.empty() ||
                         !selection.extras.empty() || !selection.packages.empty();
  const auto [places, unread] = FindOtherNeeds(location.files, location.file);
  const Report judged = report;
  std::vector<std::string> names;
  for (const NeedsPlace& place : places) {
    const std::set<Release> releases = UnjudgedIn(place, judged);
    if (!releases.empty()) names.push_back(place.name);
    for (const Release& release : releases) {
      // Only the index could say whether a name is unfamiliar.
      std::vector<Finding> findings = gate.Judge({.release = release, .is_vouched_for = true});
      for (Finding& finding : findings) {
        if (finding.verdict >= Verdict::kError && (!is_chosen || place.is_always_needed)) continue;
        finding.verdict = std::min(finding.verdict, Verdict::kWarn);
        finding.review.reset();
      }
      if (findings.empty()) continue;
      ReportRow& row = report.Add(release, findings);
      if (row.via.empty()) row.via = {place.name};
    }
  }
  if (!names.empty()) {
    report.Note(fmt::format(
        "Not in the image, so judged by local lists alone and without their dependencies: the "
        "packages in {:.1000}. `--extra`, `--group`, or vetting a file or a spec judges one in "
        "full.",
        Join(names, "; ")));
  }
  if (!unread.empty()) report.Note(fmt::format("Not judged: {:.1000}.", Join(unread, "; ")));
}

}  // namespace tidegate::pypi
