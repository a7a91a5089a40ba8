#include "ecosystems/pypi/archive.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "core/limits.h"
#include "core/parallel.h"
#include "core/pypi/core_metadata.h"
#include "core/pypi/requirement.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "pipeline/code_reading.h"
#include "resolver/pypi/resolve/resolve.h"

namespace tidegate::pypi {
namespace {

/// Projects label their links freely. The labels are PEP 753's, best first.
std::string RepositoryIn(const CoreMetadata& metadata) {
  for (const std::string_view wanted :
       {"source", "repository", "sourcecode", "github", "homepage"}) {
    for (const std::string_view link : metadata.All("Project-URL")) {
      const auto [label, url] = Cut(link, ",");
      if (ToLower(Join(Words(label, " -_."), "")) == wanted) return Shortened(url);
    }
  }
  return Shortened(metadata.First("Home-page"));
}

void ReadCoreMetadata(std::string_view text, ArchiveFacts& facts) {
  const std::optional<CoreMetadata> metadata = CoreMetadata::Parse(text);
  if (!metadata) return;
  for (const std::string role : {"Author", "Maintainer"}) {
    const std::string_view names = metadata->First(role);
    const std::string_view addresses = metadata->First(role + "-email");
    for (const std::string_view name : Words(names, ",")) AddPerson(name, facts);
    // A bare address belongs to one who was just named.
    for (const std::string_view address : Words(addresses, ",")) {
      if (names.empty() || Contains(address, "<")) AddPerson(address, facts);
    }
  }
  facts.repository = RepositoryIn(*metadata);
  facts.description = Shortened(metadata->First("Summary"));
  facts.license = Shortened(DeclaredLicense(*metadata));
}

ArchiveFacts FactsInSource(const SourceArchive& source) {
  const bool has_setup = source.files().contains("setup.py");
  ArchiveFacts facts{
      .scripts = {{"build", has_setup ? "setup.py" : "the backend in pyproject.toml"}},
      .executables = source.executables()};
  const auto info = source.files().find("PKG-INFO");
  if (info == source.files().end() || info->second.content.size() > limits::kManifestBytes) {
    return facts;
  }
  if (const Result<std::string> text = info->second.content.ReadAll()) {
    ReadCoreMetadata(*text, facts);
  }
  return facts;
}

std::vector<Requirement> RequirementsIn(std::string_view metadata) {
  const std::optional<CoreMetadata> fields = CoreMetadata::Parse(metadata);
  if (!fields) return {};
  return NeedsIn(*fields).requirements;
}

/// A source archive never holds what a wheel for a platform is compiled to, so those two are not
/// compared. Otherwise a file of the same kind is best, and one of the other will do.
const IndexFile* FileForNativeCode(const IndexRelease& earlier, std::string_view filename) {
  const bool is_wheel = filename.ends_with(".whl");
  const IndexFile* other = nullptr;
  for (const IndexFile& file : earlier.files()) {
    if (!file.sha256 || (IsWheel(file) && !file.filename.ends_with("-any.whl"))) continue;
    if (IsWheel(file) == is_wheel) return &file;
    if (!is_wheel || filename.ends_with("-any.whl")) other = &file;
  }
  return other;
}

/// The file most like `filename`: a wheel with the same tags, any of the same kind, or any at all.
const IndexFile* FileForSourceCode(const IndexRelease& earlier, std::string_view filename) {
  const auto tags_of = [](std::string_view name) { return Cut(Cut(name, "-").second, "-").second; };
  const auto likeness = [&](const IndexFile& file) {
    return std::tuple(file.sha256.has_value(), IsWheel(file) == filename.ends_with(".whl"),
                      tags_of(file.filename) == tags_of(filename),
                      Contains(file.filename, "linux"));
  };
  const auto best = std::ranges::max_element(earlier.files(), {}, likeness);
  return best == earlier.files().end() || !best->sha256 ? nullptr : &*best;
}

/// The listing that named the earlier release is in the cache, so any age will do.
Result<std::optional<ArchiveFacts>> OpenEarlier(Context& context, const ReadableRelease& release,
                                                Admission::Compared what,
                                                std::string_view filename) {
  const auto choose =
      what == Admission::Compared::kNativeCode ? FileForNativeCode : FileForSourceCode;
  const std::optional<Version> version = Version::Parse(release.release().version);
  for (const IndexRelease& listed : TRY(ReadListing(context, release, kAnyAge))) {
    const IndexFile* file = listed.version() == version ? choose(listed, filename) : nullptr;
    if (file == nullptr) continue;
    if (auto stored = TRY(RecallArchive(context.facts, file->sha256->ToString()))) return stored;
    Spool spool(context.store.staging());
    return TRY(OpenIndexFile(context, release, *file, {}, spool)).holds;
  }
  return std::nullopt;
}

std::vector<Pin> WithIndexsPin(std::vector<Pin> pins, const IndexFile& file) {
  if (file.sha256) pins.push_back({"the index", *file.sha256});
  return pins;
}

Status ReadCodeIn(Context& context, const IndexFile& file, const std::vector<Pin>& pins,
                  OpenedFile& opened) {
  // A lockfile's hashes may be of any of the release's files, and so name none.
  const std::string hash = (file.sha256 ? *file.sha256 : pins.front().integrity).ToString();
  const CoreSlot slot;
  TRY(ReadCodeOnce(context.facts, hash, [&] { return ContentsOf(opened); }, opened.holds));
  if (!pins.empty() && pins.front().integrity.ToString() != hash)
    context.facts.AddArchive(pins.front().integrity.ToString(), opened.holds);
  return Ok{};
}

}  // namespace

Result<VerifiedFile> FetchFile(Context& context, const ReadableRelease& release,
                               const IndexFile& file, const std::vector<Pin>& pins,
                               std::uint64_t most_bytes) {
  const std::vector<Pin> all_pins = WithIndexsPin(pins, file);
  if (all_pins.empty()) {
    return Error(Code::kIntegrity, "nothing gives a hash for {}", file.filename)
        .Hint("pin its SHA-256 in the lockfile, or use an index that lists hashes");
  }
  const auto download = [&](const VerifiedFile::OpenSink& open_sink) -> Status {
    // What is from elsewhere has been fetched already.
    if (release.candidate().source) return Error(Code::kUnavailable, "it has left the cache");
    const Upstream index = TRY(context.UpstreamFor(release));
    TRY(context.http.Get(index,
                         {.url = file.url, .max_bytes = most_bytes, .open_sink = open_sink}));
    return Ok{};
  };
  return VerifiedFile::Obtain(context.store.archives(), context.store.staging(), all_pins, download,
                              context.progress)
      .While(file.filename);
}

Result<Hash> Sha256Of(Context& context, const ReadableRelease& release,
                      const IndexedRelease& indexed) {
  if (indexed.file->sha256) return indexed.file->sha256->hashes().front();
  // A lockfile's hashes may be of any of the release's files.
  const std::vector<Hash>& pinned = indexed.pins.back().integrity.hashes();
  if (pinned.size() == 1 && pinned.front().algorithm() == HashAlgorithm::kSha256)
    return pinned.front();
  const VerifiedFile file = TRY(FetchFile(context, release, *indexed.file, indexed.pins));
  Hasher hasher;
  TRY(file.content().CopyTo([&](std::string_view piece) {
    hasher.Update(piece);
    return Ok{};
  }));
  return hasher.Finish();
}

Result<OpenedFile> OpenIndexFile(Context& context, const ReadableRelease& release,
                                 const IndexFile& file, const std::vector<Pin>& pins, Spool& spool,
                                 const VerifiedFile* verified) {
  const VerifiedFile bytes = verified ? *verified : TRY(FetchFile(context, release, file, pins));
  OpenedFile opened;
  if (IsWheel(file)) {
    opened.wheel = TRY(
        context.admission.NoteIfUnsafe(release, Wheel::Inspect(bytes, release.release(), spool)));
    opened.holds = FactsIn(*opened.wheel);
  } else {
    const Release expected =
        release.candidate().source ? Release{release.package()} : release.release();
    opened.source = TRY(context.admission.NoteIfUnsafe(
        release, SourceArchive::Inspect(bytes, file.filename, expected, spool)));
    opened.holds = FactsInSource(*opened.source);
  }
  TRY(ReadCodeIn(context, file, pins, opened));
  return opened;
}

Result<OpenedFile> ListIndexWheel(Context& context, const ReadableRelease& release,
                                  const IndexFile& file, const std::vector<Pin>& pins,
                                  ArchiveIndexes& indexes) {
  const auto open = [=](Context& now, Inflater& inflater) -> Result<Wheel> {
    return Wheel::Inspect(TRY(FetchFile(now, release, file, pins)), release.release(), inflater);
  };
  const auto unpack = [open](Context& later, Inflater& inflater) -> Result<Content> {
    return TRY(open(later, inflater)).bytes();
  };
  const std::vector<Pin> all_pins = WithIndexsPin(pins, file);
  OpenedFile opened;
  if (std::optional<IndexedArchive> known = indexes.Find(release, all_pins, unpack)) {
    opened.wheel = TRY(
        Wheel::FromIndex(release.release(), std::move(known->index), known->notes(), known->holds));
    opened.holds = std::move(known->holds);
    return opened;
  }
  opened.wheel = TRY(context.admission.NoteIfUnsafe(release, open(context, indexes.inflater())));
  opened.holds = FactsIn(*opened.wheel);
  TRY(ReadCodeIn(context, file, pins, opened));
  indexes.Add(release, all_pins, TRY(opened.wheel->Index()), opened.holds);
  return opened;
}

std::map<std::string, Content> ContentsOf(const OpenedFile& opened) {
  std::map<std::string, Content> contents;
  if (opened.source) {
    for (const auto& [path, file] : opened.source->files()) contents.emplace(path, file.content);
    return contents;
  }
  for (const WheelFile& file : opened.wheel.value().files()) {
    // Files of different schemes can share a path, and neither may hide the other.
    contents.emplace(contents.contains(file.path) ? file.Location("python") : file.path,
                     file.content);
  }
  return contents;
}

ArchiveFacts FactsIn(const Wheel& wheel) {
  using Scheme = WheelFile::Scheme;
  ArchiveFacts facts{.executables = wheel.executables()};
  for (const auto& [command, target] : wheel.entry_points()) facts.commands.push_back(command);
  for (const WheelFile& file : wheel.files()) {
    if ((file.scheme == Scheme::kScripts && ParentOf(file.path).empty()) ||
        (file.scheme == Scheme::kData && ParentOf(file.path) == "bin")) {
      facts.commands.emplace_back(BaseName(file.path));
    }
  }
  ReadCoreMetadata(wheel.metadata(), facts);
  facts.startup_code = wheel.startup_code();
  for (const Requirement& requirement : RequirementsIn(wheel.metadata()))
    facts.dependencies[requirement.ToString()];
  return facts;
}

Result<ContentFacts> DescribeContent(Context& context, const ReadableRelease& release,
                                     const IndexFile& file, ArchiveFacts holds) {
  // A review names the whole release, and an image the one file.
  context.facts.AddArchive(release.candidate().integrity, holds);
  ContentFacts facts{
      .archive = release.candidate().archive, .how = "open", .holds = std::move(holds)};
  if (IsWheel(file) && file.has_metadata) {
    const CoreMetadata listed =
        TRY(IndexClientOf(context).GetMetadata(TRY(context.UpstreamFor(release)), file));
    facts.misstated_needs = MisstatedNeeds(NeedsIn(listed).requirements, facts.holds);
  }
  context.admission.CompareWithEarlier(
      release,
      [&](const ReadableRelease& earlier, Admission::Compared what) {
        return OpenEarlier(context, earlier, what, file.filename);
      },
      facts);
  return facts;
}

std::vector<std::string> MisstatedNeeds(const std::vector<Requirement>& listed,
                                        const ArchiveFacts& holds) {
  std::set<std::string> differing;
  for (const Requirement& requirement : listed) differing.insert(requirement.ToString());
  for (const auto& [own, no_spec] : holds.dependencies) {
    if (differing.erase(own) == 0) differing.insert(own);
  }
  return {differing.begin(), differing.end()};
}

ReleaseNeeds NeedsIn(const CoreMetadata& metadata) {
  ReleaseNeeds needs;
  for (const std::string_view text : metadata.All("Requires-Dist")) {
    if (Result<Requirement> requirement =
            Requirement::ParsePublished(ReplaceAll(text, "\n", " "))) {
      needs.requirements.push_back(*std::move(requirement));
    } else {
      needs.obstacle =
          fmt::format("has a malformed requirement ({})", requirement.error().message());
    }
  }
  for (const std::string_view extra : metadata.All("Provides-Extra"))
    needs.extras.push_back(pypi::NormalizeName(extra));
  return needs;
}

std::vector<PackageId> PackagesRequiredBy(std::string_view metadata) {
  std::vector<PackageId> packages;
  for (const Requirement& requirement : RequirementsIn(metadata)) {
    if (requirement.url.empty()) packages.push_back(requirement.package);
  }
  return packages;
}

}  // namespace tidegate::pypi
