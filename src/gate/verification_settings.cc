#include "gate/verification_settings.h"

#include "core/text.h"
#include "gate/url_settings.h"
#include "verifier/npm/registry_signature.h"

namespace tidegate {
namespace {

void ReadForge(SettingsReader& table, ForgePolicy& forge) {
  table.Read("host", forge.host);
  forge.host = ToLower(forge.host);
  if (forge.host.empty() || !IsAlphanumericOr(forge.host, ".-:")) {
    return table.Reject("host", R"(must be a host's name, such as "forge.example")");
  }
  ReadAccess(table, "url", forge.access);
  if (!forge.access.url) {
    Result<Url> usual = Url::Parse(fmt::format("https://{}/", forge.host));
    if (!usual) return table.Reject("host", usual.error().message());
    forge.access.url = *std::move(usual);
  }

  forge.archive_path = "{repository}/archive/{ref}.tar.gz";
  table.Read("archive_path", forge.archive_path);
  if (!Contains(forge.archive_path, "{repository}") || !Contains(forge.archive_path, "{ref}")) {
    table.Reject("archive_path", "must hold {repository} and {ref}");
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
