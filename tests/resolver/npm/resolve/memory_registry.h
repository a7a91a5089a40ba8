#pragma once

#include <map>
#include <set>
#include <string>

#include "resolver/npm/resolve/resolve.h"

namespace tidegate::test {

/// JSON text, from the same with ' for ".
std::string Quoted(std::string_view text);

/// A project and a registry in memory. JSON is given with ' for ", and members without braces.
class MemoryRegistry : public npm::PackageSource {
 public:
  /// `release` is "name@version". The highest version in range is chosen.
  void Publish(const std::string& release, const std::string& members = "");
  void WriteManifest(const std::string& folder, const std::string& members);

  /// Resolves a project with that package.json, and keeps the lockfile for the next time.
  Result<npm::Resolution> TryLock(const std::string& members);
  /// "path@version" or "path->target" for each package, with ">" for "/node_modules/".
  std::string Lock(const std::string& members);
  /// An entry of the last lockfile, as compact JSON with ' for ".
  std::string Entry(const std::string& path) const;

  npm::PackagePtr Choose(const npm::Request& request) override;
  Result<npm::ArchiveContents> Open(const npm::Package& package) override;

  npm::ResolveInput input;
  /// By "name@version".
  std::map<std::string, npm::ArchiveContents> archives;
  std::set<std::string> requested;

 private:
  std::map<std::string, std::map<npm::Version, npm::PackagePtr>> releases_;
  ProjectFiles files_ = ProjectFiles::None();
};

}  // namespace tidegate::test
