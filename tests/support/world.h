#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/json_reader.h"
#include "support/npm_registry.h"
#include "support/temp_dir.h"
#include "support/trees.h"

namespace tidegate::test {

class DebianMirror;

/// The outcome of a command that was given --json.
struct Reply {
  /// "rule:verdict" for each finding about a name, joined by spaces.
  std::string RulesOf(std::string_view name) const;
  /// The first finding about a name.
  JsonView FindingOf(std::string_view name) const;

  int status = 0;
  std::string text;
  JsonDocument json;
};

/// A user's machine: a home, a policy, a project, and upstreams on loopback.
class World {
 public:
  enum class Runtime : std::uint8_t {
    /// Builds in a moment, but cannot run anything.
    kStandIn,
    /// The one that scripts/test fetched. Ask CanBootVms() first.
    kReal,
  };
  /// Reports a skip if it is false.
  static bool CanBootVms();
  static Path Program();
  /// Where scripts/test installs the pinned package managers and the MCP SDK.
  static Path Clients();
  /// The pinned one, since the machine's may be years older.
  static std::string Npm();

  explicit World(Runtime runtime = Runtime::kStandIn);
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  Path home() const { return folder_ / "home"; }
  Path project() const { return folder_ / "my projéct"; }
  Path scratch(const Path& name) const { return folder_ / name; }
  NpmRegistry& registry() { return registry_; }

  /// Sets a dotted key of the policy to a TOML value.
  void SetPolicy(const std::string& key, const std::string& value);
  /// Leaves every rule at its default.
  void EnforceNameRules();
  /// Writes package-lock.json from paths and the members of their entries, and a package.json that
  /// depends on each package at the top, unless the root's entry is given.
  void WriteLock(std::map<std::string, std::string> entries) const;
  /// Publishes packages, and makes them the project's only dependencies.
  void Depend(const std::vector<NpmPackage>& packages);

  Command CommandFor(std::vector<std::string> arguments) const;
  ProcessOutput Run(std::vector<std::string> arguments, std::string_view input = {}) const;
  Reply Ask(std::vector<std::string> arguments) const;
  /// Builds the project and returns the digest. Throws if that fails.
  std::string Build(std::vector<std::string> options = {}) const;
  /// Runs stock npm in `folder`, against the fixture registry alone. Throws if it fails.
  ProcessOutput RunNpm(const Path& folder, std::vector<std::string> arguments) const;

  /// The stored file of an image's layer: 0 is the runtime, 1 the packages.
  Path LayerOf(const std::string& image, std::size_t layer) const;
  /// Unpacks an image's packages, and returns its /app.
  Path Unpack(const std::string& image) const;
  std::size_t CountImages() const;

  /// More of the environment of its commands, as "NAME=value".
  std::vector<std::string> variables;

 private:
  TempDir folder_;
  NpmRegistry registry_;
  std::unique_ptr<DebianMirror> debian_;
  std::map<std::string, std::string> policy_;
};

}  // namespace tidegate::test
