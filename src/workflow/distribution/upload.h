#pragma once

#include "registry-mirror/oci/client.h"
#include "workflow/distribution/distribution.h"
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

}  // namespace tidegate
