#include "ecosystems/pypi/needs.h"

#include <algorithm>

#include "core/atomic_file.h"
#include "core/limits.h"
#include "core/parallel_fetch.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "ecosystems/pypi/archive.h"
#include "ecosystems/pypi/source_build.h"
#include "verifier/pypi/source_archive.h"
#include "verifier/pypi/wheel.h"

namespace tidegate::pypi {
namespace {

/// PEP 643: from version 2.2 on, a source archive's fields bind its wheel unless marked dynamic.
bool PromisesItsNeeds(const CoreMetadata& metadata) {
  return Version::Parse(metadata.First("Metadata-Version")) >= Version::Parse("2.2") &&
         std::ranges::none_of(metadata.All("Dynamic"), [](std::string_view field) {
           return ToLower(field) == "requires-dist";
         });
}

/// Empty for a source archive with no PKG-INFO.
Result<std::string> MetadataInArchive(Work& work, const IndexedRelease& release,
                                      const AdmittedRelease& admitted) {
  if (!IsWheel(*release.file)) {
    return TRY(OpenIndexFile(work.context, admitted, *release.file, release.pins, work.spool))
        .metadata();
  }
  // A wheel can be gigabytes, and this inflates one small file of it.
  return Wheel::ReadMetadata(TRY(FetchFile(work.context, admitted, *release.file, release.pins)),
                             release.release());
}

/// Kept by the archive's hash, so that the next command need not read the archive again.
Result<std::optional<CoreMetadata>> CachedMetadataInArchive(Work& work,
                                                            const IndexedRelease& release,
                                                            const AdmittedRelease& admitted) {
  const Store& store = work.context.store;
  const std::string key = release.file->filename + StrongestOf(release.pins).integrity.ToString();
  const Path path = store.metadata_cache() / "python-archives" / Digest::Of(key).Hex();
  // The first line shows up a file that a power cut left short.
  if (const Result<std::string> cached = ReadFile(path, 2 * limits::kManifestBytes)) {
    const auto [digest, text] = Cut(*cached, "\n");
    if (digest == Digest::Of(text).Hex()) return CoreMetadata::Parse(text);
  }
  const std::string text = TRY(MetadataInArchive(work, release, admitted));
  TRY(WriteCacheFile(path, Digest::Of(text).Hex() + "\n" + text, store.staging()));
  return CoreMetadata::Parse(text);
}

ReleaseNeeds NeedsOnTarget(const CoreMetadata& metadata, const FileChooser& files) {
  ReleaseNeeds needs = NeedsIn(metadata);
  if (const std::string_view python = metadata.First("Requires-Python"); !files.Runs(python)) {
    needs.obstacle = fmt::format("needs Python {:.100}", python);
  }
  return needs;
}

/// setuptools' requires.txt has a section "[extra:marker]" for each condition.
std::string RequiresDistLines(std::string_view requires_txt) {
  std::string lines;
  std::string condition;
  for (const std::string_view line : Words(requires_txt, "\r\n")) {
    if (!line.starts_with('[')) {
      lines += fmt::format("Requires-Dist: {}{}\n", line, condition);
      continue;
    }
    const auto [extra, marker] = Cut(line.substr(1, line.rfind(']') - 1), ":");
    std::vector<std::string> terms;
    if (!extra.empty()) terms.push_back(fmt::format("extra == '{}'", extra));
    if (!marker.empty()) terms.push_back(fmt::format("({})", marker));
    condition = terms.empty() ? "" : "; " + Join(terms, " and ");
  }
  return lines;
}

/// What a source archive needed when it was packed. Another installer builds it on its own machine,
/// so a build here would promise no more.
Result<ReleaseNeeds> NeedsWhenPacked(Work& work, const IndexedRelease& release,
                                     const AdmittedRelease& admitted) {
  const SourceArchive source =
      TRY(OpenIndexFile(work.context, admitted, *release.file, release.pins, work.spool))
          .source.value();
  std::string text = source.metadata();
  for (const auto& [path, listed] : source.files()) {
    const std::string own = pypi::NormalizeName(Cut(BaseName(ParentOf(path)), ".egg-info").first);
    if (path.ends_with(".egg-info/requires.txt") && own == release.release().package.name() &&
        listed.content.size() <= limits::kMiB) {
      text.insert(0, RequiresDistLines(TRY(listed.content.ReadAll())));
    }
  }
  const std::optional<CoreMetadata> metadata = CoreMetadata::Parse(text);
  if (metadata) return NeedsOnTarget(*metadata, work.catalog.files());
  return Error(Code::kUnavailable, "only building its source would tell what it needs")
      .Hint("choose a version that has a wheel");
}

ReleaseNeeds NeedsForInstaller(const Work& work, ReleaseNeeds needs) {
  if (!work.installer.ignores_dependencies) return needs;
  // They bring nothing in, but still vouch for what was asked for beside them.
  for (Requirement& requirement : needs.requirements)
    requirement.marker = *Marker::Parse("python_version < '0'");
  return needs;
}

bool MayReadNeeds(const IndexedRelease& release, const AdmittedRelease* admitted, Verdict verdict) {
  return admitted != nullptr || (verdict == Verdict::kReview && release.file->has_metadata);
}

class NeedsReader {
 public:
  NeedsReader(Work& work, PackageSet& set, const Roots* roots)
      : work_(work), set_(set), roots_(roots) {}

  std::vector<Demand> Run() && {
    // Reading one release can vouch for another, which may then be read.
    while (ReadWhatIsAllowed()) {
    }
    const std::vector<Demand> demands = Follow();
    std::vector<Dependant> packages = AsDependants(demands);
    const Admission& admission = work_.context.admission;
    for (auto& [release, admitted] : admission.AdmitTogether(packages, work_.report))
      set_.at(release.package).admitted = std::move(admitted);
    if (const Status kept = admission.RememberDependants(packages); !kept)
      work_.report.Fail(kept.error());
    for (Dependant& judged : packages) {
      set_.at(judged.candidate.release.package).indexed.candidate.is_vouched_for =
          judged.candidate.is_vouched_for;
    }

    std::vector<Demand> unmet;
    std::set<PackageId> explained;
    for (const Demand& demand : demands) {
      const Requirement& requirement = demand.requirement;
      const auto found = set_.find(requirement.package);
      if (found != set_.end() && requirement.url.empty()) {
        const IndexedRelease& indexed = found->second.indexed;
        if (explained.insert(requirement.package).second)
          ExplainPresence(indexed.release(), demand);
        if (requirement.specifier.Includes(indexed.listed->version())) continue;
      }
      if (const auto refusal = RefusalOf(work_.context.admission, requirement); !refusal.empty()) {
        work_.report.Add(PinnedBy(requirement), refusal).via = ViaBuilds(work_, demand.via);
      } else {
        unmet.push_back(demand);
      }
    }
    return unmet;
  }

 private:
  std::vector<Demand> Follow() const {
    if (roots_) return FollowRequirements(set_, *roots_, work_.target);
    Roots all;
    for (const auto& [id, package] : set_) all.requirements.push_back({id});
    return FollowRequirements(set_, all, work_.target);
  }

  std::vector<Dependant> AsDependants(const std::vector<Demand>& demands) const {
    std::map<PackageId, bool> is_root;
    for (const Demand& demand : demands)
      is_root.emplace(demand.requirement.package, demand.via.empty());
    std::vector<Dependant> packages;
    for (const auto& [id, package] : set_) {
      Dependant& dependant = packages.emplace_back(Dependant{package.indexed.candidate});
      // Otherwise a lockfile could plant a popular package only to have it vouch for another.
      if (!is_root.contains(id)) continue;
      dependant.is_vouched_for_outside = is_root.at(id) && !work_.building.empty();
      // Flat lockfiles do not say which extras were asked for, so all of them count.
      for (const Requirement& requirement : package.needs.requirements) {
        if (requirement.url.empty() && requirement.package != id)
          dependant.dependencies.push_back(requirement.package);
      }
    }
    return packages;
  }

  /// Returns whether there were any.
  bool PinNewlyAdmitted(const std::map<Release, AdmittedRelease>& admitted) {
    bool has_any = false;
    for (const auto& [release, each] : admitted) {
      IndexedRelease& indexed = set_.at(release.package).indexed;
      if (!indexed.pins.empty() || unpinnable_.contains(release.package)) continue;
      has_any = true;
      if (const Status pinned = work_.catalog.PinOnceAdmitted(each, indexed); !pinned) {
        work_.report.Add(release, {work_.context.admission.Explain(pinned.error())});
        unpinnable_.insert(release.package);
      }
    }
    return has_any;
  }

  /// Returns whether anything was read.
  bool ReadWhatIsAllowed() {
    std::vector<Dependant> packages = AsDependants(Follow());
    Report trial;
    const std::map<Release, AdmittedRelease> admitted =
        work_.context.admission.AdmitTogether(packages, trial);
    if (PinNewlyAdmitted(admitted)) return true;
    const auto admitted_of = [&](const Package& package) {
      const auto found = admitted.find(package.indexed.release());
      return found == admitted.end() ? nullptr : &found->second;
    };
    std::vector<Package*> readable;
    for (auto& [id, package] : set_) {
      const Verdict verdict = trial.VerdictOf(package.indexed.release());
      if (package.needs.is_read || unpinnable_.contains(id) ||
          !MayReadNeeds(package.indexed, admitted_of(package), verdict))
        continue;
      if (tried_.emplace(id, admitted_of(package) == nullptr).second) readable.push_back(&package);
    }
    StepCounter counter(work_.context.progress, "Reading Python metadata", readable.size());
    ParallelFetch(readable.size(), kFetchThreads, [&](std::size_t i) {
      ReadNeeds(work_, readable[i]->indexed, admitted_of(*readable[i]));
      counter.Tick();
    });
    for (Package* package : readable)
      Read(*package, admitted_of(*package), trial.VerdictOf(package->indexed.release()));
    return !readable.empty();
  }

  void Read(Package& package, const AdmittedRelease* admitted, Verdict verdict) {
    Result<ReleaseNeeds> needs = ReadOrBuildNeeds(work_, package.indexed, admitted, verdict);
    if (needs && !needs->obstacle.empty()) {
      needs = Error(Code::kUnavailable, "it {}", needs->obstacle).Hint("pin another version");
    }
    if (needs) {
      package.needs = *std::move(needs);
    } else {
      work_.report.Add(package.indexed.release(),
                       {work_.context.admission.Explain(std::move(needs).error())});
    }
  }

  void ExplainPresence(const Release& release, const Demand& demand) {
    ReportRow& row = work_.report.Add(release);
    if (!row.findings.empty()) row.via = ViaBuilds(work_, demand.via);
  }

  Work& work_;
  PackageSet& set_;
  const Roots* roots_;
  /// With whether it was blocked at the time, as more of it can be read once it is not.
  std::set<std::pair<PackageId, bool>> tried_;
  std::set<PackageId> unpinnable_;
};

}  // namespace

const Result<std::optional<ReleaseNeeds>>& ReadNeeds(Work& work, const IndexedRelease& release,
                                                     const AdmittedRelease* admitted) {
  return work.needs.Get(release.file->filename, [&]() -> Result<std::optional<ReleaseNeeds>> {
    std::optional<CoreMetadata> metadata;
    if (release.file->has_metadata) {
      metadata = TRY(work.catalog.MetadataOf(release));
    } else {
      metadata = TRY(CachedMetadataInArchive(work, release, *admitted));
    }
    if (!metadata || (!IsWheel(*release.file) && !PromisesItsNeeds(*metadata))) return std::nullopt;
    return NeedsOnTarget(*metadata, work.catalog.files());
  });
}

namespace {

Result<ReleaseNeeds> NeedsAsStated(Work& work, const IndexedRelease& release,
                                   const AdmittedRelease* admitted, Verdict verdict) {
  ReleaseNeeds unread{.is_read = false};
  if (!MayReadNeeds(release, admitted, verdict)) return unread;
  std::optional<ReleaseNeeds> needs = TRY(ReadNeeds(work, release, admitted));
  if (!needs && admitted == nullptr) return unread;
  if (!work.installer.IsTidegate()) {
    return NeedsForInstaller(
        work, needs ? *std::move(needs) : TRY(NeedsWhenPacked(work, release, *admitted)));
  }
  if (needs) return *std::move(needs);
  const std::optional<BuiltWheel>& built = BuildWheel(work, release, *admitted);
  if (!built) return unread;
  const Wheel wheel = TRY(Wheel::InspectBuilt(built->content, release.release(), work.spool));
  return NeedsOnTarget(CoreMetadata::Parse(wheel.metadata()).value(), work.catalog.files());
}

}  // namespace

Result<ReleaseNeeds> ReadOrBuildNeeds(Work& work, const IndexedRelease& release,
                                      const AdmittedRelease* admitted, Verdict verdict) {
  ReleaseNeeds needs = TRY(NeedsAsStated(work, release, admitted, verdict));
  // One source may ask for another, which the project must then pin too.
  for (Requirement& requirement : needs.requirements) {
    if (release.candidate.source && work.catalog.SubstituteFor(requirement.package) != nullptr)
      requirement.url.clear();
  }
  return needs;
}

std::vector<Demand> Admit(Work& work, PackageSet& set, const Roots* roots) {
  return NeedsReader(work, set, roots).Run();
}

Release PinnedBy(const Requirement& requirement) {
  return {requirement.package, requirement.specifier.ExactVersion().value_or("")};
}

std::vector<Finding> RefusalOf(const Admission& admission, const Requirement& requirement) {
  if (!requirement.url.empty())
    return admission.Foreign(requirement.package, ForeignOrigin::Url(), requirement.url);
  const Judged<ClearedName> name = admission.Clear(PinnedBy(requirement));
  return name ? std::vector<Finding>() : name.findings;
}

std::vector<std::string> ViaBuilds(const Work& work, const std::vector<std::string>& via) {
  std::vector<std::string> path;
  path.reserve(work.building.size() + via.size());
  for (const std::string& source : work.building) path.push_back("the build of " + source);
  path.insert(path.end(), via.begin(), via.end());
  return path;
}

}  // namespace tidegate::pypi
