#include "workflow/npm/archive_manifests.h"

#include "core/limits.h"
#include "core/parallel.h"
#include "core/text.h"
#include "resolver/npm/lockfiles/package_lock.h"
#include "workflow/npm/registry_access.h"

namespace tidegate::npm {
namespace {

Result<std::multimap<std::string, LockEntry>> ShrinkwrapIn(const PackageFiles& files) {
  // npm takes the second if the first is not there.
  for (const char* name : {"npm-shrinkwrap.json", "package-lock.json"}) {
    const auto file = files.find(name);
    if (file == files.end()) continue;
    if (file->second.content.size() > limits::kProjectFileBytes) {
      return Error(Code::kUnsafeArchive, "{} is over {}", name,
                   HumanSize(limits::kProjectFileBytes));
    }
    LockTree tree = TRY(ParsePackageLock(TRY(file->second.content.ReadAll()))
                            .While(fmt::format("its {}", name))
                            .Hint("pin another release"));
    for (auto& [path, entry] : tree.entries) tree.extraneous.emplace(path, std::move(entry));
    return std::move(tree.extraneous);
  }
  return std::multimap<std::string, LockEntry>();
}

Result<ArchiveManifests> ReadManifestsOf(Context& context, const ArchiveToRead& wanted) {
  const AdmittedRelease& admitted = *wanted.admitted;
  if (admitted.pins.empty()) {
    return Error(Code::kIntegrity,
                 "neither the lockfile nor the registry has a hash of its archive")
        .Hint("use a registry that publishes hashes");
  }
  const VerifiedArchive bytes =
      TRY(FetchArchive(context, admitted.release, admitted.facts, admitted.pins));
  const CoreSlot slot;
  Spool spool(context.store.staging());
  const PackageArchive archive = TRY(PackageArchive::Inspect(bytes, admitted.release, spool));
  ArchiveManifests manifests{archive.packages()};
  if (wanted.has_shrinkwrap) manifests.shrinkwrap = TRY(ShrinkwrapIn(archive.files()));
  return manifests;
}

}  // namespace

std::vector<ArchiveManifests> ReadArchiveManifests(Context& context,
                                                   const std::vector<ArchiveToRead>& archives,
                                                   Report& report) {
  std::vector<Result<ArchiveManifests>> results(archives.size(), ArchiveManifests());
  ParallelFor(archives.size(), kFetchThreads,
              [&](std::size_t i) { results[i] = ReadManifestsOf(context, archives[i]); });
  std::vector<ArchiveManifests> manifests(archives.size());
  for (std::size_t i = 0; i < archives.size(); ++i) {
    if (results[i]) {
      manifests[i] = *std::move(results[i]);
    } else {
      report.Add(archives[i].admitted->release, {context.gate.Explain(results[i].error())});
    }
  }
  return manifests;
}

}  // namespace tidegate::npm
