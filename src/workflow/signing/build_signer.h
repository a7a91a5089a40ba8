#pragma once

#include <future>
#include <string>

#include "imagebuild/oci_image.h"
#include "trustgraph/attestation/signing.h"
#include "workflow/build.h"

namespace tidegate {

/// Signs the provenance of one build. It reads its key while the build does its work.
class BuildSigner {
 public:
  explicit BuildSigner(const Context& context);

  /// Gives the evidence as the ledger keeps it. `evidence` is an object that does not name the
  /// lockfile. Call it once, after tidegate.lock is written.
  Result<std::string> Seal(const Image& image, const OpenedProject& project,
                           const BuildRequest& request, std::string evidence, const Path& lockfile);

 private:
  const Context& context_;
  Timestamp started_at_ = Now();
  std::future<Result<attestation::SigningKey>> key_;
};

}  // namespace tidegate
