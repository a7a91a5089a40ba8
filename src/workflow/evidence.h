#pragma once

#include <future>
#include <string>

#include "imagebuild/oci_image.h"
#include "trustgraph/attestation/signing.h"
#include "workflow/build.h"
#include "workflow/project.h"

namespace tidegate {

/// Puts together what is kept beside a new image, and signs it. It reads its key while the build
/// does its work.
class Sealer {
 public:
  Sealer(const OpenedProject& project, const BuildRequest& request);

  /// Needs only the first of the image's layers.
  Result<std::string> Evidence(const AdmittedSet& admitted, const ImageContents& contents,
                               trust::Draft graph) const;
  /// Adds the image to the ledger. Call it once, after tidegate.lock is written.
  Status Record(const Image& image, std::string evidence);

 private:
  bool MustSpareRecordOf(const Digest& image) const;

  const OpenedProject& project_;
  const BuildRequest& request_;
  ProjectWork& work_;
  const Context& context_;
  Timestamp started_at_ = Now();
  std::future<Result<attestation::SigningKey>> key_;
};

}  // namespace tidegate
