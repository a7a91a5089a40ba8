#pragma once

#include <string>
#include <vector>

#include "core/text.h"
#include "core/toml.h"
#include "store/store.h"
#include "support/catch.h"
#include "support/oci_registry.h"
#include "support/outside_data.h"
#include "support/world.h"

namespace tidegate::test {

/// Saves the public key of a world's home, and gives the file.
inline Path KeyFileOf(const World& world) {
  Path file = world.scratch("key.pub");
  WriteFile(file, world.Run({"image", "key"}).out);
  return file;
}

inline void Trust(World& world, const World& builder) {
  world.SetPolicy("images.trusted_keys", "[" + TomlString(KeyFileOf(builder).string()) + "]");
}

/// "status: message", to be matched by its start or a part.
inline std::string OutcomeOf(const Reply& reply) {
  return fmt::format("{}: {}", reply.status, reply.json["error"]["message"].Text());
}

/// Rewrites what the ledger keeps beside an image, as someone with access to the home could.
inline void AlterEvidence(const World& world, const std::string& image, std::string_view from,
                          std::string_view to) {
  const Store store = Must(Store::Open(world.home()));
  ImageRecord record = Must(store.images().Find(image));
  REQUIRE(Contains(record.evidence, from));
  record.evidence = ReplaceAll(record.evidence, from, to);
  Must(store.images().Add(record, {}));
}

inline Path CosignProgram() {
  return World::Program().parent_path() / "test-tools/bin/cosign";
}

/// Runs cosign with a key alone: no transparency log, an empty trust root in place of the one that
/// it would fetch, and for a proxy a server of the test's, which must stay unused.
inline ProcessOutput RunCosign(const World& world, std::vector<std::string> arguments) {
  const HttpServer proxy;
  WriteFile(world.scratch("root.json"),
            R"({"mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1"})");
  arguments.insert(arguments.end(), {"--insecure-ignore-tlog", "--type=slsaprovenance1",
                                     "--trusted-root", world.scratch("root.json")});
  ProcessOutput output =
      Must(RunProcess({CosignProgram(),
                       std::move(arguments),
                       {"HOME=" + world.scratch("cosign").string(), "HTTPS_PROXY=" + proxy.url(),
                        "HTTP_PROXY=" + proxy.url()}},
                      {}, 240));
  CHECK(proxy.connections() == 0);
  return output;
}

}  // namespace tidegate::test
