#pragma once

// The tar form of a layer. It is written here, and left uncompressed, so that its bytes depend on
// the layer alone and not on the version of an archiver or a compressor. Pushed images depend on
// this layout for the digests of their tar form.

#include "core/content.h"

namespace tidegate {

/// Passes the files of an EROFS layer to `sink` as a pax archive. The layer is untrusted.
Status WriteTarLayer(const Content& erofs_layer, const Sink& sink);

}  // namespace tidegate
