#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/python/python_world.h"

namespace tidegate::test {

/// Only what tells a program from data; it could not run.
inline std::string StandInProgram() {
  std::string bytes("\177ELF\2\1\1\0\0\0\0\0\0\0\0\0\3\0\76\0\1\0\0\0", 24);
  bytes.resize(256);
  return bytes;
}

struct TrustWorld : PythonWorld {
  /// Publishes the packages and locks them side by side. The project needs the first alone.
  void Lock(const std::vector<NpmPackage>& packages) {
    std::map<std::string, std::string> entries = {
        {"", fmt::format(R"("name":"shop","dependencies":{{"{}":"*"}})", packages.front().name)}};
    for (const NpmPackage& package : packages) {
      registry().Publish(package);
      entries["node_modules/" + package.name] = registry().EntryFor(package.name, package.version);
    }
    WriteLock(entries);
  }

  /// The standard output of a command that must succeed.
  std::string Print(std::vector<std::string> arguments) const {
    const ProcessOutput output = Run(std::move(arguments));
    INFO(output.err);
    REQUIRE(output.status == 0);
    return output.out;
  }
};

inline JsonView PackageIn(const Reply& graph, std::string_view id) {
  for (const JsonView package : graph.json["packages"].Items()) {
    if (package["id"].String() == id) return package;
  }
  FAIL("no " << id << " in " << graph.text);
  return {};
}

}  // namespace tidegate::test
