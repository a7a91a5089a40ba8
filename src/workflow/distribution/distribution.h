#pragma once

// Moving images out of and into a home. Whatever leaves is first checked as for a run. Each of
// these logs its verdict.

#include <optional>
#include <string>
#include <vector>

#include "core/digest.h"
#include "gate/report.h"
#include "pipeline/context.h"

namespace tidegate {

/// What one of these commands did. The digests are set as far as it got.
struct Shipment {
  /// Adds the verdict to the log. One that cannot be logged turns into an error.
  void Log(Context& context, const std::string& command);
  /// The members that say what was done, added to `json`.
  Json Describe(Json json) const;

  Report report;
  std::optional<Digest> image;
  /// The tag or reference that was written or read.
  std::string target;
  /// The manifest of the tar form, and the index that a registry's tag names.
  std::optional<Digest> tar_form;
  std::optional<Digest> index;
  std::optional<Digest> signer;
  /// Of blobs that crossed the network.
  std::optional<std::uint64_t> transferred_bytes;
  /// The names of the checks that passed.
  std::optional<std::vector<std::string>> checks;
};

/// Writes the tar form to an OCI layout. An empty `tag` is `image` if that is a tag, else "latest".
Shipment Export(Context& context, const std::string& image, const Path& folder,
                const std::string& tag);

/// Sends both forms, the SBOM and the attestations, and only then moves the registry's tag.
Shipment Push(Context& context, const std::string& image, const std::string& reference);

/// Fetches an image if a trusted key signed it and today's policy allows it. No layer is fetched
/// before that is known. The image gets `tags`, or with none, the reference as its tag.
Shipment Pull(Context& context, const std::string& reference, const std::vector<std::string>& tags);

struct PromotionRequest {
  std::string image;
  /// Local, unless it names a registry.
  std::string tag;
  /// For the checks, as in RunRequest.
  std::string isolation = "microvm";
};

/// Moves a tag if the attestation verifies, today's policy allows the image, it was not built in
/// observe mode, and the checks in its signed evidence pass in the sandbox.
Shipment Promote(Context& context, const PromotionRequest& request);

}  // namespace tidegate
