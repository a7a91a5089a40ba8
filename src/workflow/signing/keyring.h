#pragma once

#include <vector>

#include "trustgraph/attestation/signing.h"
#include "workflow/context.h"

namespace tidegate {

Path OwnKeyFile(const Context& context);
/// The policy's signing key, or else the home's, which is made on first use.
Result<attestation::SigningKey> OwnKey(const Context& context);

Result<attestation::PublicKey> LoadPublicKey(const Path& file);

/// The keys whose images may be used today: the policy's trusted_keys and, unless it has
/// require_signature, the one that this home signs with. Files are read afresh each time.
Result<std::vector<attestation::PublicKey>> TrustedKeys(const Context& context);

}  // namespace tidegate
