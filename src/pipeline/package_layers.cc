#include "pipeline/package_layers.h"

#include <algorithm>

#include "core/deferred_bytes.h"
#include "core/file_stamp.h"
#include "core/parallel.h"
#include "core/parallel_fetch.h"
#include "pipeline/context.h"

namespace tidegate {
namespace {

/// The archives in which a tree's files lie, as far as they may still be shut.
struct Sources {
  void Add(const FileTree& node) {
    const DeferredBytes* source = node.content().deferred();
    if (source != nullptr && source->release() && (all.empty() || all.back() != source))
      all.push_back(source);
    size_bytes += node.content().size();
    for (const auto& [name, child] : node.children()) Add(child);
  }

  std::vector<const DeferredBytes*> all;
  std::uint64_t size_bytes = 0;
};

struct PendingLayer {
  LayerPlan plan;
  std::string key;
  /// Empty while it has to be written.
  Result<std::optional<Blob>> blob = std::nullopt;
  Sources sources;
  std::map<Release, Error> unopened;
};

/// A file that has changed since it was written is hashed, so that a damaged layer is made afresh.
Result<std::optional<Blob>> FindStored(const Store& store, PendingLayer& layer) {
  layer.key = fmt::format("{} {}", TRY(FingerprintOf(layer.plan.files)).Hex(), layer.plan.owner);
  const std::optional<CachedLayer> cached =
      TRY(RecallLayer(store, MemoKind::kPackageLayer, layer.key));
  if (!cached) return std::nullopt;
  const Digest& digest = cached->blob.digest;
  if (StampOf(store.blobs().PathOf(digest)) != cached->notes && !OpenLayerAgain(store, digest))
    return std::nullopt;
  layer.plan.files = {};
  return cached->blob;
}

Result<std::optional<Blob>> WriteMissing(const Store& store, const AdmittedSet& admitted,
                                         PendingLayer& layer) {
  const std::vector<const DeferredBytes*>& sources = layer.sources.all;
  ParallelFetch(sources.size(), kFetchThreads / 2,
                [&](std::size_t i) { std::ignore = sources[i]->Get(); });
  for (const DeferredBytes* source : sources) {
    if (!source->Get()) layer.unopened.emplace(source->release().value(), source->Get().error());
  }
  if (!layer.unopened.empty()) return std::nullopt;
  Blob blob = TRY(WriteLayer(store, admitted, std::move(layer.plan)));
  TRY(store.memos().Save(MemoKind::kPackageLayer, layer.key,
                         {StampOf(store.blobs().PathOf(blob.digest)), blob.digest, Now()}));
  return blob;
}

}  // namespace

Result<PackageLayers> StorePackageLayers(const Store& store, const AdmittedSet& admitted,
                                         std::vector<InstalledFiles> installed) {
  std::vector<PendingLayer> layers;
  for (auto& [stored, files, packages, owner] : installed) {
    if (stored) {
      layers.push_back({.blob = stored});
      continue;
    }
    for (FileTree& part : SplitIntoLayers(std::move(files), packages))
      layers.push_back({{.files = std::move(part), .owner = owner}});
  }
  const auto is_missing = [](const PendingLayer& layer) { return layer.blob && !*layer.blob; };
  ParallelFor(layers.size(), CoreCount(), [&](std::size_t i) {
    PendingLayer& layer = layers[i];
    if (is_missing(layer)) layer.blob = FindStored(store, layer);
    if (is_missing(layer)) layer.sources.Add(layer.plan.files);
  });

  std::vector<PendingLayer*> missing;
  for (PendingLayer& layer : layers) {
    if (is_missing(layer)) missing.push_back(&layer);
  }
  // The largest first, so that no core is left with one at the end. Some always wait for the disk.
  std::ranges::sort(missing, std::greater(), [](auto* layer) { return layer->sources.size_bytes; });
  ParallelFor(missing.size(), CoreCount() + 2, [&](std::size_t i) {
    missing[i]->blob = WriteMissing(store, admitted, *missing[i]);
  });

  PackageLayers result;
  for (PendingLayer& layer : layers) {
    result.unopened.merge(layer.unopened);
    if (const std::optional<Blob> blob = TRY(std::move(layer.blob))) result.blobs.push_back(*blob);
  }
  return result;
}

}  // namespace tidegate
