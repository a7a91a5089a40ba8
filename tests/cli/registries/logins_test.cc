#include <chrono>
#include <thread>

#include "cli/registries/operator_world.h"
#include "core/json_writer.h"
#include "core/text.h"
#include "core/toml.h"

namespace tidegate::test {
namespace {

std::string Basic(std::string_view login) {
  return "Basic " + ToBase64(login);
}

TEST_CASE("LoginInNpmrcIsTheOneThatNpmSends") {
  OperatorWorld world;
  world.registry().Publish({"a"});
  world.variables.emplace_back("CORP_TOKEN=from-variable");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"PLACE:_authToken=plain", "Bearer plain"},
      {"; note\r\nPLACE:_authToken = \"quoted;#\"\r\n", "Bearer quoted;#"},
      {"PLACE:_authToken=old\nPLACE:_authToken=${CORP_TOKEN} ; renewed", "Bearer from-variable"},
      {"PLACE:_auth=" + ToBase64("me:pw1"), Basic("me:pw1")},
      {"PLACE:username=me\nPLACE:_password='" + ToBase64("p:w") + "'", Basic("me:p:w")},
      {"PLACE:_auth=bWU6cHc=\nPLACE:_authToken=first", "Bearer first"},
      {"PLACEother/:_authToken=elsewhere\n//127.0.0.1/:_authToken=other-port", "none"},
  };
  for (const auto& [text, sent] : cases) {
    INFO(text);
    WriteFile(world.account() / ".npmrc", ReplaceAll(text, "PLACE", world.Place()));
    CHECK(world.Run({"vet", "npm:a"}).status == 0);
    CHECK(LastAuthorization(world.registry().server(), "/a") == sent);

    const std::size_t before = world.registry().server().CountRequests("/a");
    RunTool(World::Npm(),
            {"view", "a", "--no-update-notifier", "--registry", world.registry().url()},
            world.account(), world.variables);
    REQUIRE(world.registry().server().CountRequests("/a") > before);
    CHECK(LastAuthorization(world.registry().server(), "/a") == sent);
  }
}

TEST_CASE("LoginOfPipIsTheOneThatPipSends") {
  OperatorWorld world;
  world.index.Upload({"p"});
  const auto with = [&](std::string_view login) {
    return ReplaceAll(world.index.url(), "://", fmt::format("://{}@", login));
  };
  const std::string bare = "[global]\nindex-url = " + world.index.url();
  struct Case {
    std::string config;
    std::string netrc;
    std::string sent;
  };
  const std::vector<Case> cases = {
      {"[global]\r\nindex_url: " + with("me:p%40w") + "\r\n", "", Basic("me:p@w")},
      {"[global]\nindex-url =\n    " + with("only-a-token"), "", Basic("only-a-token:")},
      {bare,
       "# note\nmachine other.example login a password b\nmachine 127.0.0.1\n  login me\n"
       "  password \"two words\"\n",
       Basic("me:two words")},
      {bare, "machine other.example login a password b\n", "none"},
  };
  for (const Case& each : cases) {
    INFO(each.config << each.netrc);
    WriteFile(world.account() / ".config/pip/pip.conf", each.config);
    WriteFile(world.account() / ".netrc", each.netrc);
    CHECK(world.Run({"vet", "pypi:p"}).status == 0);
    CHECK(LastAuthorization(world.registry().server(), "/simple/p/") == each.sent);

    const std::size_t before = world.registry().server().CountRequests("/simple/p/");
    RunTool((World::Clients() / "bin/pip").string(),
            {"index", "versions", "p", "--no-cache-dir", "--disable-pip-version-check"},
            world.account(), world.variables);
    REQUIRE(world.registry().server().CountRequests("/simple/p/") > before);
    CHECK(LastAuthorization(world.registry().server(), "/simple/p/") == each.sent);
  }
}

TEST_CASE("LoginComesFromNoProjectFollowsNoRedirectAndIsKeptNowhere") {
  constexpr std::string_view kSecret = "Zq7operators9secret4Xk";
  OperatorWorld world;
  world.Depend({{"a"}});
  HttpServer files;
  files.Serve("/a.tgz", TarballOf({"a"}));
  HttpServer& server = world.registry().server();
  server.Handle(NpmRegistry::ArchivePath("a"), [&](const Request&) {
    return Response{302, "", {{"Location", files.url() + "a.tgz"}}};
  });
  world.SetPolicy("network.private_origins", "[" + TomlString(files.url()) + "]");
  WriteFile(world.project() / ".npmrc", world.Place() + ":_authToken=projects");
  const std::vector<std::string> plain = world.variables;
  for (const std::vector<std::string>& more : std::vector<std::vector<std::string>>{
           {"NPM_CONFIG_USERCONFIG=.npmrc"},
           {"npm_execpath=npm-cli.js", "npm_config_" + world.Place() + ":_authToken=projects"}}) {
    world.variables.insert(world.variables.end(), more.begin(), more.end());
    CHECK(world.Run({"vet", "npm:a"}).status == 0);
    CHECK(LastAuthorization(server, "/a") == "none");
    world.variables = plain;
  }

  std::filesystem::remove_all(world.home() / "archives");
  WriteFile(world.account() / ".npmrc",
            fmt::format("{}:_authToken={}\n{}:_authToken=unapproved\n", world.Place(), kSecret,
                        Cut(files.url(), ":").second));
  const ProcessOutput built = world.Run({"build"});
  CHECK(built.status == 0);
  CHECK(LastAuthorization(server, ".tgz") == fmt::format("Bearer {}", kSecret));
  CHECK(LastAuthorization(files, ".tgz") == "none");

  server.Handle("/b", [](const Request& request) {
    const std::string& sent = request.headers.at("authorization");
    return Response{
        403,
        Json::Object({{"error", "quarantined for " + sent + " or " + sent.substr(0, 20) + "..."}})
            .Compact()};
  });
  const ProcessOutput refused = world.Run({"vet", "npm:b"});
  const std::string said = refused.out + refused.err;
  CHECK_CONTAINS(said, "HTTP 403 (quarantined for Bearer [hidden] or Bearer [hidden])");
  CHECK_CONTAINS(said, "renew the login in " + (world.account() / ".npmrc").string());
  const std::string doctor = world.Run({"doctor"}).out;
  CHECK_CONTAINS(doctor, "with the login in");
  const std::string part(kSecret.substr(0, 10));
  CHECK_FALSE(Contains(built.out + built.err + said + doctor, part));
  CHECK(RunTool("grep", {"-rl", part, world.home(), world.project()}).status == 1);
}

TEST_CASE("RefusalSaysWhichLoginIsMissing") {
  OperatorWorld world;
  world.registry().server().Handle("/a", [](const Request&) { return Response{401}; });
  const auto next_step = [&] {
    return world.Ask({"vet", "npm:a"}).FindingOf("a")["next_step"].Text();
  };
  CHECK_CONTAINS(next_step(), "no login was sent");
  WriteFile(world.account() / ".npmrc", world.Place() + ":_authToken=${CORP_TOKEN}");
  CHECK_CONTAINS(next_step(), "export CORP_TOKEN");
  CHECK(LastAuthorization(world.registry().server(), "/a") == "none");
}

TEST_CASE("ScopeGoesToItsOwnRegistryOrNowhere") {
  OperatorWorld world;
  NpmRegistry corp;
  NpmRegistry rogue;
  corp.Publish({"@corp/ui", "1.0.0", R"("dependencies":{"a":"1"})"});
  world.registry().Publish({"a"});
  // Nexus advises the bare key.
  const std::string npmrc = fmt::format(
      "registry={}\n_auth={}\n@corp:registry={}\n{}:_authToken=corps\n", world.registry().url(),
      ToBase64("me:pw"), corp.url(), Cut(corp.url(), ":").second);
  WriteFile(world.account() / ".npmrc", npmrc);

  // A policy that names its registry has approved no other.
  const Reply unbound = world.Ask({"vet", "npm:@corp/ui"});
  CHECK(unbound.status == 4);
  CHECK_CONTAINS(unbound.text, "[[npm.bind]]");
  CHECK(corp.server().connections() == 0);

  world.SetPolicy("npm.registry", R"("")");
  CHECK(world.Run({"build", "npm:@corp/ui"}).status == 0);
  CHECK(LastAuthorization(corp.server(), ".tgz") == "Bearer corps");
  CHECK(LastAuthorization(world.registry().server(), ".tgz") == Basic("me:pw"));

  WriteFile(world.account() / ".npmrc",
            fmt::format("{0}@corp:registry={1}\n@later:registry={1}\n", npmrc, rogue.url()));
  CHECK(world.Run({"vet", "npm:@corp/ui"}).status == 0);
  CHECK_CONTAINS(world.Ask({"vet", "npm:@later/x"}).text, "which is not approved");
  CHECK(rogue.server().connections() == 0);
  CHECK(world.registry().server().CountRequests("@") == 0);
}

TEST_CASE("ScopeThatAProjectKeepsElsewhereIsNotSentToTheMainRegistry") {
  const auto [file, setting] =
      GENERATE(std::pair(".npmrc", "@corp:registry = URL\n"),
               std::pair(".yarnrc.yml", "npmScopes:\n  corp:\n    npmRegistryServer: URL\n"),
               std::pair("bunfig.toml", "[install.scopes]\ncorp = { url = 'URL' }\n"));
  const std::map<std::string, std::string> managers = {
      {".npmrc", "npm@11.0.0"}, {".yarnrc.yml", "yarn@4.0.0"}, {"bunfig.toml", "bun@1.2.0"}};
  OperatorWorld world;
  NpmRegistry corp;
  corp.Publish({"@corp/ui"});
  world.SetPolicy("npm.registry", R"("")");
  WriteFile(world.home() / "upstreams.toml",
            "npm.registry = " + TomlString(world.registry().url()));
  WriteFile(world.project() / file, ReplaceAll(setting, "URL", corp.url()));
  WriteFile(world.project() / "package.json",
            fmt::format(R"({{"packageManager": "{}", "dependencies": {{"@corp/ui": "1"}}}})",
                        managers.at(file)));
  CHECK_CONTAINS(world.Ask({"vet"}).text, "the project's settings send @corp to");
  CHECK(corp.server().connections() == 0);

  world.SetPolicy("npm.bind", fmt::format("[{{names = ['@corp'], registry = '{}'}}]", corp.url()));
  CHECK(world.Ask({"vet"}).RulesOf("@corp/ui").empty());
  CHECK(corp.server().CountRequests("@corp/ui") > 0);
  CHECK(world.registry().server().CountRequests("@corp") == 0);
}

TEST_CASE("RegistryWithAPasswordInItsUrlIsFoundAndSavedWithoutIt") {
  OperatorWorld world;
  world.registry().Publish({"a"});
  world.SetPolicy("npm.registry", R"("")");
  WriteFile(world.account() / ".npmrc", "registry=http://me:hunter2@" + world.Place().substr(2));
  CHECK(world.Run({"vet", "npm:a"}).status == 0);
  CHECK(LastAuthorization(world.registry().server(), "/a") == Basic("me:hunter2"));
  CHECK_FALSE(Contains(Slurp(world.home() / "upstreams.toml"), "hunter2"));
}

TEST_CASE("AuthoritiesOfNpmAndPipAreTrustedEachForItsOwn") {
  OperatorWorld world;
  REQUIRE(RunTool("openssl",
                  {"req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key.pem", "-out",
                   "ca.pem", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"},
                  world.account())
              .status == 0);
  HttpServer secure(Slurp(world.account() / "key.pem"), Slurp(world.account() / "ca.pem"));
  world.SetPolicy("npm.registry", TomlString(secure.url()));
  world.SetPolicy("pypi.index", TomlString(secure.url()));
  const auto rules = [&] {
    const Reply reply = world.Ask({"vet", "npm:a"});
    return reply.RulesOf("a") + " " + world.Ask({"vet", "pypi:p"}).RulesOf("p");
  };
  CHECK(rules() == "could-not-check:error could-not-check:error");
  WriteFile(world.account() / ".npmrc", "cafile=~/ca.pem");
  CHECK(rules() == "not-found:deny could-not-check:error");
  WriteFile(world.account() / ".pip/pip.conf",
            "[global]\ncert = " + (world.account() / "ca.pem").string());
  CHECK(rules() == "not-found:deny not-found:deny");
}

TEST_CASE("ServerPicksUpARenewedTokenWithoutARestart") {
  OperatorWorld world;
  world.registry().Publish({"before"});
  world.registry().Publish({"after"});
  WriteFile(world.account() / ".npmrc", world.Place() + ":_authToken=old");
  world.Start();
  CHECK(world.Get("/npm/before").status == 200);
  CHECK(LastAuthorization(world.registry().server(), "/before") == "Bearer old");
  WriteFile(world.account() / ".npmrc", world.Place() + ":_authToken=renewed");
  std::this_thread::sleep_for(std::chrono::milliseconds(1100));
  CHECK(world.Get("/npm/after").status == 200);
  CHECK(LastAuthorization(world.registry().server(), "/after") == "Bearer renewed");
}

}  // namespace
}  // namespace tidegate::test
