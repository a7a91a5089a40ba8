#include "gate/image_policy.h"

#include <algorithm>

#include "core/text.h"
#include "gate/url_settings.h"
#include "registry-mirror/oci/reference.h"

namespace tidegate {
namespace {

ImagePolicy::Registry ReadImageRegistry(SettingsReader& table) {
  ImagePolicy::Registry registry;
  table.Read("name", registry.name);
  registry.name = ToLower(registry.name);
  if (!oci::IsRegistryName(registry.name) || !oci::NamesRegistry(registry.name + "/")) {
    table.Reject("name", R"(must be a host as image references spell it, like "registry.example")");
  }
  // Parsing a URL loads libcurl, so the usual one is made only when the registry is used.
  ReadAccess(table, "url", registry.access);
  return registry;
}

}  // namespace

void ReadImagePolicy(SettingsReader table, const Path& policy_folder, ImagePolicy& images) {
  for (SettingsReader& entry : table.Tables("registry")) {
    ImagePolicy::Registry registry = ReadImageRegistry(entry);
    if (std::ranges::count(images.registries, registry.name, &ImagePolicy::Registry::name) > 0) {
      entry.Reject("name", fmt::format("'{}' is listed twice", registry.name));
    }
    images.registries.push_back(std::move(registry));
  }
  table.Read("default_prefix", images.default_prefix);
  if (!images.default_prefix.empty() &&
      !oci::Reference::Parse(images.default_prefix +
                             (images.default_prefix.ends_with('/') ? "name" : "/name"))) {
    table.Reject("default_prefix", R"(must be like "registry.example/library")");
  }

  table.Read("bases", images.bases);
  for (const std::string& pattern : images.bases) {
    const std::string name =
        pattern.ends_with("/*") ? pattern.substr(0, pattern.size() - 1) + "x" : pattern;
    if (const auto parsed = oci::Reference::Parse(name); !parsed || parsed->Name() != name)
      table.Reject("bases", R"(must be repositories, like "registry.example/library/*")");
  }

  std::string signing_key;
  table.Read("signing_key", signing_key);
  if (!signing_key.empty()) images.signing_key = policy_folder / signing_key;
  std::vector<std::string> trusted_keys;
  table.Read("trusted_keys", trusted_keys);
  for (const std::string& file : trusted_keys) images.trusted_keys.push_back(policy_folder / file);
  table.Read("require_signature", images.require_signature);
  if (images.require_signature && images.trusted_keys.empty()) {
    table.Reject("require_signature", "needs at least one file in trusted_keys");
  }
}

}  // namespace tidegate
