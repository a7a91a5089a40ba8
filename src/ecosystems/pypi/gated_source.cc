#include "ecosystems/pypi/gated_source.h"

#include <algorithm>
#include <functional>

#include "core/pypi/traits.h"
#include "core/text.h"
#include "ecosystems/pypi/needs.h"

namespace tidegate::pypi {

Error GatedSource::Reported(const Subject& subject, Error error) {
  work_.report.Add(subject, {work_.context.admission.Explain(error)}).via = ViaBuilds(work_);
  has_reported_failure_ = true;
  return std::move(error).As(Code::kUnavailable);
}

bool GatedSource::IsRefused(const Requirement& requirement) {
  return !requirement.url.empty() || refusals_.Get(PinnedBy(requirement), [&] {
    return !RefusalOf(work_.context.admission, requirement).empty();
  });
}

Judged<AdmittedRelease> GatedSource::Ask(const IndexedRelease& release, bool is_vouched_for) const {
  Candidate candidate = release.candidate;
  candidate.is_vouched_for = is_vouched_for;
  return work_.context.admission.Admit(std::move(candidate));
}

const Result<IndexedRelease>& GatedSource::LookUp(const PackageId& package,
                                                  const Version& version) {
  return releases_.Get({package, version}, [&] {
    const auto pin = pins_.find(package);
    const bool is_pinned = pin != pins_.end() && !pin->second.hashes.empty() &&
                           Version::Parse(pin->second.version) == version;
    return work_.catalog.LookUp(package, version, is_pinned ? &pin->second : nullptr);
  });
}

Offer GatedSource::OfferOf(const PackageId& package, const IndexRelease& release) const {
  const PackageManager& installer = work_.installer;
  Offer offer = work_.catalog.files().OfferOf(release);
  if (!offer.obstacle.empty()) return offer;
  const Timestamp latest = installer.before != 0
                               ? installer.before
                               : work_.limits.LatestFor(package.name(), work_.context.now());
  const auto is_in_time = [&](const FileRecord& file) {
    return ParseTimestamp(file.uploaded).value_or(0) <= latest;
  };
  // A file can be added to an old release, and the best one is taken whatever its date.
  const auto takes_late_file = [&] {
    return installer.IsTidegate() && release.FindFile(std::not_fn(is_in_time)) &&
           work_.catalog.files().Installable(release).front()->uploaded.value_or(0) > latest;
  };
  // Unlike uv and tidegate, pip and Poetry obey an upper bound on Python.
  const auto admits_python = [&](const FileRecord& file) {
    if (!Contains(file.requires_python, "<")) return true;
    const auto range = SpecifierSet::ParsePublished(file.requires_python);
    return !range || range->Includes(*Version::Parse(work_.target.python_version));
  };
  const bool needs_wheel = work_.limits.NeedsWheel(package.name()) ||
                           std::ranges::any_of(installer.only_wheels, [&](const std::string& name) {
                             return name == ":all:" || pypi::NormalizeName(name) == package.name();
                           });
  if (latest != 0 && (!release.FindFile(is_in_time) || takes_late_file())) {
    offer.obstacle = "was published after " + FormatTimestamp(latest);
  } else if (!installer.IsTidegate() && installer.name != "uv" &&
             !release.FindFile(admits_python)) {
    offer.obstacle = "needs an older Python";
  } else if (needs_wheel && !IsWheel(*work_.catalog.files().Installable(release).front())) {
    offer.obstacle = "has no wheel";
  }
  return offer;
}

bool GatedSource::IsAcceptable(const IndexedRelease& release) const {
  if (work_.installer.prefers_wheels && !IsWheel(*release.file)) return false;
  return work_.installer.sees_refused ||
         work_.context.admission.Objections(release.candidate).empty();
}

Result<std::vector<Offer>> GatedSource::List(const PackageId& package) {
  // An override can bring in a name that no requirement had.
  if (const std::vector<Finding> refusal = RefusalOf(work_.context.admission, {package});
      !refusal.empty()) {
    work_.report.Add(package, refusal);
    has_reported_failure_ = true;
    return Error(Code::kUnavailable, "the gate refuses {}", package.name());
  }
  const Result<std::vector<IndexRelease>>& releases = work_.catalog.List(package);
  if (releases.FailedWith(Code::kNotFound)) return releases.error();
  if (!releases) return Reported(package, releases.error());
  std::vector<Offer> offers;
  offers.reserve(releases->size());
  for (const IndexRelease& release : *releases) offers.push_back(OfferOf(package, release));
  return offers;
}

Result<bool> GatedSource::Allows(const PackageId& package, const Version& version) {
  const Result<IndexedRelease>& release = LookUp(package, version);
  if (!release) return Reported(Release{package, version.ToString()}, release.error());
  return IsAcceptable(*release);
}

Result<ReleaseNeeds> GatedSource::NeedsOf(const PackageId& package, const Version& version) {
  const Release subject{package, version.ToString()};
  Result<IndexedRelease> release = LookUp(package, version);
  if (!release) return Reported(subject, release.error());
  Judged<AdmittedRelease> admitted = Ask(*release, vouched_for_.contains(package));
  if (admitted && release->pins.empty()) {
    if (Status pinned = work_.catalog.PinOnceAdmitted(*admitted, *release); !pinned)
      return Reported(subject, std::move(pinned).error());
    admitted = Ask(*release, vouched_for_.contains(package));
  }
  Result<ReleaseNeeds> needs = ReadOrBuildNeeds(work_, *release, admitted ? &*admitted : nullptr,
                                                WorstOf(admitted.findings));
  if (!needs) return Reported(subject, std::move(needs).error());

  // A refused name is no reason to try an older release: it is reported with the path to it.
  MarkerEnvironment with_extras = problem_.environment;
  with_extras.extras = {needs->extras.begin(), needs->extras.end()};
  std::erase_if(needs->requirements, [&](const Requirement& requirement) {
    const bool may_apply =
        requirement.marker.Holds(problem_.environment) || requirement.marker.Holds(with_extras);
    return may_apply && !problem_.first_party.contains(requirement.package) &&
           IsRefused(requirement);
  });
  for (const Requirement& requirement : needs->requirements) {
    if (admitted) vouched_for_.insert(requirement.package);
  }
  return needs;
}

void GatedSource::Expect(const Requirement& requirement) {
  Queue(requirement, vouched_for_.contains(requirement.package));
}

void GatedSource::Queue(const Requirement& requirement, bool is_vouched_for) {
  if (problem_.first_party.contains(requirement.package)) return;
  const std::string key =
      fmt::format("{}[{}]{}", requirement.package.name(), Join(requirement.extras, ","),
                  requirement.specifier.ToString());
  queued_.Get(key, [&] {
    ahead_.Add([=, this] { LookAhead(requirement, is_vouched_for); });
    return true;
  });
}

const IndexedRelease* GatedSource::LikelyChoice(const Requirement& requirement) {
  const PackageId& package = requirement.package;
  if (std::ranges::count(problem_.overrides, package, &Requirement::package) > 0) return nullptr;
  const Result<std::vector<IndexRelease>>& releases = work_.catalog.List(package);
  if (!releases) return nullptr;
  const auto pinned = problem_.preferences.find(package);
  const auto fits = [&](const Version& version) {
    const auto admits = [&](const Requirement& other) {
      return other.package != package || other.specifier.Includes(version);
    };
    return (pinned == problem_.preferences.end() ? !version.IsPrerelease()
                                                 : version == pinned->second) &&
           admits(requirement) && std::ranges::all_of(problem_.requirements, admits) &&
           std::ranges::all_of(problem_.constraints, admits);
  };
  for (const IndexRelease& listed : *releases) {
    if (!fits(listed.version())) continue;
    const Offer offer = OfferOf(package, listed);
    if (offer.is_yanked || !offer.obstacle.empty()) continue;
    const Result<IndexedRelease>& release = LookUp(package, listed.version());
    if (!release) return nullptr;
    if (IsAcceptable(*release)) return &*release;
  }
  return nullptr;
}

void GatedSource::LookAhead(const Requirement& requirement, bool is_vouched_for) {
  const IndexedRelease* release = IsRefused(requirement) ? nullptr : LikelyChoice(requirement);
  if (!release || release->pins.empty()) return;
  const Judged<AdmittedRelease> admitted = Ask(*release, is_vouched_for);
  if (!admitted) return;
  // A guess may cost one archive a package, since a wheel can be gigabytes.
  if (!release->file->has_metadata &&
      guesses_.Get(requirement.package, [&] { return release; }) != release)
    return;
  const Result<std::optional<ReleaseNeeds>>& needs = ReadNeeds(work_, *release, &*admitted);
  if (!needs || !*needs || work_.installer.ignores_dependencies) return;
  MarkerEnvironment environment = problem_.environment;
  environment.extras = {requirement.extras.begin(), requirement.extras.end()};
  for (const Requirement& next : (*needs)->requirements) {
    if (next.marker.Holds(environment)) Queue(next, true);
  }
}

}  // namespace tidegate::pypi
