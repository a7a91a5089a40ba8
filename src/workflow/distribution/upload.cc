#include "workflow/distribution/upload.h"

#include <algorithm>
#include <atomic>

#include "core/parallel.h"
#include "core/spool.h"
#include "core/text.h"
#include "imagebuild/oci/documents.h"
#include "imagebuild/oci/tar_layer.h"
#include "trustgraph/sbom/sbom.h"
#include "workflow/distribution/attachments.h"
#include "workflow/distribution/registries.h"
#include "workflow/signing/keyring.h"
#include "workflow/trust/trust.h"

namespace tidegate {
namespace {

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
