#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/json_writer.h"
#include "core/timestamp.h"
#include "gate/pinned_source.h"
#include "gate/report.h"

/// Who and what a project or an image trusts. Nothing here reads or writes anything, and every
/// string in it may come from a package.
namespace tidegate::trust {

/// What a graph is of.
struct Origin {
  bool is_image() const { return !digest.empty(); }
  /// A project's name, or an image's tag or digest, as a reader would know it.
  std::string name;
  /// Empty for a project.
  std::string digest;
};

struct People {
  enum class Source : std::uint8_t {
    kUnknown,
    /// The accounts that can publish it.
    kRegistry,
    /// Only what the package says of itself.
    kArchive,
  };
  /// The maintainers and the publisher.
  std::set<std::string> Names() const;

  Source source = Source::kUnknown;
  std::vector<std::string> maintainers;
  std::string publisher;
};

struct Script {
  bool operator==(const Script&) const = default;

  std::string event;
  std::string command;
};

struct Binary {
  std::string path;
  std::string kind;
};

/// A file of the project that changed a package. The hashes are in hex; SPDX needs the SHA-1.
struct AppliedPatch {
  bool operator==(const AppliedPatch&) const = default;

  std::string file;
  std::string sha256;
  std::string sha1;
};

/// A finding as a report's JSON has it, which is the form that outlives a build.
struct StatedFinding {
  std::string rule;
  Verdict verdict = Verdict::kWarn;
  std::string message;
  /// What tells it from others of its rule, such as an advisory's id.
  std::string detail;
  Json json;
};

struct Package {
  explicit Package(Subject its_subject) : subject(std::move(its_subject)) {}

  /// "ecosystem:name@version".
  std::string Id() const { return subject.ToString(); }
  Verdict verdict() const;

  Subject subject;
  bool is_direct = false;
  /// Part of the operating system under the project's packages.
  bool is_runtime = false;
  /// Whether it arrives inside another package's archive.
  bool is_bundled = false;
  /// Whether its archive was read. If not, having no scripts or binaries here means nothing.
  bool is_examined = false;

  /// These are empty or zero if unknown.
  std::string integrity;
  std::string license;
  std::string description;
  Timestamp published = 0;
  /// Set if it is from no registry.
  std::optional<PinnedSource> source;

  /// Positions in the graph, sorted.
  std::vector<std::size_t> dependencies;
  People people;
  std::vector<Script> scripts;
  /// What the build saw its scripts do.
  std::optional<Json> script_evidence;
  std::vector<Binary> binaries;
  std::vector<AppliedPatch> patches;
  std::vector<StatedFinding> findings;
  std::vector<Decision> approvals;
};

struct Graph {
  Verdict verdict() const;
  bool HasRuntime() const;

  Origin origin;
  /// Sorted by subject, with no repeats.
  std::vector<Package> packages;
  /// If not, no package is direct or has dependencies.
  bool knows_edges = true;
  /// False if the gate stopped versions from being chosen, so that packages are missing.
  bool is_whole = true;
  /// What a reader should know of how it was made.
  std::vector<std::string> notes;
};

/// "registry", "archive" or "unknown".
std::string_view SourceName(People::Source source);

}  // namespace tidegate::trust
