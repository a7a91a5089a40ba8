#include <random>

#include "core/npm/semver.h"
#include "core/text.h"
#include "resolver/npm/lockfiles/package_lock.h"
#include "resolver/npm/resolve/memory_registry.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

constexpr int kSeeds = 300;

/// Few names and many ranges, so that cycles and clashes are the rule.
class RandomRegistry : public MemoryRegistry {
 public:
  RandomRegistry(int seed, bool has_peers) : random_(seed), names_(4 + Below(10)) {
    for (unsigned name = 0; name < names_; ++name) {
      for (const char* version : {"1.0.0", "1.1.0", "2.0.0", "3.0.0"}) {
        std::string members = Section("dependencies", 3);
        members += "," + Section("optionalDependencies", 1);
        if (has_peers) members += "," + Section("peerDependencies", 1);
        if (has_peers) members += ",'peerDependenciesMeta':{'p0':{'optional':true}}";
        Publish(fmt::format("p{}@{}", name, version), members);
      }
    }
  }

  std::string Section(std::string_view title, unsigned most) {
    static const std::vector<std::string> ranges = {"*", "1", "1.0.0", "2", "3", ">=2", "<3"};
    std::vector<std::string> members;
    for (unsigned left = Below(most + 1); left > 0; --left) {
      const unsigned name = Below(names_);
      members.push_back(fmt::format("'p{}':'{}'", name, ranges[Below(ranges.size())]));
    }
    return fmt::format("'{}':{{{}}}", title, Join(members, ","));
  }

 private:
  unsigned Below(std::size_t bound) { return static_cast<unsigned>(random_() % bound); }

  std::mt19937 random_;
  unsigned names_;
};

/// Reads the text back and looks each dependency up by path, with none of the resolver's code.
void CheckEdges(const npm::Resolution& resolution) {
  const npm::LockTree tree = Must(npm::ParsePackageLock(resolution.lockfile));
  std::size_t unmet_peers = 0;
  for (const auto& [path, entry] : tree.entries) {
    for (const npm::Edge& edge : tree.EdgesFrom(path)) {
      const npm::LockEntry* found = edge.to.empty() ? nullptr : tree.Follow(edge.to);
      const bool is_met = found != nullptr
                              ? npm::Satisfies(found->manifest.version, edge.dependency->spec)
                              : edge.dependency->kind == npm::Dependency::Kind::kOptionalPeer;
      if (is_met) continue;
      INFO(path << " needs " << edge.name << "\n" << resolution.lockfile);
      REQUIRE(edge.dependency->IsPeer());
      ++unmet_peers;
    }
  }
  REQUIRE(unmet_peers == resolution.unmet_peers.size());
}

TEST_CASE("MeetsEveryEdgeOfRandomRegistriesAndThenChangesNothing") {
  for (int seed = 0; seed < kSeeds; ++seed) {
    INFO("seed " << seed);
    RandomRegistry registry(seed, false);
    // The second project starts from the first one's pins.
    for (int edit = 0; edit < 2; ++edit) {
      const std::string project = registry.Section("dependencies", 5);
      const npm::Resolution resolution = Must(registry.TryLock(project));
      CheckEdges(resolution);
      REQUIRE(Must(registry.TryLock(project)).lockfile == resolution.lockfile);
      REQUIRE(registry.requested.empty());
    }
  }
}

TEST_CASE("MeetsOrReportsEveryPeerOfRandomRegistries") {
  int resolved = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    INFO("seed " << seed);
    RandomRegistry registry(seed, true);
    const std::string project = registry.Section("dependencies", 4);
    const Result<npm::Resolution> resolution = registry.TryLock(project);
    if (!resolution) {
      CHECK_CONTAINS(resolution.error().message(), "the dependencies conflict");
      continue;
    }
    ++resolved;
    CheckEdges(*resolution);
    REQUIRE(Must(registry.TryLock(project)).lockfile == resolution->lockfile);
    registry.input.lockfile.reset();
    REQUIRE(Must(registry.TryLock(project)).lockfile == resolution->lockfile);
  }
  CHECK(resolved > kSeeds / 2);
}

}  // namespace
}  // namespace tidegate::test
