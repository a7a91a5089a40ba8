#pragma once

#include <optional>
#include <string>

#include "core/digest.h"
#include "core/process.h"
#include "support/temp_dir.h"

namespace tidegate::test {

/// Debian's docker-registry on a free loopback port. It ends with the thread that made it.
class OciRegistry {
 public:
  enum class Access : std::uint8_t { kOpen, kBasicAuth };
  static constexpr std::string_view kLogin = "tester:fixture-password";

  /// Reports a skip if it is false.
  static bool IsInstalled();

  explicit OciRegistry(Access access = Access::kOpen);

  /// "127.0.0.1:PORT", as image references spell it.
  const std::string& name() const { return name_; }
  std::string url() const { return "http://" + name_; }
  /// The value of images.registry in a policy that approves it.
  std::string PolicyValue() const;
  /// A folder for $DOCKER_CONFIG, signed in with kLogin.
  Path docker_config() const { return folder_ / "docker"; }
  /// Where it keeps a blob or manifest, which it serves without checking.
  Path PathOf(const Digest& digest) const;
  /// How many requests it has answered whose method and path start so, as in "PUT /v2/app/blobs".
  std::size_t CountRequests(std::string_view start) const;

 private:
  TempDir folder_;
  std::string name_;
  std::optional<ChildProcess> process_;
};

}  // namespace tidegate::test
