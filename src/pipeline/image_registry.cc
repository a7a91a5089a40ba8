#include "pipeline/image_registry.h"

#include <algorithm>

namespace tidegate {

Result<oci::Client> OpenRepository(Context& context, const oci::Reference& reference) {
  const std::vector<ImagePolicy::Registry>& approved = context.policy.images.registries;
  const auto found = std::ranges::find(approved, reference.registry, &ImagePolicy::Registry::name);
  if (found == approved.end()) {
    return Error(Code::kBadInput, "the policy does not approve the image registry {}",
                 reference.registry)
        .Hint(fmt::format(
            R"(the operator can add these two lines to it: [[images.registry]] name = "{}")",
            reference.registry));
  }
  const RegistryPolicy& access = found->access;
  const std::string usual =
      (access.allow_http ? "http://" : "https://") + oci::ApiHostOf(found->name);
  Url url = access.url ? *access.url : TRY(Url::Parse(usual));
  return oci::Client(context.http,
                     {std::move(url), access.token_env, access.allow_http, access.file_origins},
                     reference);
}

}  // namespace tidegate
