#pragma once

// What is attached to an image in a registry, as OCI referrers with one file each.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "registry-mirror/oci/client.h"
#include "workflow/signing/signed_evidence.h"

namespace tidegate {

inline constexpr std::string_view kEvidenceType = "application/vnd.tidegate.evidence.v1+json";
inline constexpr std::string_view kSbomType = "application/vnd.cyclonedx+json";

inline constexpr std::uint64_t kAttestationBytes = 16 * limits::kMiB;
inline constexpr std::uint64_t kEvidenceBytes = 256 * limits::kMiB;
inline constexpr std::size_t kMostAttestationsTried = 16;

/// The annotations of an attestation's manifest. They only say which are worth fetching.
inline constexpr std::string_view kSignerAnnotation = "tidegate.key";
inline constexpr std::string_view kStatementAnnotation = "tidegate.statement";
inline constexpr std::string_view kCreatedAnnotation = "org.opencontainers.image.created";

struct VerifiedEvidence {
  SignedEvidence contents;
  attestation::BuildClaims claims;
};

/// The newest attestation of `image` that one of `keys` signed, with the evidence that it names.
/// Code::kIntegrity if there is none.
Result<VerifiedEvidence> FetchEvidence(const oci::Client& client, const Digest& image,
                                       const std::vector<attestation::PublicKey>& keys);

}  // namespace tidegate
