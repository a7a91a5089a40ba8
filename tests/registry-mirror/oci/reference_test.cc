#include "registry-mirror/oci/reference.h"

#include "support/catch.h"

namespace tidegate::test {

TEST_CASE("OciReferencesAreReadAsDockerReadsThem") {
  const auto whole = [](const std::string& text) {
    return Must(oci::Reference::Parse(text, "hub.example/library")).ToString();
  };
  const std::string digest = Digest::Of("").ToString();
  CHECK(whole("node:24-slim") == "hub.example/library/node:24-slim");
  CHECK(whole("team/node") == "hub.example/team/node:latest");
  CHECK(whole("localhost/a") == "localhost/a:latest");
  CHECK(whole("Registry.example:5000/a__b/c--d") == "registry.example:5000/a__b/c--d:latest");
  CHECK(whole("[::1]:5000/a@" + digest) == "[::1]:5000/a@" + digest);
  CHECK(Must(oci::Reference::Parse("r.example/a:1@" + digest)).Selector() == digest);
}

TEST_CASE("OciReferencesCannotCarryAnythingElseIntoAUrl") {
  for (const char* text :
       {"", "r.example/", "r.example/../a", "r.example/a//b", "r.example/A", "r.example/a?x",
        "r.example/a:", "r.example/a:-x", "r.example/a@sha256:00", "r.example:x/a", "r.example/a b",
        "https://me:hunter2@r.example/a", "me:hunter2@r.example/a", "me:hunter2/x@r.example/a"}) {
    INFO(text);
    const Error error = MustFail(oci::Reference::Parse(text, "hub.example"));
    CHECK(error.message().find("hunter2") == std::string::npos);
  }
  CHECK_CONTAINS(MustFail(oci::Reference::Parse("node")).hint(), "default_prefix");
}

}  // namespace tidegate::test
