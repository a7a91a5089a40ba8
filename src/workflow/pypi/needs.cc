#include "workflow/pypi/needs.h"

#include <algorithm>

#include "core/atomic_file.h"
#include "core/limits.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "verifier/pypi/source_archive.h"
#include "verifier/pypi/wheel.h"
#include "workflow/pypi/file_access.h"
#include "workflow/pypi/source_build.h"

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
Result<std::string> MetadataInArchive(Work& work, const IndexedRelease& release) {
  const VerifiedFile file =
      TRY(FetchFile(work.context, release.release().package, *release.file, release.pins));
  if (IsWheel(*release.file)) return Wheel::ReadMetadata(file, release.release());
  const SourceArchive source =
      TRY(SourceArchive::Inspect(file, release.file->filename, release.release(), work.spool));
  return source.metadata();
}

/// Kept by the archive's hash, so that the next command need not read the archive again.
Result<std::optional<CoreMetadata>> CachedMetadataInArchive(Work& work,
                                                            const IndexedRelease& release) {
  const Store& store = work.context.store;
  const std::string key = release.file->filename + StrongestOf(release.pins).integrity.ToString();
  const Path path = store.metadata_cache() / "python-archives" / Digest::Of(key).Hex();
  // The first line shows up a file that a power cut left short.
  if (const Result<std::string> cached = ReadFile(path, 2 * limits::kManifestBytes)) {
    const auto [digest, text] = Cut(*cached, "\n");
    if (digest == Digest::Of(text).Hex()) return CoreMetadata::Parse(text);
  }
  const std::string text = TRY(MetadataInArchive(work, release));
  TRY(WriteCacheFile(path, Digest::Of(text).Hex() + "\n" + text, store.staging()));
  return CoreMetadata::Parse(text);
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
    needs.extras.push_back(NormalizeName(extra));
  return needs;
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
Result<ReleaseNeeds> NeedsWhenPacked(Work& work, const IndexedRelease& release) {
  const VerifiedFile file =
      TRY(FetchFile(work.context, release.release().package, *release.file, release.pins));
  const SourceArchive source =
      TRY(SourceArchive::Inspect(file, release.file->filename, release.release(), work.spool));
  std::string text = source.metadata();
  for (const auto& [path, listed] : source.files()) {
    const std::string own = NormalizeName(Cut(BaseName(ParentOf(path)), ".egg-info").first);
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

Result<ReleaseNeeds> NeedsForInstaller(Work& work, const IndexedRelease& release,
                                       std::optional<ReleaseNeeds> read) {
  ReleaseNeeds needs = read ? *std::move(read) : TRY(NeedsWhenPacked(work, release));
  if (!work.installer.ignores_dependencies) return needs;
  // They bring nothing in, but still vouch for what was asked for beside them.
  for (Requirement& requirement : needs.requirements)
    requirement.marker = *Marker::Parse("python_version < '0'");
  return needs;
}

}  // namespace

std::vector<Requirement> RequirementsIn(std::string_view metadata) {
  const std::optional<CoreMetadata> fields = CoreMetadata::Parse(metadata);
  if (!fields) return {};
  return NeedsIn(*fields).requirements;
}

bool MayReadNeeds(const IndexedRelease& release, Verdict verdict) {
  return !Blocks(verdict) || (verdict == Verdict::kReview && release.file->has_metadata);
}

const Result<std::optional<ReleaseNeeds>>& ReadNeeds(Work& work, const IndexedRelease& release) {
  return work.needs.Get(release.file->filename, [&]() -> Result<std::optional<ReleaseNeeds>> {
    std::optional<CoreMetadata> metadata;
    if (release.file->has_metadata) {
      metadata = TRY(work.catalog.MetadataOf(release));
    } else {
      metadata = TRY(CachedMetadataInArchive(work, release));
    }
    if (!metadata || (!IsWheel(*release.file) && !PromisesItsNeeds(*metadata))) return std::nullopt;
    return NeedsOnTarget(*metadata, work.catalog.files());
  });
}

Result<ReleaseNeeds> ReadOrBuildNeeds(Work& work, const IndexedRelease& release, Verdict verdict) {
  ReleaseNeeds unread{.is_read = false};
  if (!MayReadNeeds(release, verdict)) return unread;
  std::optional<ReleaseNeeds> needs = TRY(ReadNeeds(work, release));
  if (!needs && Blocks(verdict)) return unread;
  if (!work.installer.IsTidegate()) return NeedsForInstaller(work, release, std::move(needs));
  if (needs) return *std::move(needs);
  const std::optional<BuiltWheel>& built = BuildWheel(work, release);
  if (!built) return unread;
  const Wheel wheel = TRY(Wheel::InspectBuilt(built->content, release.release(), work.spool));
  return NeedsOnTarget(CoreMetadata::Parse(wheel.metadata()).value(), work.catalog.files());
}

}  // namespace tidegate::pypi
