#include "gate/feeds/feed_settings.h"

#include <algorithm>
#include <array>

#include "core/process.h"
#include "core/text.h"
#include "registry-mirror/upstream.h"
#include "registry-mirror/url.h"

namespace tidegate {
namespace {

constexpr std::array<std::string_view, 4> kFormatNames = {"osv", "known-typo", "hallucinated",
                                                          "popular"};
constexpr std::size_t kMaxNameBytes = 64;

FeedSource ReadSource(SettingsReader& table, const Path& policy_folder) {
  const auto text_of = [&](std::string_view key) {
    std::string text;
    table.Read(key, text);
    return text;
  };
  const auto check = [&](std::string_view key, const Status& status) {
    if (!status) table.Reject(key, status.error().message());
  };
  FeedSource source{.name = text_of("name")};
  check("name", CheckFeedName(source.name));
  check("url", source.SetLocation(text_of("url"), policy_folder));
  check("format", source.SetFormat(text_of("format")));
  check("ecosystem", source.SetEcosystem(text_of("ecosystem")));
  table.Read("top", source.top, 1, 1'000'000);
  return source;
}

Status CheckBucketUrl(std::string_view url) {
  if (!Contains(url, "://") || Contains(url, "?"))
    return Error(Code::kBadInput, "must be the URL of a copy of OSV's bucket, with no query");
  return FeedSource().SetLocation(url, {});
}

}  // namespace

std::string_view NameOf(FeedFormat format) {
  return kFormatNames[static_cast<std::size_t>(format)];
}

Status FeedSource::SetLocation(std::string_view url_or_path, const Path& relative_to) {
  if (url_or_path.empty()) return Error(Code::kBadInput, "a feed needs a URL, a file or a folder");
  if (Contains(url_or_path, "://")) {
    const Url parsed = TRY(Url::Parse(url_or_path).As(Code::kBadInput));
    if (!parsed.is_https() && !IsLoopbackHost(parsed.host())) {
      return Error(Code::kBadInput, "{} is plain http; a feed needs https", parsed.origin());
    }
    url = parsed.secret_text();
    return Ok{};
  }
  std::error_code error;
  url = std::filesystem::absolute(relative_to / url_or_path, error);
  if (error) return Error(Code::kBadInput, "cannot locate {}: {}", url_or_path, error.message());
  while (url.size() > 1 && url.ends_with('/')) url.pop_back();
  url = ReplaceAll(url, "/./", "/");
  return Ok{};
}

Status FeedSource::SetFormat(std::string_view text) {
  if (text.empty()) return Ok{};
  const auto* found = std::ranges::find(kFormatNames, ToLower(text));
  if (found == kFormatNames.end()) {
    return Error(Code::kBadInput, "'{}' is not a feed format; choose from {}", text,
                 Join(kFormatNames, ", "));
  }
  format = static_cast<FeedFormat>(found - kFormatNames.begin());
  return Ok{};
}

Status FeedSource::SetEcosystem(std::string_view text) {
  if (text.empty()) return Ok{};
  ecosystem = EcosystemNamed(text);
  if (std::ranges::count(SpecEcosystems(), ecosystem) > 0) return Ok{};
  return Error(Code::kBadInput, "a feed's ecosystem is {}, not '{}'", FeedEcosystems(), text);
}

std::string FeedSource::Redacted() const {
  return IsRemote() ? WithoutSecrets(url) : url;
}

const FeedSource* FeedSettings::SourceNamed(std::string_view name) const {
  const auto found = std::ranges::find(sources, name, &FeedSource::name);
  return found == sources.end() ? nullptr : &*found;
}

Status CheckFeedName(std::string_view name) {
  if (!name.empty() && name.size() <= kMaxNameBytes && IsAlphanumeric(name.front()) &&
      IsAlphanumericOr(name, "-_.")) {
    return Ok{};
  }
  return Error(Code::kBadInput,
               "'{:.100}' cannot name a feed; use up to {} letters, digits, '-', '_' and '.', "
               "starting with a letter or digit",
               name, kMaxNameBytes);
}

std::string FeedEcosystems() {
  std::vector<std::string> names;
  for (const Ecosystem ecosystem : SpecEcosystems()) names.emplace_back(NameOf(ecosystem));
  return JoinWithOr(names);
}

void ReadFeedSettings(SettingsReader table, const Path& policy_folder, FeedSettings& settings) {
  table.Read("max_age_days", settings.max_age_days, 1, 1'000'000);
  table.Read("public", settings.use_public);
  table.Read("public_url", settings.public_url);
  for (SettingsReader& entry : table.Tables("source")) {
    FeedSource source = ReadSource(entry, policy_folder);
    if (settings.SourceNamed(source.name) != nullptr) {
      entry.Reject("name", fmt::format("another source is already named '{}'", source.name));
    }
    settings.sources.push_back(std::move(source));
  }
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
  for (const Ecosystem ecosystem : SpecEcosystems()) {
    // OSV no longer updates the folders of single releases.
    const std::string_view folder = Cut(ecosystem.traits().osv_name, ":").first;
    if (folder.empty()) continue;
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
