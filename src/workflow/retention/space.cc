#include "workflow/retention/space.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/debian/traits.h"
#include "core/integrity.h"
#include "core/json_reader.h"
#include "core/text.h"
#include "core/version.h"
#include "pipeline/layers.h"
#include "store/database.h"
#include "workflow/run/workspace.h"

namespace tidegate {
namespace {

using HexSet = std::set<std::string, std::less<>>;

/// Debian drops old packages, and a URL or a forge may stop giving the same bytes.
Result<HexSet> IrreplaceableInputs(const Store& store) {
  HexSet names;
  for (const MemoKind kind : {MemoKind::kRuntimeLayer, MemoKind::kBaseRuntime}) {
    for (std::string& blob : TRY(store.memos().BlobsOf(kind))) names.insert(std::move(blob));
  }
  for (const MemoKind kind : {MemoKind::kDebianPackage, MemoKind::kDownload}) {
    for (const std::string& value : TRY(store.memos().ValuesOf(kind))) {
      for (const std::string_view word : Words(value, " \n")) {
        if (Hash::FromHex(HashAlgorithm::kSha256, word)) names.emplace(word);
        if (const std::optional<Integrity> integrity = Integrity::Parse(word))
          names.insert(integrity->hashes().front().Hex());
      }
    }
  }
  return names;
}

Result<std::set<std::string>> ImagesInWorkspaces(const Store& store) {
  std::set<std::string> images;
  for (const std::string& name : TRY(WorkspaceNames(store))) {
    // One that cannot be read cannot be run in either.
    const Result<WorkspaceRecord> record = DescribeWorkspace(store, name);
    if (!record) continue;
    for (const WorkspaceRecord::ImageUse& use : record->images) images.insert(use.image);
  }
  return images;
}

class SpaceReckoner {
 public:
  SpaceReckoner(const Store& store, const std::vector<HomeFile>& files,
                const HomeSettings& settings, Timestamp busy_since)
      : store_(store),
        files_(files),
        settings_(settings),
        is_in_fleet_(store.ledger().IsShared()),
        recent_since_(std::min(busy_since, Now() - 60 * settings.keep_minutes)),
        // Or a home that is over its budget would fetch the same files for every build.
        warm_since_(std::min(busy_since, std::max(recent_since_, Now() - kSecondsPerHour))) {}

  Result<HomeSpace> Reckon() && {
    for (const HomeFile& file : files_) {
      if (file.part == HomePart::kOtherBlobs) blobs_[file.path.filename()].file = &file;
    }
    running_ = TRY(OpenBlobFolder(store_));
    mounts_ = MountTable();
    in_workspaces_ = TRY(ImagesInWorkspaces(store_));
    if (!settings_.evict_irreplaceable && !is_in_fleet_)
      irreplaceable_ = TRY(IrreplaceableInputs(store_));

    for (ImageState& state : TRY(ImageStates(store_.ledger()).List())) AddImage(std::move(state));
    for (ImageSpace& image : space_.images) SizeImage(image);
    for (std::size_t i = 0; i < space_.images.size(); ++i) PlanImage(i);
    for (const HomeFile& file : files_) AddFile(file);
    TRY(AddMemos());
    std::ranges::stable_sort(space_.evictions, {}, &Eviction::used_at);
    return std::move(space_);
  }

 private:
  struct BlobUse {
    /// Null if it is not in this home.
    const HomeFile* file = nullptr;
    std::size_t holders = 0;
    /// Of those, the ones that would still hold it once all that may go has gone.
    std::size_t keepers = 0;
    /// How many planned evictions have let go of it.
    std::size_t released = 0;
    Timestamp used_at = 0;
  };

  static std::string MountTable() {
    std::string table;
    if (const Result<UniqueFd> file = OpenFile("/proc/self/mounts")) {
      std::ignore = ReadToEnd(file->get(), [&](std::string_view piece) {
        table += piece;
        return Ok{};
      });
    }
    return table;
  }

  std::string_view UseOf(const ImageState& image) const {
    const std::string digest = image.digest.ToString();
    if (IsRunning(running_, image.digest)) return "running";
    if (Contains(mounts_, digest)) return "mounted";
    if (in_workspaces_.contains(digest)) return "in a workspace";
    // A fleet's images stay in its registry, and only this home's copies go.
    if (!is_in_fleet_ && !image.tags.empty()) return "tagged";
    if (!is_in_fleet_ && image.was_promoted) return "promoted";
    return image.used_at >= recent_since_ ? "recently used" : "";
  }

  std::string ObstacleTo(const Repeatability& repeating) const {
    if (!repeating.obstacle.empty()) return repeating.obstacle;
    if (repeating.builder_version != ProductVersion()) return "built by another version";
    const bool has_results = std::ranges::all_of(repeating.script_results, [&](const auto& hex) {
      const auto found = blobs_.find(hex);
      return found != blobs_.end() && found->second.file != nullptr;
    });
    return has_results ? "" : "its scripts' results are gone";
  }

  /// Whether its runtime can be laid out again from Debian packages that this home keeps. They are
  /// far smaller than the layer, and most are the same from one update to the next.
  bool HasRuntimePackages(const ImageState& state) const {
    const Result<Image> image = LoadImage(store_, state.digest);
    if (!image) return false;
    bool has_any = false;
    for (const auto& [release, text] : image->contents.packages) {
      if (release.package.ecosystem() != debian::kEcosystem) continue;
      const std::optional<Integrity> integrity = Integrity::Parse(text);
      if (!integrity || !Exists(store_.archives().PathOf(integrity->hashes().front())))
        return false;
      has_any = true;
    }
    return has_any;
  }

  bool MayReleaseRuntime(const ImageState& image, const std::string& layer) {
    if (settings_.evict_irreplaceable) return true;
    if (std::ranges::count(image.repeatability.script_results, layer) > 0) return false;
    const auto [known, is_new] = replaceable_runtimes_.try_emplace(layer);
    if (is_new) known->second = HasRuntimePackages(image);
    if (known->second) irreplaceable_.erase(layer);
    return known->second;
  }

  /// All that it holds but its manifest, its config, and a runtime that could not be made again.
  /// Nothing if its manifest cannot be read.
  std::optional<std::vector<std::string>> LayersToRelease(const ImageState& image) {
    const Result<std::string> text = store_.blobs().Read(image.digest);
    const Result<JsonDocument> manifest = JsonDocument::Parse(text ? *text : "");
    if (!manifest) return std::nullopt;
    std::vector<std::string> layers;
    for (const JsonView layer : (*manifest)["layers"].Items())
      layers.emplace_back(Cut(layer["digest"].Text(), ":").second);
    if (!layers.empty() && !MayReleaseRuntime(image, layers.front())) layers.erase(layers.begin());
    std::vector<std::string> held = image.blobs;
    std::erase_if(held, [&](const auto& hex) { return std::ranges::count(layers, hex) == 0; });
    return held;
  }

  void DecideOn(ImageSpace& image) {
    const ImageState& state = image.state;
    if (state.evicted_at != 0 && !settings_.evict_irreplaceable) return;
    image.kept_because = UseOf(state);
    if (!image.kept_because.empty() || is_in_fleet_) return;
    if (!settings_.evict_irreplaceable) image.kept_because = ObstacleTo(state.repeatability);
    image.is_irreplaceable = !image.kept_because.empty();
    if (image.is_irreplaceable) return;
    if (std::optional<std::vector<std::string>> layers = LayersToRelease(state)) {
      image.layers = *std::move(layers);
    } else {
      image.kept_because = "damaged";
    }
  }

  void AddImage(ImageState state) {
    ImageSpace& image = space_.images.emplace_back(ImageSpace{std::move(state)});
    DecideOn(image);
    const bool is_mere_copy = is_in_fleet_ && image.kept_because.empty();
    for (const std::string& hex : image.state.blobs) {
      BlobUse& blob = blobs_[hex];
      ++blob.holders;
      blob.used_at = std::max(blob.used_at, image.state.used_at);
      if (!is_mere_copy && std::ranges::count(image.layers, hex) == 0) ++blob.keepers;
    }
    if (settings_.evict_irreplaceable || is_in_fleet_) return;
    const std::vector<std::string>& results = image.state.repeatability.script_results;
    irreplaceable_.insert(results.begin(), results.end());
  }

  void SizeImage(ImageSpace& image) const {
    for (const std::string& hex : image.state.blobs) {
      const BlobUse& blob = blobs_.at(hex);
      if (blob.file == nullptr) continue;
      image.size_bytes += blob.file->size_bytes;
      if (blob.holders == 1) image.own_bytes += blob.file->size_bytes;
    }
  }

  /// A layer goes with the last of the images that hold it.
  void PlanImage(std::size_t index) {
    ImageSpace& image = space_.images[index];
    if (image.layers.empty()) return;
    const auto stays = [&](const std::string& hex) { return blobs_.at(hex).keepers > 0; };
    if (std::ranges::all_of(image.layers, stays)) {
      if (image.state.evicted_at == 0) image.kept_because = "its layers are in kept images";
      return;
    }
    Eviction eviction{.used_at = image.state.used_at, .image = index};
    for (const std::string& hex : image.layers) {
      BlobUse& blob = blobs_.at(hex);
      if (++blob.released < blob.holders || blob.file == nullptr || irreplaceable_.contains(hex))
        continue;
      eviction.size_bytes += blob.file->size_bytes;
      eviction.files.push_back(blob.file->path);
    }
    space_.evictions.push_back(std::move(eviction));
  }

  void AddFile(const HomeFile& file) {
    const std::string name = file.path.filename();
    HomePart part = file.part;
    Timestamp used_at = file.used_at;
    bool may_go = part < HomePart::kLedger && !irreplaceable_.contains(name);
    if (part == HomePart::kOtherBlobs && blobs_.at(name).holders > 0) {
      part = HomePart::kImages;
      used_at = std::max(used_at, blobs_.at(name).used_at);
      may_go = is_in_fleet_ && blobs_.at(name).keepers == 0;
    }
    space_.part_bytes.at(static_cast<std::size_t>(part)) += file.size_bytes;
    // Not all who write there hold the collector off.
    const Timestamp limit = part == HomePart::kTemporary ? Now() - kSecondsPerDay : warm_since_;
    if (may_go && used_at < limit)
      space_.evictions.push_back({used_at, part, file.size_bytes, {file.path}});
  }

  /// By the hour. A fleet's are the concern of its database, and not of one home's budget.
  Status AddMemos() {
    Database& ledger = *TRY(store_.ledger().Unshared());
    for (const std::string_view kind : Words(kCacheMemoKinds)) {
      // One that leads to a layer is of use for as long as the layer is there.
      for (const Row& row : TRY(ledger.Query(
               "SELECT max(saved_at), sum(length(key) + length(value)) FROM memos WHERE kind = ? "
               "AND blob IS NULL AND saved_at < ? GROUP BY saved_at / 3600",
               {kind, warm_since_}))) {
        space_.evictions.push_back({.used_at = row.Integer(0),
                                    .part = HomePart::kLedger,
                                    .size_bytes = static_cast<std::uint64_t>(row.Integer(1)),
                                    .memos = OldMemos{std::string(kind), row.Integer(0)}});
      }
    }
    return Ok{};
  }

  const Store& store_;
  const std::vector<HomeFile>& files_;
  const HomeSettings& settings_;
  const bool is_in_fleet_;
  const Timestamp recent_since_;
  const Timestamp warm_since_;
  UniqueFd running_;
  std::string mounts_;
  std::set<std::string> in_workspaces_;
  /// The names of blobs and archives.
  HexSet irreplaceable_;
  std::map<std::string, bool> replaceable_runtimes_;
  std::map<std::string, BlobUse> blobs_;
  HomeSpace space_;
};

}  // namespace

Result<HomeSpace> HomeSpace::Of(const Store& store, const std::vector<HomeFile>& files,
                                const HomeSettings& settings, Timestamp busy_since) {
  return SpaceReckoner(store, files, settings, busy_since).Reckon();
}

}  // namespace tidegate
