#include "workflow/distribution/transfer.h"

#include <algorithm>
#include <atomic>
#include <functional>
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

constexpr std::size_t kLayersAtOnce = 3;

class Uploader {
 public:
  Uploader(Context& context, const oci::Client& client) : context_(context), client_(client) {}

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

  /// The ledger remembers what a layer's tar form hashes to, so one that is there is not made.
  Result<Blob> SendTarForm(const Blob& layer, const Content& content) {
    const Memos memos = context_.store.memos();
    const std::string key = "1 " + layer.digest.ToString();
    if (const std::optional<Memo> memo = TRY(memos.Find(MemoKind::kTarLayer, key))) {
      const auto [digest, size] = Cut(memo->value, " ");
      const Digest known = TRY(Digest::Parse(digest));
      if (TRY(client_.HasBlob(known))) return Blob{known, ParseUnsigned(size).value_or(0)};
    }
    Hasher hasher;
    const Content tar = TRY(Spool(context_.store.staging()).Add([&](const Sink& sink) {
      return WriteTarLayer(content, [&](std::string_view piece) {
        hasher.Update(piece);
        return sink(piece);
      });
    }));
    Blob blob{Digest(hasher.Finish()), tar.size()};
    TRY(Send(blob.digest, tar));
    TRY(memos.Save(MemoKind::kTarLayer, key,
                   {fmt::format("{} {}", blob.digest.ToString(), blob.size_bytes), {}, Now()}));
    return blob;
  }

  Result<Blob> SendBothForms(const Blob& layer, UniqueFd file) {
    const Content content = TRY(Content::OfWholeFile(std::move(file)));
    Blob tar = TRY(SendTarForm(layer, content));
    TRY(Send(layer.digest, content));
    return tar;
  }

  /// Gives their tar forms.
  Result<std::vector<Blob>> SendLayers(OpenImage& opened) {
    const std::vector<Blob>& layers = opened.image.contents.layers;
    StepCounter counter(context_.progress, "Sending layers", layers.size());
    std::vector<std::optional<Result<Blob>>> sent(layers.size());
    ParallelFor(layers.size(), kLayersAtOnce, [&](std::size_t i) {
      sent[i] = SendBothForms(layers[i], std::move(opened.layers[i]));
      counter.Tick();
    });
    std::vector<Blob> tar_layers;
    tar_layers.reserve(sent.size());
    for (auto& each : sent) tar_layers.push_back(TRY(*std::move(each)));
    return tar_layers;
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
  StepCounter counter(context.progress, "Fetching layers", layers.size());
  std::vector<std::optional<Result<std::uint64_t>>> fetched(layers.size());
  ParallelFor(layers.size(), kFetchThreads, [&](std::size_t i) {
    fetched[i] = ObtainLayer(context.store.blobs(), client, layers[i]);
    counter.Tick();
  });
  std::uint64_t total_bytes = 0;
  for (auto& each : fetched) total_bytes += TRY(*std::move(each));
  return total_bytes;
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
