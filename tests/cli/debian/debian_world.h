#pragma once

#include "core/text.h"
#include "core/toml.h"
#include "support/catch.h"
#include "support/debian_mirror.h"
#include "support/served_world.h"

namespace tidegate::test {

/// A world whose Debian mirror a test can add to.
struct DebianWorld : ServedWorld {
  explicit DebianWorld(Runtime runtime = Runtime::kStandIn) : ServedWorld(runtime) {
    const JsonDocument table = Must(ParseToml(mirror.PolicyToml()));
    for (const auto& [key, value] : table["debian"].Members())
      SetPolicy(fmt::format("debian.{}", key), value.Dump());
  }

  /// Unless it is given scripts, it has none.
  void Publish(DebianPackage package) {
    if (!package.scripts) package.scripts.emplace();
    mirror.suite().packages[package.name] = package;
    mirror.Publish();
  }

  void AskFor(const std::string& packages) const {
    WriteFile(project() / "tidegate.toml", fmt::format("[runtime]\npackages = [{}]\n", packages));
  }

  DebianMirror mirror;
};

inline std::string NotesOf(const Reply& reply) {
  return Join(reply.json["notes"].Strings(), "\n");
}

}  // namespace tidegate::test
