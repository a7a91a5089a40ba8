#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/npm/semver.h"
#include "registry-mirror/lineage.h"

namespace tidegate::npm {

/// Who published a release, how, and after what. What the registry leaves out is empty.
struct Publishing {
  static Publishing Read(std::string_view fields);
  void AppendTo(std::string& fields) const;

  std::string publisher;
  /// By a CI job that the registry trusts, with no person's token.
  bool is_trusted_publishing = false;
  bool has_provenance = false;
  /// Those who could publish then. Kept only if the registry does not say who can now.
  std::vector<std::string> maintainers;
  /// dist.signatures, as JSON text.
  std::string signatures;
  std::string repository;
  std::string commit;
  std::vector<EarlierRelease> earlier;
  /// If its publisher is new to the package, the last release before they came.
  std::optional<EarlierRelease> before_publisher;
};

/// What a packument says of one release besides its record. Views but `version` are JSON text, and
/// any of them may be malformed without spoiling the others.
struct ListedRelease {
  std::string_view version;
  Timestamp published = 0;
  std::size_t script_count = 0;
  bool has_install_script = false;
  bool has_provenance = false;
  bool is_for_platform = false;
  std::string_view user;
  std::string_view maintainers;
  std::string_view repository;
  std::string_view commit;
  std::string_view signatures;
};

/// The names in a list of maintainers, which is JSON text.
std::vector<std::string> AccountsIn(std::string_view list);

/// For how long after their first release of a package a publisher is new to it.
inline constexpr std::int64_t kNewcomerSeconds = 30 * kSecondsPerDay;

/// Relates the releases of a package to each other. It is done once, when a packument arrives, so
/// that a command which needs one release reads no other.
class History {
 public:
  /// `releases` must outlive it.
  explicit History(const std::vector<ListedRelease>& releases);

  Publishing Describe(std::size_t index);

 private:
  struct User {
    std::string name;
    bool is_trusted = false;
  };
  /// The date, then the place in the packument, which tells apart releases of one second.
  using Moment = std::pair<Timestamp, std::size_t>;

  const User& UserOf(std::size_t index);
  Moment MomentOf(std::size_t index) const { return {releases_[index].published, index}; }
  /// How many of `stable_` are lower than it.
  std::size_t CountLower(std::size_t index) const;
  EarlierRelease AsEarlier(std::size_t other, std::size_t index) const;
  std::optional<EarlierRelease> BeforePublisher(std::size_t index);

  const std::vector<ListedRelease>& releases_;
  std::vector<std::optional<Version>> versions_;
  /// Those that are not prereleases, lowest first.
  std::vector<std::size_t> stable_;

  std::map<std::string, Moment> first_by_publisher_;
  /// By JSON text, which most releases share.
  std::unordered_map<std::string_view, User> users_;
  std::unordered_map<std::string_view, std::string> repositories_;
};

}  // namespace tidegate::npm
