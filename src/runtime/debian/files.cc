// Fetches and lays out the Debian packages that were admitted: the runtime, and the guest's kernel.

#include <algorithm>
#include <atomic>
#include <numeric>

#include "core/parallel_fetch.h"
#include "core/target.h"
#include "core/text.h"
#include "imagebuild/debian/runtime_tree.h"
#include "pipeline/layers.h"
#include "runtime/debian/packages.h"
#include "runtime/debian/runtime.h"
#include "runtime/debian/source_packages.h"

namespace tidegate {
namespace {

using debian::DebArchive;
using debian::PackageRecord;

std::string LayerKey(const std::vector<PackageRecord>& packages) {
  Hasher hasher;
  for (const PackageRecord& package : packages) hasher.Update(package.sha256.Hex());
  return fmt::format("{} {}", debian::kRuntimeLayoutRevision, hasher.Finish().Hex());
}

/// In the order of its records.
Result<std::vector<DebArchive>> FetchAll(Context& context, const PinnedRuntime& runtime) {
  const std::vector<PackageRecord>& packages = runtime.records;
  // Largest first, so that no long unpacking is left to run alone at the end.
  std::vector<std::size_t> order(packages.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](std::size_t i) { return packages[i].size_bytes; });

  Spool spool(context.store.staging());
  StepCounter counter(context.progress, "Fetching the Debian runtime", packages.size());
  std::vector<std::optional<Result<DebArchive>>> outcomes(packages.size());
  std::atomic<bool> has_failed = false;
  ParallelFetch(packages.size(), kFetchThreads, [&](std::size_t turn) {
    if (!has_failed) {
      const std::size_t i = order[turn];
      outcomes[i] = debian::FetchPackage(context, runtime.admitted.at(i), packages[i], spool);
      if (!*outcomes[i]) has_failed = true;
    }
    counter.Tick();
  });

  std::vector<DebArchive> archives;
  for (std::optional<Result<DebArchive>>& outcome : outcomes) {
    if (outcome) archives.push_back(TRY(*std::move(outcome)));
  }
  return archives;
}

/// The package that holds the kernel has its version in its name; a metapackage points to it.
Result<std::vector<PackageRecord>> ChooseKernel(const debian::PackageIndex& index,
                                                std::string_view metapackage) {
  for (const PackageRecord* pointer : index.Matching({.name = metapackage})) {
    for (const debian::Alternatives& needed : debian::ParseRelations(pointer->depends)) {
      if (!needed.front().name.starts_with("linux-image-")) continue;
      const std::vector<const PackageRecord*> kernels = index.Matching(needed.front());
      if (!kernels.empty()) return std::vector{*kernels.front()};
    }
  }
  return Error(Code::kUnavailable, "the Debian mirror lists no kernel for {}", metapackage);
}

Result<ToolPackage> FetchTool(Context& context, std::string_view what, std::string_view request,
                              const debian::Catalog::Chooser& choose) {
  debian::Catalog catalog = TRY(debian::Catalog::Open(context));
  const std::vector<PackageRecord> chosen =
      TRY(catalog.Choose(request, debian::Catalog::Age::kRecent, choose));
  const PackageRecord& record = chosen.front();
  const Judged<AdmittedRelease> admitted =
      context.admission.AdmitSystem(record.release, SourcePackages(chosen).Of(record.release));
  if (!admitted) {
    return Error(Code::kUnavailable, "{} {}: {}", what, record.release.ToString(),
                 GravestOf(admitted.findings).message)
        .Hint("retry once the Debian mirror has a newer one");
  }

  context.progress.Note(
      fmt::format("Fetching {}, {} ({})", what, record.name(), HumanSize(record.size_bytes)));
  Spool spool(context.store.staging());
  const debian::DebArchive archive = TRY(debian::FetchPackage(context, *admitted, record, spool));
  ToolPackage tool{.release = record.release};
  for (const TarEntry& entry : archive.entries()) {
    if (entry.kind == TarEntry::Kind::kFile) tool.files[entry.path] = entry.content;
  }
  return tool;
}

}  // namespace

Result<BuiltRuntime> BuildRuntimeLayer(Context& context, const PinnedRuntime& runtime,
                                       const LayerStep& step) {
  if (runtime.refusal) return *runtime.refusal;
  const Store& store = context.store;
  std::string key = LayerKey(runtime.records) + step.key;
  for (const conda::PinnedInterpreter& each : runtime.interpreters) key += " " + each.Key();
  if (const auto cached = TRY(RecallLayer(store, MemoKind::kRuntimeLayer, key))) {
    const std::vector<std::string_view> notes = NonEmptyLines(cached->notes);
    return BuiltRuntime{cached->blob, {notes.begin(), notes.end()}};
  }
  const AdmittedSet admitted = Admission::AdmitSystemSet(runtime.admitted);
  const std::vector<DebArchive> archives = TRY(FetchAll(context, runtime));
  FileTree root = TRY(debian::LayOutRuntime(archives));
  std::vector<std::string> notes;
  if (step.apply) notes = TRY(step.apply(admitted, archives, root));
  for (const conda::PinnedInterpreter& each : runtime.interpreters)
    TRY(TRY(conda::Channel::Find(context, false)).AddFiles(each, root));
  const Blob layer = TRY(WriteLayer(store, admitted,
                                    {.files = std::move(root),
                                     .owner = kRootUid,
                                     .kind = MemoKind::kRuntimeLayer,
                                     .key = key,
                                     .notes = Join(notes, "\n")}));
  return BuiltRuntime{layer, std::move(notes)};
}

Result<ToolPackage> FetchKernelPackage(Context& context) {
  const std::string metapackage = "linux-image-cloud-" + Target().debian_architecture;
  return FetchTool(context, "the guest kernel", metapackage,
                   [&](const auto& index) { return ChooseKernel(index, metapackage); });
}

Result<ToolPackage> FetchUnzipPackage(Context& context) {
  const auto choose = [](const debian::PackageIndex& index) -> Result<std::vector<PackageRecord>> {
    const std::vector<const PackageRecord*> found = index.Matching({.name = "unzip"});
    if (found.empty()) return Error(Code::kUnavailable, "the Debian mirror lists no unzip");
    return std::vector{*found.front()};
  };
  return FetchTool(context, "the scripts' tool", "unzip", choose);
}

}  // namespace tidegate
