#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/json_reader.h"
#include "core/target.h"

namespace tidegate::npm {

struct Dependency {
  enum class Kind : std::uint8_t { kRegular, kOptional, kPeer, kOptionalPeer, kDev };

  bool IsOptional() const { return kind == Kind::kOptional || kind == Kind::kOptionalPeer; }
  bool IsPeer() const { return kind == Kind::kPeer || kind == Kind::kOptionalPeer; }
  bool operator==(const Dependency&) const = default;

  std::string spec;
  Kind kind = Kind::kRegular;
};

/// Whose manifest it is. Only a project's own devDependencies count.
enum class ManifestOwner : std::uint8_t { kPackage, kProject };

/// The fields that package.json, a registry's record of a release and a lockfile's entry share.
/// Fields of the wrong type are read as absent, as npm reads them.
struct Manifest {
  static Manifest FromJson(JsonView json, ManifestOwner owner = ManifestOwner::kPackage);

  /// Whether `os`, `cpu` and `libc` admit the target.
  bool FitsPlatform(const Target& target) const;
  /// Whether `engines` admits the target's Node and npm, as far as those are known.
  bool FitsEngines(const Target& target) const;

  std::string name;
  std::string version;
  /// By folder name. For a name in several sections, the one that npm obeys.
  std::map<std::string, Dependency> dependencies;
  std::vector<std::string> bundled;
  /// Command name to a clean path inside the package.
  std::map<std::string, std::string> bins;
  std::vector<std::string> os;
  std::vector<std::string> cpu;
  std::vector<std::string> libc;
  std::string node_range;
  std::string npm_range;
};

/// `path` made clean, with no way out of the package.
std::string ConfineToPackage(std::string_view path);

}  // namespace tidegate::npm
