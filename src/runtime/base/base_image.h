#pragma once

#include <optional>
#include <string>

#include "pipeline/context.h"
#include "resolver/runtime_lock.h"
#include "runtime/base/base_facts.h"

namespace tidegate {

/// A container image that stands in for the Debian runtime.
struct BaseImage {
  SystemPins Pins() const { return {.base = name, .digest = digest}; }

  /// As tidegate.toml spells it. This alone decides the registry and the repository.
  std::string name;
  /// Of the manifest or index that its tag named.
  Digest digest;
  BaseFacts facts;
};

/// Takes the digest in `name`; else `locked`; else what the tag names now, or lately did unless
/// `renews`. The policy is asked every time, but an image is fetched and flattened only once.
Result<BaseImage> PinBase(Context& context, const std::string& name,
                          const std::optional<Digest>& locked, bool renews);

/// The image as one EROFS layer that root owns. Hold off the collector until an image names it.
Result<Blob> BuildBaseLayer(Context& context, const BaseImage& base);

}  // namespace tidegate
