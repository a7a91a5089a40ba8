#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/json_reader.h"
#include "core/json_writer.h"
#include "core/package_id.h"
#include "core/timestamp.h"

namespace tidegate {

struct Publication;

/// What a registry, and this home's memory of it, say about a release.
struct RegistryFacts {
  Timestamp published = 0;
  /// The registry gave no date, so `published` is when this home first saw the release.
  bool date_is_first_seen = false;
  /// When the name was asked for and did not exist; zero for never.
  Timestamp absent_at = 0;
  /// The publisher's words; empty unless it is so.
  std::string deprecation;
  std::string yank;
  /// An SPDX expression; empty if unknown.
  std::string license;
  /// Null if the registry says nothing of the kind.
  std::shared_ptr<const Publication> publication;
};

/// All that the gate is told about one package.
struct Candidate {
  /// The version is empty if only the name is known.
  Release release;
  /// The archive's hash, to which a decision about this release is bound.
  std::string integrity;
  /// Whether an allowed release depends on it.
  bool is_vouched_for = false;
  /// Nothing if the registry was not asked.
  std::optional<RegistryFacts> registry;
};

/// Kept beside an image, so that it can be judged again with no network.
Json ToJson(const Candidate& candidate);
Result<Candidate> CandidateFromJson(JsonView json);

}  // namespace tidegate
