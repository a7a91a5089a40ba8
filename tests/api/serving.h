#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include "core/json_writer.h"
#include "support/catch.h"
#include "support/served_world.h"

namespace tidegate::test {

/// For what the server does in the background. Gives up after two minutes.
inline bool Eventually(const std::function<bool()>& holds) {
  for (int tries = 0; tries < 2400; ++tries) {
    if (holds()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return false;
}

inline std::string VerdictOn(const ServedWorld& world, const std::string& spec,
                             const std::string& token = {}) {
  return world.Post("/v1/vet", fmt::format(R"({{"specs":["{}"]}})", spec), token)
      .json["verdict"]
      .Text();
}

/// Waits for the outcome.
inline Reply AskToInstall(const ServedWorld& world, const std::string& token,
                          const std::string& spec, const std::string& image = {}) {
  return world.Post(
      "/v1/install",
      fmt::format(R"({{"specs":["{}"],"image":"{}","wait_seconds":300}})", spec, image), token);
}

/// Publishes a package whose archive does not arrive until Release().
class HeldArchive {
 public:
  HeldArchive(World& world, const std::string& name) {
    const NpmPackage package{name};
    const std::string archive = TarballOf(package);
    world.registry().Publish(package, archive);
    world.registry().server().Handle(NpmRegistry::ArchivePath(name),
                                     [archive, state = state_](const Request&) {
                                       ++state->requests;
                                       state->is_released.wait(false);
                                       return Response{.body = archive};
                                     });
  }
  HeldArchive(const HeldArchive&) = delete;
  HeldArchive& operator=(const HeldArchive&) = delete;
  ~HeldArchive() { Release(); }

  bool AwaitRequests(int count) const {
    return Eventually([&] { return state_->requests >= count; });
  }
  void Release() {
    state_->is_released = true;
    state_->is_released.notify_all();
  }

 private:
  struct State {
    std::atomic<int> requests = 0;
    std::atomic<bool> is_released = false;
  };
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace tidegate::test
