#include "support/oci_registry.h"

#include <fcntl.h>

#include <chrono>
#include <stdexcept>
#include <thread>

#include "core/text.h"
#include "support/outside_data.h"

namespace tidegate::test {
namespace {

/// kLogin under bcrypt, at its lowest cost.
constexpr std::string_view kRegistryPasswords =
    "tester:$2b$04$abcdefghijklmnopqrstuuxDugxrpcpW3csMl3JkYMLtX7yxJF.2.\n";

}  // namespace

bool OciRegistry::IsInstalled() {
  return Needs(FindProgram("docker-registry").has_value(), "docker-registry");
}

OciRegistry::OciRegistry(Access access) {
  std::string config =
      "version: 0.1\n"
      "storage: {filesystem: {rootdirectory: data}, delete: {enabled: true}}\n"
      "http: {addr: '127.0.0.1:0', secret: fixture}\n";
  if (access == Access::kBasicAuth)
    config += "auth: {htpasswd: {realm: fixture, path: passwords}}\n";
  WriteFile(folder_ / "config.yml", config);
  WriteFile(folder_ / "passwords", kRegistryPasswords);

  const UniqueFd log(
      open((folder_ / "log").c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  process_.emplace(*ChildProcess::Start(
      {*FindProgram("docker-registry"), {"serve", "config.yml"}, {}, folder_.path()},
      {log.get(), log.get(), log.get()}));
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  for (; name_.empty(); std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    const std::string said = Slurp(folder_ / "log");
    name_ = Cut(Cut(said, "listening on ").second, "\"").first;
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error("docker-registry did not start: " + said);
    }
  }
  WriteFile(docker_config() / "config.json",
            fmt::format(R"({{"auths": {{"{}": {{"auth": "{}"}}}}}})", name_, ToBase64(kLogin)));
}

std::string OciRegistry::PolicyValue() const {
  return fmt::format(R"([{{name = "{}", allow_http = true}}])", name_);
}

Path OciRegistry::PathOf(const Digest& digest) const {
  return folder_ / "data/docker/registry/v2/blobs/sha256" / digest.Hex().substr(0, 2) /
         digest.Hex() / "data";
}

std::size_t OciRegistry::CountRequests(std::string_view start) const {
  return Split(Slurp(folder_ / "log"), fmt::format("] \"{}", start)).size() - 1;
}

}  // namespace tidegate::test
