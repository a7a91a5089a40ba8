#include "ecosystems/pypi/source_check.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "core/limits.h"
#include "core/pypi/traits.h"
#include "core/pypi/wheel_tags.h"
#include "core/text.h"
#include "core/toml.h"
#include "core/tree_path.h"
#include "ecosystems/pypi/source_build.h"
#include "runtime/pinned_sources.h"

namespace tidegate::pypi {
namespace {

/// Opens one approved source.
class SourceOpener {
 public:
  SourceOpener(Work& work, const AdmittedRelease& approved)
      : work_(work),
        approved_(approved),
        source_(approved.candidate().source.value()),
        filename_(source_.is_repository ? "" : PercentDecoded(BaseName(source_.url))) {}

  /// Has the catalog list it, unless the report says why it was not built.
  Status Open() && {
    const VerifiedFile file = TRY(FetchPinnedSource(work_.context, approved_));
    hash_ = file.hash();
    const PackageId& package = approved_.package();
    std::optional<Version> version = VersionInFilename(package, filename_);
    if (filename_.ends_with(".whl")) {
      if (!version) return Error(Code::kUnavailable, "{} is no wheel of it", filename_);
    } else {
      if (!version) version = Version::Parse(approved_.release().version);
      version = TRY(BuildToLearnVersion(version ? *version : TRY(StatedVersion(file))));
      if (!version) return Ok{};
    }
    work_.catalog.Substitute(Describe(*version));
    return Ok{};
  }

 private:
  /// What its pyproject.toml says, or else 0.
  Result<Version> StatedVersion(const VerifiedFile& file) const {
    const SourceArchive source =
        TRY(SourceArchive::Inspect(file, filename_, {approved_.package()}, work_.spool));
    const auto found = source.files().find(JoinPath(source_.folder, "pyproject.toml"));
    const bool has_one =
        found != source.files().end() && found->second.content.size() <= limits::kManifestBytes;
    const JsonDocument pyproject = TRY(
        ParseToml(has_one ? TRY(found->second.content.ReadAll()) : "").While("its pyproject.toml"));
    for (const JsonView table : {pyproject["project"], pyproject["tool"]["poetry"]}) {
      if (const std::optional<Version> version = Version::Parse(table["version"].Text()))
        return *version;
    }
    return *Version::Parse("0");
  }

  SoleRelease Describe(const Version& version) const {
    Candidate candidate = approved_.candidate();
    candidate.release.version = version.ToString();
    candidate.archive = candidate.integrity = Integrity(*hash_).ToString();
    // Builds are kept by this name, so it must differ from any that the index has.
    const std::string filename =
        filename_.ends_with(".whl")
            ? filename_
            : fmt::format("{}-{}-{}.{}", candidate.release.package.name(), version.ToString(),
                          source_.Label(), filename_.ends_with(".zip") ? "zip" : "tar");
    ListingWriter writer;
    writer.Add(version, {.filename = filename, .url = source_.url});
    return {std::move(candidate), Listing::Read(SharedBytes(writer.Finish(""))).value().releases};
  }

  Result<std::optional<BuiltWheel>> BuildAs(const Version& version) {
    const SoleRelease sole = Describe(version);
    const Judged<AdmittedRelease> admitted = work_.context.admission.Admit(sole.candidate);
    if (admitted) return BuildWheel(work_, sole.Indexed(), *admitted);
    work_.report.Add(sole.candidate.release, admitted.findings);
    return std::nullopt;
  }

  /// Only a build tells for certain. After a wrong guess it is built again, since what the home
  /// learns of a build goes by the version.
  Result<std::optional<Version>> BuildToLearnVersion(const Version& guess) {
    const Report before = work_.report;
    std::set<std::string> built_before;
    for (const auto& [filename, wheel] : work_.built) built_before.insert(filename);
    const std::optional<BuiltWheel> wheel = TRY(BuildAs(guess));
    if (!wheel) return std::nullopt;
    std::optional<Version> version = VersionInFilename(approved_.package(), wheel->filename);
    if (!version) {
      return Error(Code::kUnavailable, "its source builds another package: {:.200}",
                   wheel->filename)
          .Hint("ask for it under that name");
    }
    if (version->ToString() == guess.ToString()) return version;
    work_.report = before;
    std::erase_if(work_.built,
                  [&](const auto& each) { return !built_before.contains(each.first); });
    return TRY(BuildAs(*version)) ? version : std::nullopt;
  }

  Work& work_;
  const AdmittedRelease& approved_;
  const PinnedSource& source_;
  const std::string filename_;
  std::optional<Hash> hash_;
};

void AddToProject(const Candidate& opened, PythonProject& project) {
  const PackageId& package = opened.release.package;
  if (project.locked) {
    std::erase_if(*project.locked, [&](const LockedPackage& locked) {
      return NormalizeName(locked.name) == package.name();
    });
    project.locked->push_back({package.name(), opened.release.version,
                               Integrity::Parse(opened.archive).value().hashes()});
  }
  const auto names_it = [&](const Requirement& each) { return each.package == package; };
  for (RequirementSet& set : project.needs) {
    std::ranges::copy_if(set.foreign, std::back_inserter(set.requirements), names_it);
    std::erase_if(set.foreign, names_it);
  }
}

}  // namespace

Judged<AdmittedRelease> AdmitSource(const Admission& admission, const ForeignDependency& foreign) {
  const Result<PackageId> package = PackageId::Parse(kEcosystem, foreign.name);
  if (!package || !foreign.source) return {};
  return admission.Admit(CandidateFrom({*package, foreign.version}, *foreign.source));
}

void OpenSources(Work& work, PythonProject& project) {
  const Admission& admission = work.context.admission;
  for (const ForeignDependency& foreign : project.foreign) {
    const Judged<AdmittedRelease> approved = AdmitSource(admission, foreign);
    if (!approved) continue;
    const PackageId& package = approved->package();
    if (work.catalog.SubstituteFor(package) == nullptr) {
      if (const Status opened = SourceOpener(work, *approved).Open(); !opened)
        work.report.Add(package, {admission.Explain(opened.error())});
    }
    const SoleRelease* sole = work.catalog.SubstituteFor(package);
    if (sole == nullptr) continue;
    if (sole->candidate.source == foreign.source) {
      AddToProject(sole->candidate, project);
    } else {
      work.report.Fail(Error(Code::kBadInput, "{} is pinned to two sources", package.name())
                           .Hint("keep one of them, and lock the project again"));
    }
  }
}

std::string RequirementUrlOf(const PinnedSource& source) {
  std::vector<std::string> parameters;
  if (const std::optional<Integrity> integrity = Integrity::Parse(source.pin)) {
    const Hash& hash = integrity->hashes().front();
    parameters.push_back(fmt::format("{}={}", NameOf(hash.algorithm()), hash.Hex()));
  }
  if (!source.folder.empty()) parameters.push_back("subdirectory=" + source.folder);
  return fmt::format("{}{}{}", Cut(source.WithCommit(), "#").first, parameters.empty() ? "" : "#",
                     Join(parameters, "&"));
}

}  // namespace tidegate::pypi
