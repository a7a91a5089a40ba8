#pragma once

#include <vector>

#include "core/limits.h"
#include "core/spool.h"
#include "ecosystems/pypi/catalog.h"
#include "pipeline/archive_indexes.h"
#include "registry-mirror/pypi/release.h"
#include "resolver/pypi/resolve/resolve.h"
#include "verifier/pypi/source_archive.h"
#include "verifier/pypi/wheel.h"
#include "verifier/verified_archive.h"

namespace tidegate::pypi {

/// A wheel or source archive, from the cache or else streamed from the approved index.
/// It must match `pins` and the hash that the index lists; with neither, it is not fetched.
/// Thread-safe; takes its own CoreSlot.
Result<VerifiedFile> FetchFile(Context& context, const ReadableRelease& release,
                               const IndexFile& file, const std::vector<Pin>& pins,
                               std::uint64_t most_bytes = limits::kWheelBytes);

/// The SHA-256 of the chosen file itself. Fetches the file if neither the index nor a pin says.
Result<Hash> Sha256Of(Context& context, const ReadableRelease& release,
                      const IndexedRelease& indexed);

/// It is one or the other.
struct OpenedFile {
  const std::string& metadata() const { return wheel ? wheel->metadata() : source->metadata(); }

  std::optional<Wheel> wheel;
  std::optional<SourceArchive> source;
  ArchiveFacts holds;
};

/// The one way to open a file from the index. It is fetched, unless the caller has it in
/// `verified`. Thread-safe; takes its own CoreSlots.
Result<OpenedFile> OpenIndexFile(Context& context, const ReadableRelease& release,
                                 const IndexFile& file, const std::vector<Pin>& pins, Spool& spool,
                                 const VerifiedFile* verified = nullptr);
/// The same for a wheel, but one that a build has opened before stays shut until its files are
/// read.
Result<OpenedFile> ListIndexWheel(Context& context, const ReadableRelease& release,
                                  const IndexFile& file, const std::vector<Pin>& pins,
                                  ArchiveIndexes& indexes);
std::map<std::string, Content> ContentsOf(const OpenedFile& opened);
ArchiveFacts FactsIn(const Wheel& wheel);
/// Compares what it holds with the metadata that the index serves beside it, and with the releases
/// before, which it may open.
Result<ContentFacts> DescribeContent(Context& context, const ReadableRelease& release,
                                     const IndexFile& file, ArchiveFacts holds);
/// Where a wheel's own requirements and `listed` differ.
std::vector<std::string> MisstatedNeeds(const std::vector<Requirement>& listed,
                                        const ArchiveFacts& holds);

/// With every well-formed requirement, for any platform or extra.
ReleaseNeeds NeedsIn(const CoreMetadata& metadata);
/// The index's packages that the text of a METADATA or PKG-INFO file names.
std::vector<PackageId> PackagesRequiredBy(std::string_view metadata);

}  // namespace tidegate::pypi
