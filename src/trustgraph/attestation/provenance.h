#pragma once

// in-toto Statements v1 with SLSA provenance v1. docs/reference/formats.md describes their fields.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/digest.h"
#include "core/json_writer.h"
#include "core/timestamp.h"
#include "gate/feeds/feed_file.h"
#include "store/reviews.h"

namespace tidegate::attestation {

inline constexpr std::string_view kProvenanceType = "https://slsa.dev/provenance/v1";

/// What the signer of a build says of it, as far as tidegate acts on that.
struct BuildClaims {
  /// Code::kIntegrity unless it is a statement about a build, in a version that we know.
  static Result<BuildClaims> Parse(std::string_view statement);

  Digest image;
  Digest evidence;
  /// The id of the key that the statement says it is signed with.
  Digest signer;
  Timestamp finished_at = 0;
  bool observe_mode = false;
};

/// What went into a build. It holds no host path, URL or secret.
struct BuildInputs {
  /// What the user asked for.
  Json parameters;
  /// Manifests and lockfiles, by their path in the project.
  std::map<std::string, Digest> files;
  Digest policy;
  /// Of Policy::list_digests, if the policy names list files.
  std::optional<Digest> policy_lists;
  std::vector<FeedStatus> feeds;
  std::vector<Decision> approvals;
  Timestamp started_at = 0;
};

std::string BuildStatement(const BuildClaims& claims, const BuildInputs& inputs);

/// What a push derives from an image.
struct PushClaims {
  Digest image;
  Digest index;
  Digest tar_manifest;
  Digest sbom;
  Digest signer;
};

/// It holds no time, so that pushing again has nothing new to say.
std::string PushStatement(const PushClaims& claims);

}  // namespace tidegate::attestation
