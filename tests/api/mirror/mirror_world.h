#pragma once

#include <chrono>
#include <thread>

#include "core/text.h"
#include "support/catch.h"
#include "support/pypi_index.h"
#include "support/served_world.h"

namespace tidegate::test {

/// A server with every rule at its default, before fixture registries. Of the names that tests use,
/// only express, lodash and requests are popular.
struct MirrorWorld : ServedWorld {
  MirrorWorld() : index(registry().server()) { EnforceNameRules(); }

  Served Tarball(const std::string& name, const std::string& version = "1.0.0") const {
    return Get("/npm" + NpmRegistry::ArchivePath(name, version));
  }
  Served GetAs(const std::string& path, const std::string& header, const std::string& value) const {
    return Send({.path = path, .headers = {{header, value}}});
  }

  /// Changes the running server's denylist, and returns once that is in force.
  void Deny(const std::string& pattern) {
    const std::string marker = fmt::format("marker-{}", ++changes_);
    SetPolicy("lists.deny", fmt::format(R"(["{}", "npm:{}"])", pattern, marker));
    for (int tries = 0; Get("/npm/" + marker).status != 403; ++tries) {
      if (tries == 300) FAIL("the policy was not reloaded");
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
  }

  std::size_t Requests(std::string_view part) { return registry().server().CountRequests(part); }

  PypiIndex index;

 private:
  int changes_ = 0;
};

inline std::string Needing(std::string_view name) {
  return fmt::format(R"("dependencies":{{"{}":"^1.0.0"}})", name);
}

/// Bytes that do not compress.
inline std::string Noise(std::size_t size_bytes) {
  std::string bytes(size_bytes, '\0');
  std::uint64_t state = 1;
  for (char& byte : bytes) {
    state = (state * 6364136223846793005U) + 1442695040888963407U;
    byte = static_cast<char>(state >> 56);
  }
  return bytes;
}

}  // namespace tidegate::test
