#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/python/python_world.h"
#include "core/process.h"

namespace tidegate::test {

/// A world with the real package managers, and a site on loopback that serves files and, through
/// git's own upload-pack, repositories.
struct SourceWorld : PythonWorld {
  using Files = std::map<std::string, std::string>;

  explicit SourceWorld(Runtime runtime = Runtime::kStandIn);

  /// Adds a commit to the repository of that name, and returns its id.
  std::string Commit(const std::string& name, const Files& files);
  std::string UrlOf(const std::string& name) const { return site.url() + name + ".git"; }
  /// Runs one of the clients in the project, against the fixtures alone.
  void Client(const std::string& tool, std::vector<std::string> arguments);
  /// Approves all that waits.
  void ApproveAll() const;

  HttpServer site;
};

}  // namespace tidegate::test
