#pragma once

// What an ecosystem tells of its installed packages, so that they can be loaded.

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gate/content_facts.h"
#include "imagebuild/file_tree.h"
#include "pipeline/admitted.h"

namespace tidegate {

/// What can be imported from one release. A name is what the ecosystem's loader takes.
struct ReleaseCode {
  struct Module {
    std::string name;
    Content content;
  };

  /// By path in the package.
  std::map<std::string, Module> modules;
  /// Names: of what importing the package runs, of its commands, and of what else it offers.
  std::vector<std::string> entries;
  std::vector<std::string> commands;
  std::vector<std::string> exported;
  /// Whether an absolute path of the guest is in the release's own folders.
  std::function<bool(std::string_view path)> owns;
};

/// An earlier release of an installed package.
struct EarlierCode {
  ReadableRelease release;
  ReleaseCode code;
  std::function<Result<ContentFacts>()> describe;
  /// As InstalledCode::LayOut() for the installed release, but with this one in its place.
  std::function<Result<FileTree>()> lay_out;
};

/// The program that imports modules in the guest; load_job.cc says what it is given.
struct GuestLoader {
  std::string interpreter;
  std::string file_name;
  std::string_view text;
  /// As "NAME=value", with PATH.
  std::vector<std::string> variables;
};

/// One ecosystem's packages, with their install scripts done. Must be thread-safe.
class InstalledCode {
 public:
  InstalledCode() = default;
  InstalledCode(const InstalledCode&) = delete;
  InstalledCode& operator=(const InstalledCode&) = delete;
  virtual ~InstalledCode() = default;

  /// Those that came in archives of their own. No other is asked about.
  virtual std::set<Release> Releases() const = 0;
  /// All others that it depends on, directly or not.
  virtual std::set<Release> NeedsOf(const Release& release) const = 0;
  /// Whether the project has patched it or what it needs, or put its own code among that.
  virtual bool IsAltered(const Release& /*release*/) const { return false; }
  /// Whether it or what it needs lacks a dependency, or had its install scripts skipped.
  virtual bool IsLacking(const Release& /*release*/) const { return false; }
  virtual Result<ReleaseCode> CodeOf(const Release& release) const = 0;
  /// A layer with these and what they need, and nothing of the project.
  virtual Result<FileTree> LayOut(const std::vector<Release>& releases) const = 0;
  /// Nothing if the gate refuses `earlier`, or it has no archive that could stand in for `release`.
  virtual Result<std::optional<EarlierCode>> OpenEarlier(const Release& release,
                                                         const ClearedName& earlier) const = 0;
  virtual GuestLoader Loader() const = 0;
};

}  // namespace tidegate
