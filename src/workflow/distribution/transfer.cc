#include "workflow/distribution/transfer.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <numeric>
#include <optional>

#include "core/parallel.h"
#include "core/spool.h"
#include "core/text.h"
#include "imagebuild/oci/documents.h"
#include "imagebuild/oci/erofs_reader.h"
#include "imagebuild/oci/tar_layer.h"
#include "pipeline/image_registry.h"
#include "trustgraph/sbom/sbom.h"
#include "workflow/graph.h"
#include "workflow/signing/signed_evidence.h"

namespace tidegate {
namespace {

constexpr std::string_view kEvidenceType = "application/vnd.tidegate.evidence.v1+json";
constexpr std::string_view kSbomType = "application/vnd.cyclonedx+json";

constexpr std::uint64_t kAttestationBytes = 16 * limits::kMiB;
constexpr std::uint64_t kEvidenceBytes = 256 * limits::kMiB;
constexpr std::size_t kMostAttestationsTried = 16;

/// The annotations of an attestation's manifest. They only say which are worth fetching.
constexpr std::string_view kSignerAnnotation = "tidegate.key";
constexpr std::string_view kStatementAnnotation = "tidegate.statement";
constexpr std::string_view kCreatedAnnotation = "org.opencontainers.image.created";

/// Those that claim a trusted key come first, and among them the newest.
std::vector<JsonView> AttestationsAmong(const JsonDocument& referrers,
                                        const std::vector<attestation::PublicKey>& keys) {
  std::vector<JsonView> listed = referrers["manifests"].Items();
  std::erase_if(listed, [](JsonView each) { return !each["annotations"][kSignerAnnotation]; });
  // Of two from the same second, the one that was added later.
  std::ranges::reverse(listed);
  std::ranges::stable_sort(listed, std::greater(), [&](JsonView each) {
    const std::string signer = each["annotations"][kSignerAnnotation].Text();
    const bool is_trusted =
        std::ranges::any_of(keys, [&](const auto& key) { return key.id().ToString() == signer; });
    return std::pair(is_trusted, each["annotations"][kCreatedAnnotation].Text());
  });
  listed.resize(std::min(listed.size(), kMostAttestationsTried));
  return listed;
}

Result<attestation::Envelope> FetchEnvelope(const oci::Client& client, JsonView descriptor) {
  const Blob listed = TRY(ReadDescriptor(descriptor, oci::kManifestBytes));
  const JsonDocument manifest =
      TRY(JsonDocument::Parse(TRY(client.GetManifest(listed.digest)).text));
  const std::vector<JsonView> files = manifest["layers"].Items();
  const Blob file =
      TRY(ReadDescriptor(files.empty() ? JsonView() : files.front(), kAttestationBytes));
  const std::string text = TRY(client.ReadBlob(file.digest, file.size_bytes));
  const JsonDocument bundle = TRY(JsonDocument::Parse(text).As(Code::kIntegrity));
  return attestation::Envelope::FromJson(bundle["dsseEnvelope"]);
}

Result<VerifiedEvidence> FetchOne(const oci::Client& client, JsonView descriptor,
                                  const Digest& image,
                                  const std::vector<attestation::PublicKey>& keys) {
  attestation::Envelope envelope = TRY(FetchEnvelope(client, descriptor).While("the attestation"));
  const attestation::BuildClaims claims = TRY(VerifyStatement(envelope, image, keys));
  std::string evidence =
      TRY(client.ReadBlob(claims.evidence, kEvidenceBytes).While("the evidence"));
  const Result<JsonDocument> json = JsonDocument::Parse(evidence);
  if (!json || (*json)["version"].Integer() != 1 || !evidence.ends_with('}')) {
    return Error(Code::kBadInput, "the evidence has a format that this tidegate does not know")
        .Hint("upgrade tidegate");
  }
  return VerifiedEvidence{{std::move(evidence), std::move(envelope)}, claims};
}

/// Gives how many bytes were fetched.
Result<std::uint64_t> ObtainLayer(const BlobStore& blobs, const oci::Client& client,
                                  const Blob& layer) {
  const bool is_here = static_cast<bool>(blobs.Open(layer.digest));
  if (!is_here) TRY(DownloadBlob(blobs, client, layer));
  // A signer's word is not enough to put a device or a setuid file before the host's kernel.
  const Content content = TRY(Content::OfWholeFile(TRY(OpenFile(blobs.PathOf(layer.digest)))));
  TRY(WalkErofs(content, [](const LayerEntry& /*entry*/) { return Ok{}; }).As(Code::kIntegrity));
  return is_here ? 0 : layer.size_bytes;
}

/// The ledger remembers what a layer's tar form hashes to, whichever image had the layer, so that
/// one that is at its destination is not made again.
class TarForms {
 public:
  explicit TarForms(const Store& store) : memos_(store.memos()) {}

  Result<std::optional<Blob>> Recall(const Blob& layer) const {
    const std::optional<Memo> memo = TRY(memos_.Find(MemoKind::kTarLayer, KeyOf(layer)));
    if (!memo) return std::nullopt;
    const auto [digest, size] = Cut(memo->value, " ");
    const Digest known = TRY(Digest::Parse(digest));
    return Blob{known, ParseUnsigned(size).value_or(0)};
  }

  Status Remember(const Blob& layer, const Blob& tar) const {
    return memos_.Save(MemoKind::kTarLayer, KeyOf(layer),
                       {fmt::format("{} {}", tar.digest.ToString(), tar.size_bytes), {}, Now()});
  }

 private:
  static std::string KeyOf(const Blob& layer) { return "1 " + layer.digest.ToString(); }

  Memos memos_;
};

/// What `work` gives for each of `count` layers, or the failure of the lowest.
template <typename T>
Result<std::vector<T>> ForEachLayer(Progress& progress, const std::string& step, std::size_t count,
                                    std::size_t threads,
                                    const std::function<Result<T>(std::size_t)>& work) {
  StepCounter counter(progress, step, count);
  std::vector<std::optional<Result<T>>> results(count);
  ParallelFor(count, threads, [&](std::size_t i) {
    results[i] = work(i);
    counter.Tick();
  });
  std::vector<T> values;
  values.reserve(count);
  for (auto& each : results) values.push_back(TRY(*std::move(each)));
  return values;
}

class Uploader {
 public:
  Uploader(Context& context, const oci::Client& client)
      : context_(context), client_(client), tar_forms_(context.store) {}

  Result<oci::Manifest> Run(OpenImage opened, Shipment& shipment) {
    const Image& image = opened.image;
    const SignedEvidence build = TRY(SignedEvidence::Of(opened.record));
    const auto claims = TRY(attestation::BuildClaims::Parse(build.envelope.statement));
    const attestation::SigningKey key = TRY(OwnKey(context_));
    const std::string sbom =
        trust::CycloneDxOf(TRY(GraphOfImage(context_, image.digest.ToString()))).Compact();

    const BlobStore blobs = context_.store.blobs();
    const TarForm tar = TRY(TarForm::Of(blobs, image, TRY(SendLayers(opened))));
    const oci::Manifest erofs{std::string(oci::kManifestType), TRY(blobs.Read(image.digest))};
    oci::Manifest index = IndexOfBothForms(tar.manifest, erofs);
    for (const std::string& file :
         {tar.config, TRY(blobs.Read(image.config)), std::string(kEmptyConfig)}) {
      TRY(Send(Digest::Of(file), Content(file)));
    }
    for (const oci::Manifest& manifest : {tar.manifest, erofs, index})
      TRY(client_.PutManifest(manifest));

    TRY(Attach(erofs, kEvidenceType, build.evidence));
    TRY(Attach(erofs, kSbomType, sbom));
    TRY(AttachStatement(erofs, build.envelope, claims.signer, claims.finished_at));
    const Digest& pusher = key.public_key().id();
    const auto derivation = TRY(attestation::Envelope::Sign(
        attestation::PushStatement(
            {image.digest, index.digest(), tar.manifest.digest(), Digest::Of(sbom), pusher}),
        key));
    // A tag names the index, and a client that has chosen from it names the tar form.
    for (const oci::Manifest& subject : {index, tar.manifest}) {
      TRY(Attach(subject, kSbomType, sbom));
      TRY(AttachStatement(subject, derivation, pusher, Now()));
    }
    shipment.tar_form = tar.manifest.digest();
    shipment.index = index.digest();
    shipment.transferred_bytes = sent_bytes_;
    return index;
  }

 private:
  Status Send(const Digest& digest, const Content& content) {
    if (TRY(client_.PutBlob(digest, content))) sent_bytes_ += content.size();
    return Ok{};
  }

  /// Which forms of a layer the registry has.
  struct Held {
    bool erofs = false;
    std::optional<Blob> tar;
  };

  Result<Held> AskAbout(const Blob& layer) const {
    std::optional<Blob> tar = TRY(tar_forms_.Recall(layer));
    if (tar && !TRY(client_.HasBlob(tar->digest))) tar.reset();
    return Held{TRY(client_.HasBlob(layer.digest)), tar};
  }

  Result<Blob> SendTarForm(const Blob& layer, const Content& content) {
    Hasher hasher;
    const Content tar = TRY(Spool(context_.store.staging()).Add([&](const Sink& sink) {
      return WriteTarLayer(content, [&](std::string_view piece) {
        hasher.Update(piece);
        return sink(piece);
      });
    }));
    Blob blob{Digest(hasher.Finish()), tar.size()};
    TRY(Send(blob.digest, tar));
    TRY(tar_forms_.Remember(layer, blob));
    return blob;
  }

  /// Gives their tar forms.
  Result<std::vector<Blob>> SendLayers(OpenImage& opened) {
    // Most are there already, and asking is only waiting. Making a tar form takes memory.
    constexpr std::size_t kAskedAtOnce = 16;
    constexpr std::size_t kSentAtOnce = 3;
    const std::vector<Blob>& layers = opened.image.contents.layers;
    const std::vector<Held> held =
        TRY(ForEachLayer<Held>(context_.progress, "Looking for layers", layers.size(), kAskedAtOnce,
                               [&](std::size_t i) { return AskAbout(layers[i]); }));
    const auto send = [&](std::size_t i) -> Result<Blob> {
      const Content content = TRY(Content::OfWholeFile(std::move(opened.layers[i])));
      const std::optional<Blob>& known = held[i].tar;
      Blob tar = known ? *known : TRY(SendTarForm(layers[i], content));
      if (!held[i].erofs) TRY(Send(layers[i].digest, content));
      return tar;
    };
    return ForEachLayer<Blob>(context_.progress, "Sending layers", layers.size(), kSentAtOnce,
                              send);
  }

  Status Attach(const oci::Manifest& subject, std::string_view media_type, const std::string& file,
                const Json& annotations = Json::Object()) {
    const Blob blob = BlobOf(file);
    TRY(Send(blob.digest, Content(file)));
    return client_.PutReferrer(ArtifactOf(media_type, blob, subject, annotations));
  }

  /// No two ECDSA signatures are alike, so without this check each push would attach another.
  Status AttachStatement(const oci::Manifest& subject, const attestation::Envelope& envelope,
                         const Digest& signer, Timestamp created_at) {
    const std::string statement = Digest::Of(envelope.statement).ToString();
    const JsonDocument referrers = TRY(client_.GetReferrers(subject.digest()));
    if (std::ranges::any_of(referrers["manifests"].Items(), [&](JsonView each) {
          return each["annotations"][kStatementAnnotation].String() == statement;
        })) {
      return Ok{};
    }
    return Attach(subject, attestation::kBundleType, envelope.ToBundle(signer).Compact(),
                  Json::Object({{"dev.sigstore.bundle.content", "dsse-envelope"},
                                {"dev.sigstore.bundle.predicateType", attestation::kProvenanceType},
                                {kCreatedAnnotation, FormatTimestamp(created_at)},
                                {kSignerAnnotation, signer.ToString()},
                                {kStatementAnnotation, statement}}));
  }

  Context& context_;
  const oci::Client& client_;
  TarForms tar_forms_;
  std::atomic<std::uint64_t> sent_bytes_ = 0;
};

}  // namespace

Result<VerifiedEvidence> FetchEvidence(const oci::Client& client, const Digest& image,
                                       const std::vector<attestation::PublicKey>& keys) {
  const JsonDocument referrers = TRY(client.GetReferrers(image));
  std::optional<Error> first_failure;
  for (const JsonView descriptor : AttestationsAmong(referrers, keys)) {
    Result<VerifiedEvidence> fetched = FetchOne(client, descriptor, image, keys);
    // An outage says nothing about this one, and must not bring an older one into use.
    if (fetched || fetched.FailedWith(Code::kUnavailable)) return fetched;
    if (!first_failure) first_failure = std::move(fetched).error();
  }
  if (first_failure) return *std::move(first_failure);
  return Error(Code::kIntegrity, "the registry has no attestation of {}", image.ToString())
      .Hint("send it with `tidegate image push`, or copy it together with its referrers");
}

Result<oci::Manifest> FetchErofsForm(const oci::Client& client, const oci::Reference& reference) {
  oci::Manifest named = TRY(client.GetManifest(reference.Selector()));
  if (named.media_type != oci::kIndexType && named.media_type != oci::kDockerIndexType)
    return named;
  return client.GetManifest(TRY(ErofsFormIn(named)));
}

/// The store cannot take back what it was given, so a second attempt skips that much.
Status DownloadBlob(const BlobStore& blobs, const oci::Client& client, const Blob& wanted) {
  const Blob stored = TRY(blobs.Write([&](const Sink& sink) {
    std::uint64_t written_bytes = 0;
    return client.GetBlob(wanted.digest, wanted.size_bytes, [&]() -> Result<Sink> {
      return Sink([&, to_skip = written_bytes](std::string_view piece) mutable {
        const std::size_t skipped = std::min(to_skip, piece.size());
        to_skip -= skipped;
        written_bytes += piece.size() - skipped;
        return sink(piece.substr(skipped));
      });
    });
  }));
  if (stored == wanted) return Ok{};
  return Error(Code::kIntegrity, "{} did not arrive as the manifest describes it",
               wanted.digest.ToString())
      .Hint("pull again; if it fails again, the registry's copy is damaged");
}

Result<std::uint64_t> ObtainLayers(Context& context, const oci::Client& client,
                                   const std::vector<Blob>& layers) {
  const std::vector<std::uint64_t> fetched = TRY(ForEachLayer<std::uint64_t>(
      context.progress, "Fetching layers", layers.size(), kFetchThreads,
      [&](std::size_t i) { return ObtainLayer(context.store.blobs(), client, layers[i]); }));
  return std::reduce(fetched.begin(), fetched.end());
}

Result<std::vector<Blob>> ExportLayers(Context& context, const BlobStore& layout, OpenImage& opened,
                                       Shipment& shipment) {
  const std::vector<Blob>& layers = opened.image.contents.layers;
  const TarForms tar_forms(context.store);
  std::atomic<std::uint64_t> written_bytes = 0;
  const auto write = [&](std::size_t i) -> Result<Blob> {
    // Opening checks the bytes, so that exporting again mends a damaged layout.
    const std::optional<Blob> known = TRY(tar_forms.Recall(layers[i]));
    if (known && layout.Open(known->digest)) return *known;
    const Content content = TRY(Content::OfWholeFile(std::move(opened.layers[i])));
    Blob tar = TRY(layout.Write([&](const Sink& sink) { return WriteTarLayer(content, sink); }));
    written_bytes += tar.size_bytes;
    TRY(tar_forms.Remember(layers[i], tar));
    return tar;
  };
  std::vector<Blob> tars = TRY(
      ForEachLayer<Blob>(context.progress, "Writing layers", layers.size(), CoreCount(), write));
  shipment.transferred_bytes = written_bytes;
  return tars;
}

Result<RemoteTag> RemoteTag::Open(Context& context, const std::string& text) {
  const auto reference = TRY(oci::Reference::Parse(text, context.policy.images.default_prefix));
  if (reference.digest) {
    return Error(Code::kBadInput, "an image is sent to a tag, not to a digest")
        .Hint("leave out @" + reference.digest->ToString());
  }
  oci::Client client = TRY(OpenRepository(context, reference));
  return RemoteTag{reference, std::move(client)};
}

Result<oci::Manifest> Upload(Context& context, const oci::Client& client, OpenImage opened,
                             Shipment& shipment) {
  return Uploader(context, client).Run(std::move(opened), shipment);
}

}  // namespace tidegate
