#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/archive_facts.h"
#include "core/json_reader.h"
#include "core/json_writer.h"
#include "core/package_id.h"
#include "core/timestamp.h"
#include "gate/pinned_source.h"
#include "registry-mirror/lineage.h"

namespace tidegate {

/// Who published a release, how, and after what, as its registry tells. Mirrors strip much of this:
/// whatever is empty is unknown.
struct Publication {
  enum class Signature : std::uint8_t {
    kAbsent,
    /// There is one, but no key to check it by.
    kUnchecked,
    kInvalid,
    kValid,
  };
  /// Says that the publisher is new to the package.
  struct Handover {
    /// The last release before they came.
    EarlierRelease before;
    /// The packages that it did not depend on.
    std::vector<std::string> added_dependencies;
  };

  Json ToJson() const;
  static Publication FromJson(JsonView json);

  /// An account at the registry, as are the maintainers.
  std::string publisher;
  /// Those who can publish the package.
  std::vector<std::string> maintainers;
  /// By a CI job that the registry trusts; `publisher` then names no person.
  bool is_trusted_publishing = false;
  /// Whether the registry lists an attestation of where it was built. That is not verified here.
  bool has_provenance = false;
  Signature signature = Signature::kAbsent;
  /// Why it is unchecked or invalid.
  std::string signature_trouble;
  /// The install scripts. One with no command stands for any that the registry does not name.
  std::vector<ArchiveFacts::Script> scripts;
  /// The publisher's word, as is the commit.
  std::string repository;
  std::string commit;
  /// Nearest first; see Lineage.
  std::vector<EarlierRelease> earlier;
  std::optional<Handover> handover;
};

/// "absent", "unchecked", "invalid" or "valid".
std::string_view NameOf(Publication::Signature signature);

/// What stands for a package's name in a review of an UndatedIndex.
inline constexpr std::string_view kUndatedIndex = "undated-index";

/// A registry that gives no dates.
struct UndatedIndex {
  std::string origin;
  /// Tells it from others of that origin.
  std::string fingerprint;
};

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
  /// The registry gives nothing to verify the archive by.
  bool lacks_hash = false;
  /// Nor does a lockfile, so the archive is held to the hash that it had when it was first fetched.
  bool is_pinned_on_first_use = false;
  /// Of the package, as TrackRecord has it.
  Timestamp maintained_since = 0;
  /// Set if the release has no date, and was there already when this home first listed the package.
  std::optional<UndatedIndex> undated_index;
};

/// All that the gate is told about one package.
struct Candidate {
  /// The version is empty if only the name is known.
  Release release;
  /// The hash to which a decision about this release is bound.
  std::string integrity;
  /// Whether an allowed release depends on it.
  bool is_vouched_for = false;
  /// Nothing if the registry was not asked.
  std::optional<RegistryFacts> registry;
  /// What the one file that would be installed must hash to; empty if that is unknown.
  std::string archive;
  /// Set if it comes from there, and from no registry.
  std::optional<PinnedSource> source;
  /// That file's name, where a release has several. It is not kept.
  std::string file;
};

/// Kept beside an image, so that it can be judged again with no network.
Json ToJson(const Candidate& candidate);
Result<Candidate> CandidateFromJson(JsonView json);

}  // namespace tidegate
