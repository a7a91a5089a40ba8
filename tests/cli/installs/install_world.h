#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/tampering/tampering_world.h"

namespace tidegate::test {

/// A project that a real package manager installs first.
struct InstallWorld : TamperingWorld {
  using Files = std::map<std::string, std::string>;

  void WriteAll(const Files& files) const {
    for (const auto& [path, text] : files) Write(path, text);
  }

  /// Has `client` install `files`, and writes its lockfile.
  void Install(const std::string& client, const Files& files) {
    WriteAll(files);
    RunClient(client, {"install"});
  }
};

}  // namespace tidegate::test
