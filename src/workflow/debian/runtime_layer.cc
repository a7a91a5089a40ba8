#include <algorithm>
#include <atomic>
#include <numeric>

#include "core/parallel.h"
#include "imagebuild/debian/runtime_tree.h"
#include "workflow/debian/mirrors.h"
#include "workflow/debian/runtime.h"
#include "workflow/layer_cache.h"

namespace tidegate {
namespace {

using debian::DebArchive;
using debian::PackageRecord;

std::string LayerKey(const std::vector<PackageRecord>& packages) {
  Hasher hasher;
  for (const PackageRecord& package : packages) hasher.Update(package.sha256.Hex());
  return fmt::format("{} {}", debian::kRuntimeLayoutRevision, hasher.Finish().Hex());
}

/// In the order of `packages`.
Result<std::vector<DebArchive>> FetchAll(Context& context,
                                         const std::vector<PackageRecord>& packages) {
  // Largest first, so that no long unpacking is left to run alone at the end.
  std::vector<std::size_t> order(packages.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](std::size_t i) { return packages[i].size_bytes; });

  Spool spool(context.store.staging());
  StepCounter counter(context.progress, "Fetching the Debian runtime", packages.size());
  std::vector<std::optional<Result<DebArchive>>> outcomes(packages.size());
  std::atomic<bool> has_failed = false;
  ParallelFor(packages.size(), kFetchThreads, [&](std::size_t turn) {
    if (!has_failed) {
      const std::size_t i = order[turn];
      outcomes[i] = debian::FetchPackage(context, packages[i], spool);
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

}  // namespace

Result<Blob> BuildRuntimeLayer(Context& context, const PinnedRuntime& runtime) {
  if (runtime.refusal) return *runtime.refusal;
  const Store& store = context.store;
  const std::string key = LayerKey(runtime.records);
  if (const auto cached = TRY(RecallLayer(store, MemoKind::kRuntimeLayer, key)))
    return cached->blob;
  const FileTree root = TRY(debian::LayOutRuntime(TRY(FetchAll(context, runtime.records))));
  return StoreLayer(store, root, kRootUid, MemoKind::kRuntimeLayer, key);
}

}  // namespace tidegate
