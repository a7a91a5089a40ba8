#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/ecosystem.h"
#include "core/timestamp.h"

namespace tidegate {

/// The package manager that chooses releases, and what it was told. The default is tidegate itself.
struct PackageManager {
  bool IsTidegate() const { return name.empty(); }

  /// One of its ecosystem's `installers`. Yarn 2 and later are "berry".
  std::string name;
  /// Nothing for tidegate, which serves them all.
  std::optional<Ecosystem> ecosystem;
  /// Whether it is offered releases that the gate refuses, as by any registry but the mirror.
  bool sees_refused = false;
  /// Of its Node or Python, or the codename of apt's release; empty if unknown.
  std::string runtime_version;
  /// The text of the project's tidegate.toml, if the project itself is not given.
  std::string project_settings;

  /// If not zero, releases from after this time are ignored.
  Timestamp before = 0;
  /// "highest", "lowest" or "lowest-direct".
  std::string resolution = "highest";
  /// Whether it installs the lockfile as it is, whatever the manifest says.
  bool is_frozen = false;
  /// The names whose pins it drops, and those that it takes out of the manifest.
  bool updates_all = false;
  std::vector<std::string> update;
  std::vector<std::string> remove;
  /// As "name@spec" or as Python requirements, besides the project's own.
  std::vector<std::string> overrides;
  /// Whether it takes specs from a project's files, which are then not asked for by name.
  bool lists_project = false;

  /// The dist-tag that it prefers.
  std::string tag = "latest";
  /// The folders of a JavaScript workspace that it adds to or removes from; "" is the root.
  std::vector<std::string> members;
  bool ignores_peers = false;
  /// Whether it was told to lay out its tree in another way than by hoisting.
  bool has_other_layout = false;

  bool takes_prereleases = false;
  bool ignores_dependencies = false;
  bool prefers_wheels = false;
  /// The names that it takes only wheels of, or ":all:".
  std::vector<std::string> only_wheels;
  std::vector<std::string> constraints;
  /// What its Python environment holds already, as "name==version".
  std::vector<std::string> installed;
  /// What a requirements file holds downloads to, as "name==version" and then integrity strings.
  std::vector<std::string> hashes;
  /// Whether it installs the tools that a source archive asks for, and with what constraints.
  bool isolates_builds = true;
  std::vector<std::string> build_constraints;

  bool ignores_recommends = false;
};

}  // namespace tidegate
