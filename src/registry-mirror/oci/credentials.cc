#include "registry-mirror/oci/credentials.h"

#include "core/json_reader.h"
#include "core/limits.h"
#include "core/process.h"
#include "core/text.h"

namespace tidegate::oci {
namespace {

Result<Credentials> FromVariable(const std::string& name) {
  const std::string value(Trim(GetEnv(name).value_or("")));
  if (value.empty()) {
    return Error(Code::kUnavailable, "the variable that token_env names is not set")
        .Hint("export user:password or a token under that name");
  }
  return Contains(value, ":") ? Credentials{.login = value} : Credentials{.bearer_token = value};
}

/// Docker writes a key as a host, as a URL, or as the URL of the registry's old index.
bool IsKeyOf(std::string_view key, const std::string& registry) {
  const std::string host =
      ToLower(Cut(Contains(key, "://") ? Cut(key, "://").second : key, "/").first);
  return host == registry || (host == "index." + registry && key.ends_with("/v1/"));
}

std::pair<std::string_view, JsonView> EntryOf(JsonView table, const std::string& registry) {
  if (table[registry]) return {registry, table[registry]};
  for (const auto& member : table.Members()) {
    if (IsKeyOf(member.first, registry)) return member;
  }
  return {registry, {}};
}

Result<Credentials> FromHelper(const std::string& helper, std::string_view server) {
  const std::string name = "docker-credential-" + helper;
  const std::optional<Path> program =
      IsAlphanumericOr(helper, "._-") ? FindProgram(name) : std::nullopt;
  if (!program) {
    return Error(Code::kUnavailable, "it names {:.100}, which is not on PATH", name)
        .Hint("install that credential helper, or set the registry's token_env in the policy");
  }
  const ProcessOutput output = TRY(RunProcess({*program, {"get"}, CurrentEnvironment()}, server));
  if (output.status != 0 && Contains(output.out, "credentials not found")) return Credentials{};
  const Result<JsonDocument> answer = JsonDocument::Parse(output.out);
  if (output.status != 0 || !answer) {
    return Error(Code::kUnavailable, "{} gave no credentials (exit status {})", name, output.status)
        .Hint("sign in again with `docker login`");
  }
  const std::string user = (*answer)["Username"].Text();
  const std::string secret = (*answer)["Secret"].Text();
  if (secret.empty()) return Credentials{};
  return user == "<token>" ? Credentials{.refresh_token = secret}
                           : Credentials{.login = user + ":" + secret};
}

Result<Credentials> FromDockerConfig(const Path& file, const std::string& registry) {
  const std::string text = TRY(ReadFile(file, limits::kManifestBytes));
  if (Trim(text).empty()) return Credentials{};
  const Result<JsonDocument> config = JsonDocument::Parse(text);
  // The parser's own message might quote a secret.
  if (!config) return Error(Code::kBadInput, "it is not JSON").Hint("mend or remove that file");
  const auto [server, entry] = EntryOf((*config)["auths"], registry);
  const std::string own_helper = EntryOf((*config)["credHelpers"], registry).second.Text();
  if (!own_helper.empty()) return FromHelper(own_helper, server);

  const std::optional<std::string> login = FromBase64(entry["auth"].Text());
  if (!login) {
    return Error(Code::kBadInput, "the auth of {} is not base64", registry)
        .Hint("sign in again with `docker login`");
  }
  Credentials found{*login, entry["identitytoken"].Text(), entry["registrytoken"].Text()};
  if (found.login.empty() && entry["password"]) {
    found.login = entry["username"].Text() + ":" + entry["password"].Text();
  }
  const std::string store = (*config)["credsStore"].Text();
  if (found.IsAnonymous() && !store.empty()) return FromHelper(store, server);
  return found;
}

}  // namespace

Result<Credentials> FindCredentials(const std::string& registry, const Upstream& upstream) {
  if (!upstream.token_env.empty()) return FromVariable(upstream.token_env);
  const std::optional<std::string> home = GetEnv("HOME");
  const std::string folder = GetEnv("DOCKER_CONFIG").value_or(home ? *home + "/.docker" : "");
  const Path file = Path(folder) / "config.json";
  if (folder.empty() || !Exists(file)) return Credentials{};
  return FromDockerConfig(file, registry).While(file.string());
}

}  // namespace tidegate::oci
