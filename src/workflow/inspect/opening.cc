#include "workflow/inspect/opening.h"

#include "core/tree_path.h"
#include "gate/startup_code.h"
#include "verifier/surveying.h"
#include "workflow/choice.h"
#include "workflow/mirror/inquiry.h"
#include "workflow/npm/registry_access.h"
#include "workflow/pypi/file_access.h"
#include "workflow/verification/archive_check.h"
#include "workflow/verification/carried.h"

namespace tidegate {
namespace {

class ReleaseOpener {
 public:
  ReleaseOpener(Context& context, Spool& spool, Report& report)
      : context_(context), spool_(spool), report_(report) {}

  Status OpenNpm(const PackageId& package, const npm::Spec& spec) {
    const npm::KnownRelease known =
        TRY(npm::ChooseRelease(context_, package, spec, Target(), npm::Freshness::kCurrent));
    if (!MayOpen(known.candidate, known.explanation)) return Ok{};
    if (!known.facts.integrity) return mirror::Unverifiable();
    const Release& release = known.candidate.release;
    const VerifiedArchive bytes = TRY(npm::FetchArchive(
        context_, release, known.facts, {{"the registry", *known.facts.integrity}}));
    const npm::PackageArchive archive = TRY(npm::PackageArchive::Inspect(bytes, release, spool_));
    OpenedArchive& result = opened.archive.emplace(OpenedArchive{.survey = SurveyOf(archive)});
    for (const auto& [path, file] : archive.files()) result.files[path] = file.content;
    report_.Add(release,
                JudgeNpmArchive(context_, known.candidate, known.facts.manifest, result.survey));
    for (const std::string& warning : archive.warnings()) {
      report_.Add(release, {context_.gate.Raise(release, known.facts.integrity->ToString(),
                                                Rule::kDroppedEntry, warning)});
    }
    JudgeCarried(context_.gate, release, CarriedAmong(archive.packages()), report_);
    return Ok{};
  }

  Status OpenPython(const pypi::Requirement& requirement) {
    pypi::Catalog catalog(context_, Target());
    catalog.Refresh({requirement.package}, false);
    PolicyChoice choice(context_.gate);
    const pypi::IndexedRelease indexed = TRY(ChoosePython(catalog, requirement, choice));
    if (!MayOpen(indexed.candidate, choice.Explain())) return Ok{};
    const VerifiedFile file =
        TRY(pypi::FetchFile(context_, requirement.package, *indexed.file, indexed.pins));
    opened.archive =
        TRY(pypi::IsWheel(*indexed.file) ? OpenWheel(indexed, file) : OpenSource(indexed, file));
    report_.Add(indexed.release(),
                JudgePythonArchive(context_, indexed.candidate, indexed.file->filename,
                                   opened.archive->survey));
    return Ok{};
  }

  OpenedRelease opened;

 private:
  bool MayOpen(const Candidate& candidate, const std::vector<Finding>& explanation) {
    opened.candidate = candidate;
    report_.Add(candidate.release, explanation);
    return report_.Add(candidate.release, context_.gate.Judge(candidate)).verdict() <
           Verdict::kError;
  }

  /// Prereleases and yanked releases count only for an exact version.
  static Result<pypi::IndexedRelease> ChoosePython(pypi::Catalog& catalog,
                                                   const pypi::Requirement& requirement,
                                                   PolicyChoice& choice) {
    const auto& listing = catalog.List(requirement.package);
    if (!listing) return listing.error();
    const bool is_exact = requirement.specifier.ExactVersion().has_value();
    std::optional<pypi::IndexedRelease> chosen;
    for (const pypi::IndexRelease& listed : *listing) {
      if (!requirement.specifier.Includes(listed.version())) continue;
      const pypi::Offer offer = catalog.files().OfferOf(listed);
      if (!offer.obstacle.empty()) continue;
      if (!is_exact && (offer.is_yanked || listed.version().IsPrerelease())) continue;
      pypi::IndexedRelease indexed =
          TRY(catalog.LookUp(requirement.package, listed.version(), nullptr));
      const bool is_done = choice.Offer(indexed.candidate);
      if (choice.chosen().release == indexed.release()) chosen = std::move(indexed);
      if (is_done) break;
    }
    if (chosen) return *std::move(chosen);
    return Error(Code::kNotFound, "the approved index has no release for '{}' that fits the image",
                 requirement.ToString());
  }

  Result<OpenedArchive> OpenWheel(const pypi::IndexedRelease& indexed, const VerifiedFile& file) {
    const pypi::Wheel wheel = TRY(pypi::Wheel::Inspect(file, indexed.release(), spool_));
    OpenedArchive archive{.kind = OpenedArchive::Kind::kWheel, .survey = SurveyOf(wheel)};
    for (const pypi::WheelFile& each : wheel.files()) {
      // Files of different schemes can share a path, and neither may hide the other.
      std::string path = each.path;
      if (archive.files.contains(path)) path = each.Location("python");
      archive.files.emplace(std::move(path), each.content);
    }
    std::map<std::string, std::string> startup_code;
    for (const auto& [path, code] : wheel.startup_code()) startup_code[path] += code;
    for (const auto& [path, code] : startup_code) {
      report_.Add(indexed.release(),
                  JudgeStartupCode(context_.gate, indexed.candidate, path, code));
    }
    return archive;
  }

  Result<OpenedArchive> OpenSource(const pypi::IndexedRelease& indexed, const VerifiedFile& file) {
    const pypi::SourceArchive source =
        TRY(pypi::SourceArchive::Inspect(file, indexed.file->filename, indexed.release(), spool_));
    OpenedArchive archive{.kind = OpenedArchive::Kind::kSource, .survey = SurveyOf(source)};
    for (const auto& [path, each] : source.files()) {
      archive.files[path] = each.content;
      if (!each.is_symlink) continue;
      // A link stands for its file, as it does in the repository.
      const auto target = source.files().find(
          ResolvePath(ParentOf(path), TRY(each.content.ReadAll())).value_or(path));
      if (target != source.files().end()) archive.files[path] = target->second.content;
    }
    return archive;
  }

  Context& context_;
  Spool& spool_;
  Report& report_;
};

}  // namespace

OpenedRelease OpenRelease(Context& context, const PackageSpec& spec, Spool& spool, Report& report) {
  const std::vector<Finding> local = context.gate.Judge({.release = spec.Pinned()});
  if (WorstOf(local) >= Verdict::kError) {
    report.Add(spec.Pinned(), local);
    return {};
  }
  ReleaseOpener opener(context, spool, report);
  const auto* npm_spec = std::get_if<npm::Spec>(&spec.versions);
  const Status outcome = npm_spec ? opener.OpenNpm(spec.package, *npm_spec)
                                  : opener.OpenPython(std::get<pypi::Requirement>(spec.versions));
  const std::optional<Candidate>& candidate = opener.opened.candidate;
  if (!outcome) {
    report.Add(candidate ? candidate->release : spec.Pinned(),
               {context.gate.Explain(outcome.error())});
    if (!candidate) report.Add(spec.Pinned(), local);
  }
  return std::move(opener.opened);
}

}  // namespace tidegate
