#include "gate/feeds/public_settings.h"

#include "core/npm/traits.h"
#include "core/process.h"
#include "core/pypi/traits.h"
#include "core/text.h"

namespace tidegate {
namespace {

Status CheckBucketUrl(std::string_view url) {
  if (!Contains(url, "://") || Contains(url, "?"))
    return Error(Code::kBadInput, "must be the URL of a copy of OSV's bucket, with no query");
  return FeedSource().SetLocation(url, {});
}

}  // namespace

void ReadPublicSettings(SettingsReader table, FeedSettings& settings) {
  table.Read("public", settings.use_public);
  table.Read("public_url", settings.public_url);
}

Status AddPublicFeeds(JsonView table, FeedSettings& settings) {
  constexpr const char* kVariable = "TIDEGATE_PUBLIC_FEEDS";
  const std::optional<std::string> variable = table["public"] ? std::nullopt : GetEnv(kVariable);
  if (variable == "off") settings.use_public = false;
  // The default is not checked: that would load libcurl for every command.
  if (table["public_url"]) {
    TRY(CheckBucketUrl(settings.public_url).While("feeds.public_url"));
  } else if (variable && settings.use_public) {
    TRY(CheckBucketUrl(*variable).While(kVariable).Hint("set it to `off` or a URL, or unset it"));
    settings.public_url = *variable;
  }
  if (!settings.use_public) return Ok{};
  for (const auto& [ecosystem, folder] :
       {std::pair(npm::kEcosystem, "npm"), std::pair(pypi::kEcosystem, "PyPI")}) {
    FeedSource source{.name = fmt::format("public-{}", NameOf(ecosystem)),
                      .url = fmt::format("{}{}{}/all.zip", settings.public_url,
                                         settings.public_url.ends_with('/') ? "" : "/", folder),
                      .format = FeedFormat::kOsv,
                      .ecosystem = ecosystem,
                      .is_public = true};
    if (settings.SourceNamed(source.name) == nullptr) settings.sources.push_back(std::move(source));
  }
  return Ok{};
}

}  // namespace tidegate
