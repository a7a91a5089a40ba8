#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "core/npm/manifest.h"
#include "core/npm/semver.h"

namespace tidegate::npm {

/// A release, or a folder of the project, wherever it is placed.
struct Package {
  static Package FromManifest(Manifest manifest, JsonDocument document, JsonView record);
  /// "express@4.21.2".
  std::string ToString() const { return manifest.name + "@" + manifest.version; }
  /// Whether its archive decides some of what lies below it.
  bool CarriesOthers() const { return has_shrinkwrap || !manifest.bundled.empty(); }

  Manifest manifest;
  std::optional<Version> version;
  /// Its package.json, the registry's record of it or a lockfile's entry. `document` holds it.
  JsonView record;
  std::optional<JsonDocument> document;
  bool record_is_lock_entry = false;
  std::string integrity;
  /// Only what a lockfile already said.
  std::string resolved;
  bool has_shrinkwrap = false;
  /// Set in place of all the above if no release can be had. Code::kNotFound alone lets an optional
  /// dependency be left out.
  std::optional<Error> failure;
};
using PackagePtr = std::shared_ptr<const Package>;

/// A line of some package's dependencies, after overrides.
struct Request {
  auto operator<=>(const Request&) const = default;

  std::string name;
  /// Anything but a folder of the project: it may be an alias, a git address or nonsense.
  std::string spec;
  /// Whether a release asks for it, rather than the project.
  bool is_transitive = false;
};

/// What a release's archive adds to the registry's record of it.
struct ArchiveContents {
  /// The text of each package.json, by a folder such as "node_modules/a".
  std::map<std::string, std::string> bundled;
  std::optional<std::string> shrinkwrap;
};

/// All that the resolver knows of the world. It calls from one thread.
class PackageSource {
 public:
  virtual ~PackageSource() = default;
  /// Never null, and the same for the same request.
  virtual PackagePtr Choose(const Request& request) = 0;
  /// Says that Choose() will probably be asked this.
  virtual void Expect(const Request& /*request*/) {}
  /// For a chosen package that carries others.
  virtual Result<ArchiveContents> Open(const Package& package) = 0;
};

}  // namespace tidegate::npm
