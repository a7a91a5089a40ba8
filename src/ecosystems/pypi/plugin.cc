#include "ecosystems/pypi/plugin.h"

#include <algorithm>

#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "ecosystems/pypi/archive.h"
#include "ecosystems/pypi/first_use.h"
#include "ecosystems/pypi/installers.h"
#include "ecosystems/pypi/locking.h"
#include "ecosystems/pypi/needs.h"
#include "ecosystems/pypi/part.h"
#include "ecosystems/pypi/project_check.h"
#include "ecosystems/pypi/public_files.h"
#include "ecosystems/pypi/python_version.h"
#include "ecosystems/pypi/script.h"
#include "pipeline/code_reading.h"
#include "resolver/pypi/other_needs.h"

namespace tidegate::pypi {
namespace {

std::optional<Requirement> ReadRequirement(const Admission& admission, const std::string& spec,
                                           Report& report) {
  const std::string name = Requirement::Split(spec).name;
  const Judged<PackageId> package = admission.ParseName(kEcosystem, name);
  const Result<Requirement> requirement = Requirement::Parse(spec);
  if (!package) {
    report.Add({kEcosystem, name}, package.findings);
  } else if (!requirement) {
    report.Add(*package, {MalformedSpec(admission, *package, requirement.error())});
  } else if (!requirement->url.empty()) {
    report.Add(*package, RefusalOf(admission, *requirement));
  } else {
    return *requirement;
  }
  return std::nullopt;
}

std::vector<Requirement> ReadRequirements(ProjectWork& work, const Plugin::Specs& specs) {
  std::vector<Requirement> requirements;
  for (const std::string& spec : specs) {
    if (auto read = ReadRequirement(work.context.admission, spec, work.report))
      requirements.push_back(*std::move(read));
  }
  return requirements;
}

/// Prereleases and yanked releases count only for an exact version.
Result<IndexedRelease> ChooseRelease(Catalog& catalog, const Requirement& requirement,
                                     VersionChoice& choice) {
  const auto& listing = catalog.List(requirement.package);
  if (!listing) return listing.error();
  const bool is_exact = requirement.specifier.ExactVersion().has_value();
  std::optional<IndexedRelease> chosen;
  for (const IndexRelease& listed : *listing) {
    if (!requirement.specifier.Includes(listed.version())) continue;
    const Offer offer = catalog.files().OfferOf(listed);
    if (!offer.obstacle.empty()) continue;
    if (!is_exact && (offer.is_yanked || listed.version().IsPrerelease())) continue;
    IndexedRelease indexed = TRY(catalog.LookUp(requirement.package, listed.version(), nullptr));
    const bool is_done = choice.Offer(indexed.candidate);
    if (choice.chosen().release == indexed.release()) chosen = std::move(indexed);
    if (is_done) break;
  }
  if (chosen) return *std::move(chosen);
  return Error(Code::kNotFound, "the approved index has no release for '{}' that fits the image",
               requirement.ToString());
}

/// The listing that named it is in the cache, so any age will do.
Result<IndexFile> FileNamedBy(Context& context, const ReadableRelease& release) {
  const std::optional<Version> version = Version::Parse(release.release().version);
  const std::string& name = release.candidate().file;
  for (const IndexRelease& listed : TRY(ReadListing(context, release, kAnyAge))) {
    if (listed.version() != version) continue;
    const auto file = std::ranges::find(listed.files(), name, &IndexFile::filename);
    if (file != listed.files().end()) return *file;
  }
  return Error(Code::kUnavailable, "the approved index no longer lists {}", name);
}

void NoteOriginsOfWheel(InspectedArchive& archive) {
  archive.is_generated = [](std::string_view path) {
    return Cut(path, "/").first.ends_with(".dist-info") && !path.ends_with(".py");
  };
  archive.other_origins = [](const std::string& path) {
    return std::vector{"src/" + path, "lib/" + path, "python/" + path};
  };
}

Status ListSource(const SourceArchive& source, InspectedArchive& archive) {
  for (const auto& [path, each] : source.files()) {
    if (!each.is_symlink) continue;
    // A link stands for its file, as it does in the repository.
    const auto target = source.files().find(
        ResolvePath(ParentOf(path), TRY(each.content.ReadAll())).value_or(path));
    if (target != source.files().end()) archive.files[path] = target->second.content;
  }
  archive.is_generated = [](std::string_view path) {
    const bool is_text = BaseName(path) == "PKG-INFO" || path.ends_with(".txt");
    return path == "PKG-INFO" || (ParentOf(path).ends_with(".egg-info") && is_text);
  };
  return Ok{};
}

class PypiPlugin : public Plugin {
 public:
  PypiPlugin() : Plugin(kEcosystem) {}

  std::optional<Release> ReadSpec(const Admission& admission, const std::string& spec,
                                  Report& report) const override {
    const std::optional<Requirement> requirement = ReadRequirement(admission, spec, report);
    return requirement ? std::optional(PinnedBy(*requirement)) : std::nullopt;
  }

  Part MakeUp(ProjectWork& work, const Specs& specs) const override {
    return MakeUpPart(work, ReadRequirements(work, specs));
  }

  Status VetSpecs(ProjectWork& project, const Specs& specs) const override {
    project.toolchain().RequirePython();
    std::vector<Requirement> requirements = ReadRequirements(project, specs);
    TRY(ChoosePython(project, requirements));
    Work work(project, project.runtime.target);
    CheckEach(work, std::move(requirements));
    return Ok{};
  }

  Result<std::optional<InspectedArchive>> Inspect(Context& context, const ClearedName& name,
                                                  const std::string& spec, Spool& spool,
                                                  std::optional<Candidate>& chosen,
                                                  Report& report) const override {
    Catalog catalog(context, Target());
    catalog.Refresh({name.package()}, false);
    VersionChoice choice(context.admission);
    IndexedRelease indexed = TRY(ChooseRelease(catalog, TRY(Requirement::Parse(spec)), choice));
    chosen = indexed.candidate;
    const Judged<ReadableRelease> readable = context.admission.ClearForReview(indexed.candidate);
    report.Add(indexed.release(), choice.Explain());
    report.Add(indexed.release(), readable.findings);
    if (!readable) return std::nullopt;

    if (indexed.pins.empty())
      indexed.pins = {TRY(PinOnFirstUse(context, *readable, *indexed.file))};
    const OpenedFile opened =
        TRY(OpenIndexFile(context, *readable, *indexed.file, indexed.pins, spool));
    InspectedArchive archive{*readable,
                             TRY(DescribeContent(context, *readable, *indexed.file, opened.holds)),
                             ContentsOf(opened)};
    if (opened.wheel) NoteOriginsOfWheel(archive);
    if (opened.source) TRY(ListSource(*opened.source, archive));
    return archive;
  }

  bool ReadsCode() const override { return true; }

  Result<std::optional<ContentFacts>> Read(Context& context, const ReadableRelease& release,
                                           std::uint64_t most_bytes) const override {
    const Candidate& candidate = release.candidate();
    const IndexFile file = TRY(FileNamedBy(context, release));
    if (auto stored = TRY(RecallArchive(context.facts, candidate.archive)))
      return TRY(DescribeContent(context, release, file, *std::move(stored)));
    std::vector<Pin> pins;
    if (const auto judged = Integrity::Parse(candidate.archive); judged && !file.sha256)
      pins.push_back({"its pin", *judged});
    const VerifiedFile bytes = TRY(FetchFile(context, release, file, pins, most_bytes));
    if (bytes.content().size() > most_bytes) return std::nullopt;
    Spool spool(context.store.staging());
    OpenedFile opened = TRY(OpenIndexFile(context, release, file, pins, spool, &bytes));
    return TRY(DescribeContent(context, release, file, std::move(opened.holds)));
  }

  AskedVersions RuntimesFor(const Candidate& candidate) const override {
    Target target;
    if (WheelTags(target).RankOf(candidate.file)) return {};
    for (const std::string_view series : Words(kPython.known_series)) {
      target.python_version = fmt::format("{}.0", series);
      if (WheelTags(target).RankOf(candidate.file))
        return {{std::string(kPython.name), std::string(series)}};
    }
    return {};
  }

  bool Reads(std::string_view file_name) const override {
    return PythonProject::IsOneOfItsFiles(file_name);
  }

  Part Load(ProjectWork& work, const ProjectLocation& location,
            const PackageSource& source) const override {
    return LoadPart(work, location, source);
  }

  Result<bool> VetNames(ProjectWork& work, const ProjectLocation& location) const override {
    const std::optional<PythonProject> project = TRY(LoadProject(location, {.everything = true}));
    if (!project) return false;
    std::ranges::copy(project->ignored, std::back_inserter(work.settings.ignored));
    CheckNames(work.context.admission, *project, work.report);
    CheckSources(work.context, *project, work.report);
    return true;
  }

  void VetUnselected(ProjectWork& work, const ProjectLocation& location,
                     const Selection& selection) const override {
    CheckUnselected(work.context.admission, location, selection, work.report);
  }

  Result<bool> Lock(ProjectWork& work, const ProjectLocation& location, const LockRequest& request,
                    bool is_alone, ProjectEdits& edits) const override {
    return PlanLock(work, location, request, is_alone, edits);
  }

  Status Add(ProjectWork& work, const ProjectFiles& files, const Specs& specs,
             const AddRequest& request, ProjectEdits& edits) const override {
    const std::vector<Requirement> added = ReadRequirements(work, specs);
    return added.empty() ? Ok{} : PlanAddition(work, files, added, request.python_section, edits);
  }

  std::vector<std::string> NamingFiles(const ProjectLocation& location,
                                       const Selection& selection) const override {
    const Result<std::optional<PythonProject>> project = LoadProject(location, selection);
    if (!project || !*project) return {};
    return {(*project)->lockfile, (*project)->manifest};
  }

  bool ReadForServer(const ProjectLocation& location, const Selection& selection,
                     FileTexts& sent) const override {
    const Result<std::optional<PythonProject>> project = LoadProject(location, selection);
    if (!project || !*project) return !project;
    // The server can tell where a member's modules are only from a folder that is there.
    for (const Member& member : (*project)->members) {
      for (const std::string& root : member.import_roots) {
        if (Path(root).filename() == "src") sent[root + "/__init__.py"];
      }
    }
    return true;
  }

  void ReadUnselected(const ProjectLocation& location) const override {
    if (HasUnselected(location)) FindOtherNeeds(location.files, location.file);
  }

  Result<std::optional<std::string>> PublicText(const std::string& path,
                                                const std::string& bytes) const override {
    return pypi::PublicText(path, bytes);
  }

  std::string_view InterpreterOf(std::string_view file_name) const override {
    return file_name.ends_with(".py") ? "python" : "";
  }

  Result<FileTexts> ProjectOfScript(const Path& file, std::string_view text,
                                    Progress& progress) const override {
    return pypi::ProjectOfScript(file, text, progress);
  }

  Result<std::vector<std::string>> MissingVersions(
      Context& context, const ClearedName& name,
      const std::vector<std::string>& versions) const override {
    const Upstream index = TRY(context.UpstreamFor(name));
    const Releases listing = TRY(IndexClientOf(context).GetReleases(index, name.package(), 0));
    std::vector<std::string> missing = versions;
    std::erase_if(missing, [&](const std::string& text) {
      const std::optional<Version> version = Version::Parse(text);
      return !version || std::ranges::count(listing, *version, &IndexRelease::version) > 0;
    });
    return missing;
  }

  Timestamp PublicationTime(Context& context, const ClearedName& name,
                            const std::string& version) const override {
    const Result<Releases> listing = ReadListing(context, name, kAnyAge);
    if (!listing) return 0;
    for (const IndexRelease& release : *listing) {
      if (release.version().ToString() != version || release.files().empty()) continue;
      return std::ranges::min(release.files(), {}, &IndexFile::uploaded).uploaded.value_or(0);
    }
    return 0;
  }

  Status VetInstall(ProjectWork& work, const PackageSource& source, const Specs& specs,
                    const PackageManager& installer) const override {
    return CheckInstaller(work, source, ReadRequirements(work, specs), installer);
  }
};

}  // namespace

std::unique_ptr<const Plugin> MakePlugin() {
  return std::make_unique<PypiPlugin>();
}

}  // namespace tidegate::pypi
