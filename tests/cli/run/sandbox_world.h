#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "core/text.h"
#include "sandbox/gvisor/gvisor.h"
#include "support/catch.h"
#include "support/outside_data.h"
#include "support/world.h"

namespace tidegate::test {

/// A world with the real runtime, whose runs all use one isolation.
class SandboxWorld : public World {
 public:
  /// Reports a skip if it is false.
  static bool CanUse(const std::string& isolation) {
    return CanBootVms() &&
           (isolation != "gvisor" || Needs(static_cast<bool>(CheckGvisorHost()), "root and runsc"));
  }

  explicit SandboxWorld(std::string isolation)
      : World(Runtime::kReal), isolation_(std::move(isolation)) {
    if (isolation_ == "gvisor") SetPolicy("sandbox.min_isolation", R"("gvisor")");
  }

  /// `options` begin with the image or project.
  std::vector<std::string> ShellArguments(std::vector<std::string> options,
                                          const std::string& script) const {
    options.insert(options.begin(), "run");
    options.insert(options.end(), {"--isolation", isolation_, "--evidence",
                                   scratch("evidence.json"), "--", "bash", "-c", script});
    return options;
  }
  ProcessOutput Shell(std::vector<std::string> options, const std::string& script,
                      std::string_view input = {}) const {
    return Run(ShellArguments(std::move(options), script), input);
  }
  /// Of the latest Shell().
  JsonDocument Evidence() const {
    return Must(JsonDocument::Parse(Slurp(scratch("evidence.json"))));
  }

 private:
  std::string isolation_;
};

/// Makes a test of `promise` for each isolation, so that a host without one still checks the other.
#define TEST_EACH_ISOLATION(promise)              \
  void promise(SandboxWorld& world);              \
  TEST_CASE(#promise "InAMicroVm") {              \
    if (!SandboxWorld::CanUse("microvm")) return; \
    SandboxWorld world("microvm");                \
    promise(world);                               \
  }                                               \
  TEST_CASE(#promise "UnderGvisor") {             \
    if (!SandboxWorld::CanUse("gvisor")) return;  \
    SandboxWorld world("gvisor");                 \
    promise(world);                               \
  }                                               \
  void promise(SandboxWorld& world)

inline bool Eventually(const std::function<bool()>& holds) {
  for (int tries = 0; tries < 2400; ++tries) {
    if (holds()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return false;
}

}  // namespace tidegate::test
