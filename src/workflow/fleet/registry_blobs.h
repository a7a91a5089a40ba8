#pragma once

// A fleet's blobs in one repository of an OCI registry. A registry's collector drops blobs that no
// manifest names, so each has a manifest of its own, tagged "blob-HEX". Releasing a blob moves that
// tag to an empty manifest, which works where deleting is forbidden.

#include <memory>
#include <string>

#include "registry-mirror/oci/client.h"
#include "store/shared_blobs.h"
#include "workflow/context.h"

namespace tidegate::fleet {

/// `repository` is "HOST/NAME", with no tag, on a registry that policy approves.
Result<oci::Client> OpenBlobRepository(Context& context, const std::string& repository);

/// If that fails, so does each use of this; commands that need no blob still work.
std::unique_ptr<BlobRemote> BlobsInRegistry(Context& context, const std::string& repository);

}  // namespace tidegate::fleet
