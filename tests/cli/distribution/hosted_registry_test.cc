// Hosted registries, each as it departs from the distribution specification.

#include <map>
#include <mutex>

#include "cli/distribution/shipping.h"
#include "core/text.h"
#include "registry-mirror/oci/media_types.h"
#include "registry-mirror/oci/reference.h"

namespace tidegate::test {
namespace {

struct Quirks {
  std::string name;
  /// Of the referrers API, which then lists nothing.
  int referrers_status = 404;
  bool sends_subject_header = false;
  /// Of artifacts and configs. Layers may have any.
  bool takes_only_known_types = false;
  bool reads_tags_as_digests = false;
};

class HostedRegistry {
 public:
  explicit HostedRegistry(Quirks quirks) : quirks_(std::move(quirks)) {
    server.HandleOthers([this](const Request& request) {
      const std::scoped_lock lock(mutex_);
      return Answer(request);
    });
  }

  /// The value of images.registry in a policy that has it stand in for `name`.
  std::string As(std::string_view name) const {
    return fmt::format(R"([{{name = "{}", url = "{}"}}])", name, server.url());
  }

 private:
  Response Answer(const Request& request) {
    const std::string last(Split(request.path, "/").back());
    if (Contains(request.path, "/referrers/"))
      return {quirks_.referrers_status, R"({"manifests": []})"};
    if (request.method == "POST") return {202, "", {{"Location", "/upload"}}};
    if (request.method == "PUT" && request.path != "/upload")
      return PutManifest(last, request.body);
    if (request.method == "PUT") {
      stored_[Digest::Of(request.body).ToString()] = request.body;
      return {201};
    }
    const bool is_digest = quirks_.reads_tags_as_digests && !Contains(last, ".");
    const auto found = stored_.find(is_digest ? ReplaceAll(last, "sha256-", "sha256:") : last);
    return found == stored_.end() ? Response{404} : Response{200, found->second};
  }

  Response PutManifest(const std::string& selector, const std::string& text) {
    const JsonDocument json = *JsonDocument::Parse(text);
    for (const JsonView type : {json["artifactType"], json["config"]["mediaType"]}) {
      if (!quirks_.takes_only_known_types || !type || type.String() == oci::kConfigType) continue;
      return {400, fmt::format(R"({{"errors": [{{"code": "MANIFEST_INVALID", "message":
          "manifest invalid", "detail": "unknown media type: {}"}}]}})",
                               type.Text())};
    }
    stored_[selector] = stored_[Digest::Of(text).ToString()] = text;
    if (!quirks_.sends_subject_header || !json["subject"]) return {201};
    return {201, "", {{"OCI-Subject", json["subject"]["digest"].Text()}}};
  }

  Quirks quirks_;
  std::mutex mutex_;
  /// By digest or tag.
  std::map<std::string, std::string> stored_;

 public:
  /// Last, so that it stops before the rest is destroyed.
  HttpServer server;
};

TEST_CASE("ImageTravelsWithItsEvidenceThroughEachHostedRegistry") {
  World builder;
  builder.Depend({{"a"}});
  const std::string image = builder.Build();
  for (const Quirks& quirks :
       {Quirks{"GitLab", 404, true, true, true}, Quirks{"Artifactory", 406},
        Quirks{"ECR", 405, true}, Quirks{"one that always lists nothing", 200}}) {
    INFO(quirks.name);
    const HostedRegistry registry(quirks);
    builder.SetPolicy("images.registry", registry.As("r.example"));
    REQUIRE(OutcomeOf(builder.Ask({"image", "push", image, "r.example/app:1"})) == "0: ");
    const Reply again = builder.Ask({"image", "push", image, "r.example/app:1"});
    CHECK(again.json["transferred_bytes"].Integer() == 0);

    World puller;
    puller.SetPolicy("images.registry", registry.As("r.example"));
    Trust(puller, builder);
    CHECK(puller.Run({"image", "pull", "r.example/app:1"}).out == image + "\n");
  }
}

TEST_CASE("DockerHubsShortNamesAreInItsLibrary") {
  const std::string hub(oci::kDockerHub);
  CHECK(oci::ApiHostOf(hub) == "registry-1." + hub);
  CHECK(oci::ApiHostOf("r.example") == "r.example");
  CHECK(oci::LoginKeyOf(hub) == "https://index." + hub + "/v1/");
  CHECK(Must(oci::Reference::Parse("node", hub)).repository == "library/node");
  CHECK(Must(oci::Reference::Parse(hub + "/team/app")).repository == "team/app");
  CHECK(Must(oci::Reference::Parse("r.example/node")).repository == "node");

  const HostedRegistry registry({});
  World world;
  world.SetPolicy("images.registry", registry.As(hub));
  world.Run({"image", "pull", hub + "/node:24"});
  CHECK(registry.server.requests().at(0).path == "/v2/library/node/manifests/24");
}

TEST_CASE("ImageRegistrysReasonForARefusalIsShownWithoutTheLogin") {
  HostedRegistry registry({});
  World world;
  world.SetPolicy("images.registry", registry.As("r.example"));
  WriteFile(world.scratch("docker/config.json"),
            R"({"auths": {"r.example": {"username": "me", "password": "hunter2"}}})");
  world.variables.push_back("DOCKER_CONFIG=" + world.scratch("docker").string());
  const int status = GENERATE(403, 429);
  registry.server.Handle("/v2/app/manifests/1", [status](const Request& request) {
    if (!request.headers.contains("authorization"))
      return Response{401, "", {{"WWW-Authenticate", "Basic realm=r"}}};
    return Response{status, fmt::format(R"({{"errors": [{{"code": "DENIED", "message":
        "me:hunter2 is over the pull limit", "detail": "{}"}}]}})",
                                        request.headers.at("authorization"))};
  });
  CHECK_CONTAINS(
      OutcomeOf(world.Ask({"image", "pull", "r.example/app:1"})),
      fmt::format("HTTP {} (DENIED: me:[hidden] is over the pull limit: Basic [hidden])", status));
}

}  // namespace
}  // namespace tidegate::test
