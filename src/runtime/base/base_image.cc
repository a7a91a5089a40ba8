#include "runtime/base/base_image.h"

#include <algorithm>

#include "core/parallel.h"
#include "core/text.h"
#include "imagebuild/base/base_manifest.h"
#include "imagebuild/base/root_filesystem.h"
#include "imagebuild/erofs_writer.h"
#include "pipeline/image_registry.h"
#include "pipeline/layers.h"
#include "verifier/base/layer_archive.h"

namespace tidegate {
namespace {

/// Raise it when the same image comes to give another layer, or other facts.
constexpr int kBaseRevision = 1;
constexpr std::size_t kLayersAtOnce = 4;
constexpr int kMostNestedIndexes = 4;

Status CheckIsListed(const ImagePolicy& policy, const std::string& repository) {
  const auto covers = [&](std::string_view pattern) {
    return pattern.ends_with("/*") ? repository.starts_with(pattern.substr(0, pattern.size() - 1))
                                   : repository == pattern;
  };
  if (policy.bases.empty() || std::ranges::any_of(policy.bases, covers)) return Ok{};
  return Error(Code::kBadInput, "the policy does not list {} under [images] bases", repository)
      .Hint(fmt::format("choose one that it lists: {:.600}", Join(policy.bases, ", ")));
}

/// One approved repository, and what the home remembers of it.
class BaseSource {
 public:
  static Result<BaseSource> Open(Context& context, const std::string& name) {
    oci::Reference reference =
        TRY(oci::Reference::Parse(name, context.policy.images.default_prefix));
    oci::Client client = TRY(OpenRepository(context, reference));
    TRY(CheckIsListed(context.policy.images, reference.Name()));
    return BaseSource(context, std::move(reference), std::move(client));
  }

  Result<Digest> Choose(const std::optional<Digest>& locked, bool renews) const {
    if (reference_.digest) return *reference_.digest;
    if (locked) return *locked;
    const Memos& memos = context_.store.memos();
    const std::string key = "tag " + reference_.ToString();
    const std::optional<Memo> memo = TRY(memos.Find(MemoKind::kBaseRuntime, key));
    if (memo && !renews &&
        (context_.http.offline() || memo->IsYoungerThan(context_.policy.metadata_max_age_hours)))
      return Digest::Parse(memo->value);
    Digest digest = TRY(client_.GetManifest(reference_.tag)).digest();
    TRY(memos.Save(MemoKind::kBaseRuntime, key, {.value = digest.ToString(), .saved_at = Now()}));
    return digest;
  }

  /// They outlive the layer, so that `vet` and `lock` need not fetch it again after a collection.
  Result<BaseFacts> Facts(const Digest& digest) const {
    const auto memo = TRY(context_.store.memos().Find(MemoKind::kBaseRuntime, KeyOf(digest)));
    if (memo) return BaseFacts::Deserialize(memo->value);
    const UniqueFd hold = TRY(context_.store.HoldOffCollector());
    return BaseFacts::Deserialize(TRY(Layer(digest)).notes);
  }

  Result<CachedLayer> Layer(const Digest& digest) const {
    const std::string key = KeyOf(digest);
    if (auto cached = TRY(RecallLayer(context_.store, MemoKind::kBaseRuntime, key)))
      return *std::move(cached);
    const BaseManifest manifest = TRY(FetchManifest(digest));
    context_.progress.Note("Fetching the base image " + reference_.ToString());
    FileTree root = TRY(Flatten(manifest.layers));
    const std::string facts = TRY(BaseFacts::Of(root, manifest.environment)).Serialize();
    TRY(PrepareBase(root));
    // A base is no set of packages: the policy approves its repository, and its packages are judged
    // once this layer has told what they are.
    const Blob layer =
        TRY(context_.store.blobs()
                .Write([&](const Sink& sink) { return WriteErofs(root, kRootUid, sink); })
                .While("writing the image"));
    TRY(context_.store.memos().Save(MemoKind::kBaseRuntime, key, {facts, layer.digest, Now()}));
    return CachedLayer{layer, facts};
  }

 private:
  BaseSource(Context& context, oci::Reference reference, oci::Client client)
      : context_(context), reference_(std::move(reference)), client_(std::move(client)) {}

  /// With the repository, or a lock file could name any image that this home has ever fetched.
  std::string KeyOf(const Digest& digest) const {
    return fmt::format("{} {}@{}", kBaseRevision, reference_.Name(), digest.ToString());
  }

  /// Each document is checked against the digest that led to it.
  Result<BaseManifest> FetchManifest(const Digest& digest) const {
    Result<oci::Manifest> top = client_.GetManifest(digest);
    if (top.FailedWith(Code::kNotFound)) {
      return Error(Code::kUnavailable, "{} has no image {}", reference_.Name(), digest.ToString())
          .Hint(reference_.digest
                    ? "correct the digest in tidegate.toml, or leave it out"
                    : "`tidegate build --update-runtime` pins what its tag names now");
    }
    JsonDocument manifest = TRY(JsonDocument::Parse(TRY(std::move(top)).text));
    for (int depth = 0; manifest["manifests"] && depth < kMostNestedIndexes; ++depth) {
      const Digest chosen = TRY(BaseManifest::ChooseFromIndex(manifest.root()));
      manifest = TRY(JsonDocument::Parse(TRY(client_.GetManifest(chosen)).text));
    }
    const Blob blob = TRY(BaseManifest::ConfigOf(manifest.root()));
    const JsonDocument config =
        TRY(JsonDocument::Parse(TRY(client_.ReadBlob(blob.digest, blob.size_bytes))));
    return BaseManifest::Read(manifest.root(), config.root());
  }

  Result<VerifiedFile> Download(const Blob& layer) const {
    const auto download = [&](const VerifiedFile::OpenSink& open_sink) {
      return client_.GetBlob(layer.digest, layer.size_bytes, open_sink);
    };
    return VerifiedFile::Obtain(context_.store.archives(), context_.store.staging(),
                                {{"its manifest", Integrity(layer.digest.hash())}}, download,
                                context_.progress);
  }

  Result<FileTree> Flatten(const std::vector<BaseManifest::Layer>& layers) const {
    std::vector<std::optional<Result<VerifiedFile>>> blobs(layers.size());
    StepCounter counter(context_.progress, "Fetching its layers", layers.size());
    ParallelFor(layers.size(), kLayersAtOnce, [&](std::size_t i) {
      blobs[i] = Download(layers[i].blob);
      counter.Tick();
    });

    Spool spool(context_.store.staging());
    Flattener flattener;
    std::uint64_t room_bytes = limits::kBaseBytes;
    for (std::size_t i = 0; i < layers.size(); ++i) {
      const std::string label = fmt::format("layer {}", i + 1);
      const VerifiedFile blob = TRY((*std::move(blobs[i])).While(label));
      const LayerArchive archive =
          TRY(LayerArchive::Inspect(blob, layers[i].diff_id, room_bytes, spool).While(label));
      room_bytes -= archive.size_bytes();
      TRY(flattener.Apply(archive).While(label));
    }
    return std::move(flattener).Finish();
  }

  Context& context_;
  oci::Reference reference_;
  oci::Client client_;
};

template <typename T>
Result<T> AboutBase(const std::string& name, Result<T> result) {
  return std::move(result)
      .While(fmt::format("the base {:.300}", name))
      .Hint("tell the image's publisher, or choose another base in tidegate.toml");
}

}  // namespace

Result<BaseImage> PinBase(Context& context, const std::string& name,
                          const std::optional<Digest>& locked, bool renews) {
  const BaseSource source = TRY(AboutBase(name, BaseSource::Open(context, name)));
  const Digest digest = TRY(AboutBase(name, source.Choose(locked, renews)));
  BaseFacts facts = TRY(AboutBase(name, source.Facts(digest)));
  return BaseImage{name, digest, std::move(facts)};
}

Result<Blob> BuildBaseLayer(Context& context, const BaseImage& base) {
  const BaseSource source = TRY(BaseSource::Open(context, base.name));
  return TRY(AboutBase(base.name, source.Layer(base.digest))).blob;
}

}  // namespace tidegate
