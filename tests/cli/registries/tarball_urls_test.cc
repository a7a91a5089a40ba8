#include "cli/registries/operator_world.h"
#include "core/text.h"

namespace tidegate::test {
namespace {

TEST_CASE("LockfileMayHoldTheRegistrysOwnUrlInAnyForm") {
  struct Form {
    std::string name;
    std::string path;
    bool is_known;
  };
  const Form form =
      GENERATE(Form{"@corp/ui", "api/packages/corp/npm/%40corp%2Fui/-/1.0.0/ui-1.0.0.tgz", true},
               Form{"@jsr/std__path", "~/11/@jsr/std__path/1.0.0.tgz", true},
               Form{"ui", "blobs/4711", false});
  OperatorWorld world;
  HttpServer& server = world.registry().server();
  const std::string archive = TarballOf({form.name});
  const std::string url = server.url() + form.path;
  server.Serve("/" + PercentDecoded(form.path), archive);
  server.Serve("/" + form.name,
               fmt::format(R"({{"time":{{"1.0.0":"2020-01-01T00:00:00Z"}},"versions":{{"1.0.0":
                   {{"name":"{}","version":"1.0.0","dist":{{"integrity":"{}","tarball":"{}"}}}}}}}})",
                           form.name, IntegrityOf(archive), url));
  const auto lock_with = [&](const std::string& resolved) {
    world.WriteLock({{"node_modules/" + form.name,
                      fmt::format(R"("version":"1.0.0","resolved":"{}","integrity":"{}")", resolved,
                                  IntegrityOf(archive))}});
  };
  lock_with(url);
  CHECK(world.Run({"vet"}).status == 0);
  CHECK(world.Run({"build"}).status == 0);
  CHECK(world.Run({"vet", "--names-only"}).status == (form.is_known ? 0 : 1));

  lock_with(form.is_known ? ReplaceAll(url, "1.0.0", "6.6.6") : url + "2");
  CHECK(world.Ask({"vet"}).RulesOf(form.name) == "source:deny");
}

}  // namespace
}  // namespace tidegate::test
