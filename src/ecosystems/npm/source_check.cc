#include "ecosystems/npm/source_check.h"

#include <map>
#include <optional>
#include <set>
#include <utility>

#include "core/npm/semver.h"
#include "core/npm/traits.h"
#include "core/text.h"
#include "ecosystems/npm/archive.h"
#include "ecosystems/npm/entry_check.h"
#include "resolver/npm/lockfiles/lock_graph.h"
#include "resolver/npm/pinned_sources.h"
#include "runtime/pinned_sources.h"

namespace tidegate::npm {
namespace {

Result<OpenedSource> OpenSource(Context& context, const AdmittedRelease& admitted, Report& report) {
  Candidate candidate = admitted.candidate();
  const PinnedSource& source = candidate.source.value();
  const Integrity integrity(TRY(FetchPinnedSource(context, admitted, source.folder)).hash());
  const std::vector<Pin> pins = {{"its source", integrity}};
  Spool spool(context.store.staging());
  const ReleaseFacts unlisted{.record = TRY(JsonDocument::Parse("{}"))};
  const PackageArchive archive = TRY(OpenPackage(context, admitted, unlisted, pins, spool)).archive;
  JsonDocument record = TRY(JsonDocument::Parse(TRY(ReadFileIn(archive, "package.json")).value())
                                .As(Code::kUnsafeArchive)
                                .While("its package.json"));
  Manifest manifest = Manifest::FromJson(record.root());
  const std::optional<Version> version = Version::Parse(manifest.version);
  candidate.release.version = version ? version->ToString() : "0.0.0";
  candidate.archive = candidate.integrity = integrity.ToString();

  // The project may have given it any name, but lists know it by its own.
  const Result<PackageId> own = PackageId::Parse(kEcosystem, manifest.name);
  if (own && *own != candidate.release.package) {
    const Candidate as_itself = CandidateFrom({*own, candidate.release.version}, source);
    if (const auto objections = context.admission.Objections(as_itself); !objections.empty())
      report.Add(as_itself.release, objections);
  }
  if (source.is_repository && archive.files().contains(".gitmodules")) {
    report.Note(fmt::format("Warning: the submodules of {} were not fetched.", source.Location()));
  }
  return OpenedSource{
      {.manifest = std::move(manifest), .integrity = integrity, .record = std::move(record)},
      std::move(candidate),
      pins};
}

}  // namespace

std::vector<OpenedSource> OpenSources(Context& context, LockTree& tree, const PathSet& selected,
                                      const std::function<bool(const Release&)>& is_taken,
                                      Report& report) {
  // By name and source.
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> copies;
  for (const std::string& path : selected) {
    const LockEntry& entry = tree.entries.at(path);
    if (const std::optional<PinnedSource> source = PinnedSourceOf(entry))
      copies[{entry.manifest.name, source->Location() + source->pin}].push_back(path);
  }
  std::vector<OpenedSource> sources;
  std::set<Release> releases;
  for (auto& [key, paths] : copies) {
    const LockEntry& first = tree.entries.at(paths.front());
    // CheckOrigin() has said why, if it is not admitted.
    const Judged<AdmittedRelease> admitted = AdmitSource(context.admission, first);
    if (!admitted || Blocks(report.VerdictOf(SubjectOf(first)))) continue;
    Result<OpenedSource> opened = OpenSource(context, *admitted, report);
    if (!opened) {
      report.Add(SubjectOf(first), {context.admission.Explain(opened.error())});
      continue;
    }
    Release& release = opened->candidate.release;
    if (is_taken(release) || !releases.insert(release).second)
      release.version += "+" + opened->candidate.source->Label();
    for (const std::string& path : paths) {
      LockEntry& entry = tree.entries.at(path);
      entry.manifest.version = release.version;
      entry.is_read = true;
      AdoptPublished(tree, opened->facts, entry);
    }
    opened->paths = std::move(paths);
    sources.push_back(*std::move(opened));
  }
  return sources;
}

}  // namespace tidegate::npm
