#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/file.h"
#include "core/package_id.h"
#include "core/settings_reader.h"

namespace tidegate {

/// What a feed's entries mean. How they are written is recognised from the content.
enum class FeedFormat : std::uint8_t { kOsv, kKnownTypo, kHallucinated, kPopular };

/// "osv", "known-typo", "hallucinated" or "popular".
std::string_view NameOf(FeedFormat format);

/// Where a feed comes from, and how to read it.
struct FeedSource {
  static constexpr std::int64_t kDefaultTop = 15'000;

  /// These take settings as a user writes them. An empty format or ecosystem changes nothing.
  Status SetLocation(std::string_view url_or_path, const Path& relative_to);
  Status SetFormat(std::string_view text);
  Status SetEcosystem(std::string_view text);

  bool IsRemote() const { return !url.starts_with('/'); }
  /// The location without a query, which may hold a token.
  std::string Redacted() const;

  std::string name;
  /// An http or https URL, or the absolute path of a file or folder.
  std::string url;
  /// Nothing if the content is to say.
  std::optional<FeedFormat> format;
  /// The ecosystem of names that state none. Entries of another are left out.
  std::optional<Ecosystem> ecosystem;
  /// How many names of a popularity list count as popular, in each ecosystem.
  std::int64_t top = kDefaultTop;
  /// Whether `url` is the all.zip of `ecosystem` in OSV's bucket, or in a copy of it.
  bool is_public = false;
};

struct FeedSettings {
  const FeedSource* SourceNamed(std::string_view name) const;

  std::int64_t max_age_days = 7;
  bool use_public = false;
  std::string public_url;
  /// The policy's, then the public ones.
  std::vector<FeedSource> sources;
};

/// A name that passes is safe as a file's name.
Status CheckFeedName(std::string_view name);

/// For messages: the names of the ecosystems that a feed may be about.
std::string FeedEcosystems();

/// Reads a policy's [feeds] table over `settings`. Paths are relative to `policy_folder`.
void ReadFeedSettings(SettingsReader table, const Path& policy_folder, FeedSettings& settings);

/// Adds the public feeds to the sources, if they are wanted. `table` is the operator's [feeds];
/// where it does not say, $TIDEGATE_PUBLIC_FEEDS does.
Status AddPublicFeeds(JsonView table, FeedSettings& settings);

}  // namespace tidegate
