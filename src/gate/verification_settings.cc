#include "gate/verification_settings.h"

#include "core/text.h"
#include "verifier/npm/registry_signature.h"

namespace tidegate {
namespace {

void ReadForge(SettingsReader& table, ForgePolicy& forge) {
  table.Read("host", forge.host);
  forge.host = ToLower(forge.host);
  if (forge.host.empty() || !IsAlphanumericOr(forge.host, ".-:")) {
    return table.Reject("host", R"(must be a host's name, such as "forge.example")");
  }
  std::string address = fmt::format("https://{}/", forge.host);
  table.Read("url", address);
  Result<Url> url = Url::Parse(address);
  if (!url) return table.Reject("url", url.error().message());
  forge.access.url = *std::move(url);

  forge.archive_path = "{repository}/archive/{ref}.tar.gz";
  table.Read("archive_path", forge.archive_path);
  if (!Contains(forge.archive_path, "{repository}") || !Contains(forge.archive_path, "{ref}")) {
    table.Reject("archive_path", "must hold {repository} and {ref}");
  }
  table.Read("token_env", forge.access.token_env);
  table.Read("allow_http", forge.access.allow_http);
  table.Read("file_origins", forge.access.file_origins);
  for (std::string& origin : forge.access.file_origins) {
    const Result<Url> parsed = Url::Parse(origin);
    if (!parsed) return table.Reject("file_origins", parsed.error().message());
    origin = parsed->origin();
  }
}

}  // namespace

void ReadSigningKeys(SettingsReader& table, RegistryPolicy& registry) {
  table.Read("signing_keys", registry.signing_keys);
  if (const auto keys = npm::RegistryKeys::Pinned(registry.signing_keys); !keys) {
    table.Reject("signing_keys", keys.error().message());
  }
}

void ReadForges(SettingsReader& root, std::vector<ForgePolicy>& forges) {
  for (SettingsReader& table : root.Tables("forge")) ReadForge(table, forges.emplace_back());
}

}  // namespace tidegate
