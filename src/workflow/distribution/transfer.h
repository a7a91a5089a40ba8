#pragma once

// An image to and from a registry, where its evidence, SBOM and attestations are attached to it as
// OCI referrers with one file each, and its layers to an OCI layout. Only what is missing moves.

#include <cstdint>
#include <vector>

#include "registry-mirror/oci/client.h"
#include "workflow/distribution/distribution.h"
#include "workflow/signing/signed_evidence.h"
#include "workflow/stored_image.h"

namespace tidegate {

/// Where an image is to go.
struct RemoteTag {
  /// Refuses a reference with a digest, and a registry that policy does not approve.
  static Result<RemoteTag> Open(Context& context, const std::string& text);

  oci::Reference reference;
  oci::Client client;
};

/// Sends a checked image and all that is attached to it, and notes that in `shipment`. Moves no
/// tag, but gives the index for one to name. The collector must be held off.
Result<oci::Manifest> Upload(Context& context, const oci::Client& client, OpenImage opened,
                             Shipment& shipment);

/// Adds the tar forms that `layout` lacks of a checked image's layers, and notes their bytes in
/// `shipment`. Gives all the tar forms.
Result<std::vector<Blob>> ExportLayers(Context& context, const BlobStore& layout, OpenImage& opened,
                                       Shipment& shipment);

struct VerifiedEvidence {
  SignedEvidence contents;
  attestation::BuildClaims claims;
};

/// The newest attestation of `image` that one of `keys` signed, with the evidence that it names.
/// Code::kIntegrity if there is none.
Result<VerifiedEvidence> FetchEvidence(const oci::Client& client, const Digest& image,
                                       const std::vector<attestation::PublicKey>& keys);

/// The manifest that `reference` names or, if that is an index, its EROFS form.
Result<oci::Manifest> FetchErofsForm(const oci::Client& client, const oci::Reference& reference);
Status DownloadBlob(const BlobStore& blobs, const oci::Client& client, const Blob& wanted);
/// Downloads those that the home lacks, checks that each is safe to mount, and gives how many bytes
/// were fetched.
Result<std::uint64_t> ObtainLayers(Context& context, const oci::Client& client,
                                   const std::vector<Blob>& layers);

}  // namespace tidegate
