#include "ecosystems/pypi/project_check.h"

#include <algorithm>
#include <set>

#include "core/parallel_fetch.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "ecosystems/pypi/needs.h"
#include "ecosystems/pypi/source_check.h"
#include "resolver/pypi/other_needs.h"

namespace tidegate::pypi {
namespace {

std::optional<Release> ValidRelease(const Admission& admission, const LockedPackage& locked,
                                    Report& report) {
  const Subject subject(kEcosystem, locked.name, locked.version);
  const Judged<PackageId> package = admission.ParseName(kEcosystem, locked.name);
  const std::optional<Version> version = Version::Parse(locked.version);
  if (package && version) return Release{*package, version->ToString()};
  report.Add(subject, package
                          ? std::vector{admission.Raise(subject, "", Rule::kInvalidName,
                                                        "the lockfile gives it no exact version",
                                                        "lock the project again")}
                          : package.findings);
  return std::nullopt;
}

std::set<PackageId> PackagesIn(const std::vector<Requirement>& requirements) {
  std::set<PackageId> packages;
  for (const Requirement& requirement : requirements) packages.insert(requirement.package);
  return packages;
}

/// Asks the index about each pin that nothing has denied.
PackageSet LookUpPins(Work& work, const Pins& pins) {
  const Admission& admission = work.context.admission;
  std::vector<const Pins::value_type*> wanted;
  for (const auto& pin : pins) wanted.push_back(&pin);
  std::vector<std::optional<IndexedRelease>> found(wanted.size());
  std::vector<std::vector<Finding>> findings(wanted.size());
  StepCounter counter(work.context.progress, "Checking Python releases", wanted.size());
  ParallelFetch(wanted.size(), kFetchThreads, [&](std::size_t i) {
    const auto& [package, pin] = *wanted[i];
    // Whether anything vouches for it is for the index to say, and only matters if it is there.
    const Judged<ClearedName> name = admission.Clear({package, pin.version}, true);
    findings[i] = name.findings;
    if (name) {
      Result<IndexedRelease> release =
          work.catalog.LookUp(package, *Version::Parse(pin.version), &pin);
      if (release) {
        found[i] = *std::move(release);
      } else {
        findings[i] =
            admission.Clear({package, pin.version}, !release.FailedWith(Code::kNotFound)).findings;
        findings[i].insert(findings[i].begin(), admission.Explain(release.error()));
      }
    }
    counter.Tick();
  });

  PackageSet set;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (found[i]) {
      set.emplace(wanted[i]->first, Package{*std::move(found[i])});
    } else {
      work.report.Add(Release{wanted[i]->first, wanted[i]->second.version}, findings[i]);
    }
  }
  return set;
}

void ReportUnmet(const PythonProject& project, const Pins& pins, const PackageSet& set,
                 const std::vector<Demand>& unmet, Report& report) {
  std::vector<std::string> direct;
  for (const Demand& demand : unmet) {
    const auto pin = pins.find(demand.requirement.package);
    // It has a row that says why it was not looked into.
    if (pin != pins.end() && !set.contains(pin->first)) continue;
    std::string text = fmt::format(
        "{} needs {}{}, but {} pins {}", demand.via.empty() ? "the project" : demand.via.back(),
        demand.requirement.package.name(), demand.requirement.specifier.ToString(),
        project.lockfile, pin == pins.end() ? "none" : pin->second.version);
    if (demand.is_direct) {
      direct.push_back(std::move(text));
    } else {
      // Lockers leave out setuptools and pip, and some let a project overrule a package.
      report.Note("Warning: " + text + ".");
    }
  }
  if (direct.empty()) return;
  report.Fail(Error(Code::kBadInput, "the lockfile is out of date: {:.1000}", Join(direct, "; "))
                  .Hint(project.lockfile == "pylock.toml"
                            ? "run `tidegate lock`"
                            : "update it with the tool that wrote it"));
}

std::set<PackageId> FindUnneeded(const PackageSet& set, const Roots& roots, const Target& target) {
  std::set<PackageId> unneeded;
  for (const auto& [id, package] : set) unneeded.insert(id);
  for (const Demand& demand : FollowRequirements(set, roots, target)) {
    unneeded.erase(demand.requirement.package);
  }
  return unneeded;
}

/// They have been judged, since the lockfile's own tool installs them.
void LeaveOutUnneeded(Work& work, const PythonProject& project, PackageSet& set) {
  Roots roots = RootsOf(project);
  std::ranges::copy(project.other_needs, std::back_inserter(roots.requirements));
  const std::set<PackageId> unneeded = FindUnneeded(set, roots, work.target);
  // A release that is blocked, or has yet to be built, may need any of them.
  const bool is_all_read = std::ranges::all_of(set, [&](const auto& each) {
    return each.second.needs.is_read || unneeded.contains(each.first);
  });
  if (unneeded.empty() || !is_all_read || Blocks(work.report.verdict())) return;
  std::vector<std::string> names;
  for (const PackageId& package : unneeded) {
    set.erase(package);
    names.push_back(package.name());
  }
  work.report.Note(fmt::format(
      "Left out what only {} asks for: {}. If the project needs such a package, add it to {}.",
      project.lockfile, Abridged(Join(names, ", "), 1000), project.manifest));
}

/// What a lockfile pins stays as it is.
PackageSet ResolveWithGroupFiles(Work& work, const PythonProject& project) {
  const Admission& admission = work.context.admission;
  Pins pins =
      ValidPins(admission, project.locked.value_or(std::vector<LockedPackage>()), work.report);
  pins.merge(ValidPins(admission, project.group_file_pins, work.report));
  std::vector<Requirement> constraints = project.constraints;
  for (const auto& [package, pin] : pins) {
    constraints.push_back(
        {.package = package, .specifier = SpecifierSet::Parse("==" + pin.version).value()});
  }
  work.report.Note("What no lockfile or hash pins was resolved and pinned just now.");
  return ResolveSet(work, RootsOf(project), constraints, pins);
}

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

bool IsApprovedIndex(const Context& context, std::string_view url) {
  return std::ranges::count(context.ApprovedRegistries(kEcosystem), RegistryFingerprint(url)) > 0;
}

void CheckSources(Context& context, const PythonProject& project, Report& report,
                  bool open_pinned) {
  for (const IndexOption& index : project.indexes) {
    if (IsApprovedIndex(context, index.url)) continue;
    const Subject subject(kEcosystem, index.place);
    report.Add(subject, context.admission.Foreign(subject, {"another index"}, index.url));
  }
  for (const ForeignDependency& foreign : project.foreign) {
    const Subject subject(kEcosystem,
                          foreign.name.empty() ? WithoutSecrets(foreign.location) : foreign.name);
    Judged<AdmittedRelease> source = AdmitSource(context.admission, foreign);
    if (source ? !open_pinned : source.findings.empty())
      source.findings = context.admission.Foreign(subject, foreign.origin, foreign.location);
    if (!source.findings.empty()) report.Add(subject, source.findings);
  }
}

Roots RootsOf(const PythonProject& project) {
  Roots roots{.overrides = project.overrides};
  for (const RequirementSet& set : project.needs) {
    roots.requirements.insert(roots.requirements.end(), set.requirements.begin(),
                              set.requirements.end());
  }
  for (const Member& member : project.members) {
    if (const auto id = PackageId::Parse(kEcosystem, member.name)) roots.first_party.insert(*id);
  }
  return roots;
}

Pins ValidPins(const Admission& admission, const std::vector<LockedPackage>& locked,
               Report& report) {
  Pins pins;
  for (LockedPackage package : locked) {
    const std::optional<Release> release = ValidRelease(admission, package, report);
    if (!release) continue;
    package.version = release->version;
    pins.emplace(release->package, std::move(package));
  }
  return pins;
}

PackageSet CheckProject(Work& work, const PythonProject& project, const Selection& selection) {
  const Roots roots = RootsOf(project);
  if (project.has_group_files) return ResolveWithGroupFiles(work, project);
  if (!project.locked) {
    if (project.manifest.empty()) {
      work.catalog.Refresh(PackagesIn(roots.requirements), false);
    } else {
      work.report.Note(
          fmt::format("{} has no hashes and no lockfile, so it was resolved and pinned just now; "
                      "`tidegate lock` keeps such pins in pylock.toml.",
                      project.manifest));
    }
    return ResolveSet(work, roots, project.constraints);
  }
  const Pins pins = ValidPins(work.context.admission, *project.locked, work.report);
  PackageSet set = LookUpPins(work, pins);
  // Without the needs that a build would compute, only the lockfile says what is needed.
  const bool has_manifest =
      !project.manifest.empty() && std::ranges::none_of(project.builds, &OwnBuild::computes_needs);
  ReportUnmet(project, pins, set, Admit(work, set, has_manifest ? &roots : nullptr), work.report);
  if (has_manifest && !selection.packages.empty()) {
    // A flat lockfile does not say which member needs what.
    for (const PackageId& package : FindUnneeded(set, roots, work.target)) set.erase(package);
  } else if (has_manifest && project.manifest != project.lockfile) {
    LeaveOutUnneeded(work, project, set);
  }
  return set;
}

void CheckEach(Work& work, std::vector<Requirement> requirements) {
  // Whoever asks about a package wants an answer, whatever the image's platform.
  for (Requirement& requirement : requirements) requirement.marker = {};
  work.catalog.Refresh(PackagesIn(requirements), false);
  const Report before = work.report;
  ResolveSet(work, {requirements});
  if (requirements.size() == 1 || !work.report.error()) return;
  work.report = before;
  // What these builds found went with the report, so they must tell it again.
  work.built.clear();
  for (const Requirement& requirement : requirements) ResolveSet(work, {{requirement}});
}

void CheckNames(const Admission& admission, const PythonProject& project, Report& report) {
  const Roots roots = RootsOf(project);
  std::set<PackageId> judged;
  for (const LockedPackage& locked : project.locked.value_or(std::vector<LockedPackage>())) {
    const Result<PackageId> package = PackageId::Parse(kEcosystem, locked.name);
    if (!package) {
      ValidRelease(admission, locked, report);
      continue;
    }
    const std::optional<Version> version = Version::Parse(locked.version);
    const Release release{*package, version ? version->ToString() : ""};
    // As with an npm lockfile's edges, its word is taken that the rest are dependencies.
    const bool is_indirect =
        !project.manifest.empty() &&
        std::ranges::count(roots.requirements, *package, &Requirement::package) == 0;
    report.Add(release,
               admission.Admit({.release = release, .is_vouched_for = is_indirect}).findings);
    judged.insert(*package);
  }
  for (const Requirement& requirement : roots.requirements) {
    if (judged.contains(requirement.package)) continue;
    report.Add(PinnedBy(requirement), admission.Admit({.release = PinnedBy(requirement)}).findings);
  }
  report.Note(project.locked
                  ? fmt::format("Only the index can confirm what depends on the packages in {}; "
                                "without --names-only, it is asked.",
                                project.lockfile)
                  : fmt::format("{} has no lockfile, so only its direct dependencies were judged.",
                                project.manifest));
  for (const OwnBuild& build : project.builds) {
    if (build.computes_needs)
      report.Note(fmt::format("Not judged: what the build of {} computes.", build.name));
  }
}

void CheckUnselected(const Admission& admission, const ProjectLocation& location,
                     const Selection& selection, Report& report) {
  if (!HasUnselected(location)) return;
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
      std::vector<Finding> findings =
          admission.Admit({.release = release, .is_vouched_for = true}).findings;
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

Result<std::optional<PythonProject>> LoadProject(const ProjectLocation& location,
                                                 const Selection& selection, const Target& target) {
  const auto& [files, file] = location;
  if (file.empty() || PythonProject::IsOneOfItsFiles(file)) {
    Result<PythonProject> project = PythonProject::Load(files, file, selection, target);
    if (!project.FailedWith(Code::kNotFound) || !file.empty())
      return TRY(std::move(project).As(Code::kBadInput));
  }
  if (selection.groups.empty() && selection.extras.empty() && selection.packages.empty())
    return std::nullopt;
  return Error(Code::kBadInput, "--group, --extra and --package are for Python projects")
      .Hint("use --omit to leave out npm's groups");
}

}  // namespace tidegate::pypi
