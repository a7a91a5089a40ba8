#include "registry-mirror/npm/history.h"

#include <algorithm>
#include <array>

#include "core/json_reader.h"
#include "core/text.h"
#include "registry-mirror/metadata_cache.h"

namespace tidegate::npm {
namespace {

constexpr std::array kPublishingTexts = {&Publishing::publisher, &Publishing::signatures,
                                         &Publishing::repository, &Publishing::commit};

/// One letter for each trait that it has, and an "s" for each script.
void AppendEarlier(const EarlierRelease& release, bool is_before_publisher, std::string& fields) {
  std::string traits(release.script_count, 's');
  if (release.is_compatible) traits += 'c';
  if (release.has_provenance) traits += 'p';
  if (release.is_for_platform) traits += 'n';
  if (is_before_publisher) traits += 'b';
  AppendField(fields, release.version);
  AppendField(fields, traits);
}

}  // namespace

void Publishing::AppendTo(std::string& fields) const {
  for (const auto member : kPublishingTexts) AppendField(fields, this->*member);
  AppendField(fields, std::string(is_trusted_publishing ? "t" : "") + (has_provenance ? "p" : ""));
  AppendField(fields, Join(maintainers, "\n"));
  for (const EarlierRelease& release : earlier) AppendEarlier(release, false, fields);
  if (before_publisher) AppendEarlier(*before_publisher, true, fields);
}

Publishing Publishing::Read(std::string_view fields) {
  const auto take = [&] { return TakeField(fields).value_or(""); };
  Publishing publishing;
  for (const auto member : kPublishingTexts) publishing.*member = take();
  const std::string_view flags = take();
  publishing.is_trusted_publishing = Contains(flags, "t");
  publishing.has_provenance = Contains(flags, "p");
  for (const std::string_view name : Words(take(), "\n")) publishing.maintainers.emplace_back(name);
  while (const std::optional<std::string_view> version = TakeField(fields)) {
    const std::string_view traits = take();
    EarlierRelease release{.version = std::string(*version),
                           .is_compatible = Contains(traits, "c"),
                           .script_count = traits.rfind('s') + 1,
                           .has_provenance = Contains(traits, "p"),
                           .is_for_platform = Contains(traits, "n")};
    if (Contains(traits, "b")) {
      publishing.before_publisher = std::move(release);
    } else {
      publishing.earlier.push_back(std::move(release));
    }
  }
  return publishing;
}

namespace {

constexpr std::size_t kMostMaintainers = 1000;

std::optional<JsonDocument> ParseIfGiven(std::string_view text) {
  if (text.empty()) return std::nullopt;
  Result<JsonDocument> json = JsonDocument::Parse(text);
  return json ? std::optional(*std::move(json)) : std::nullopt;
}

/// From {"name": …} or "name <address>".
std::string AccountOf(JsonView person) {
  const std::string text = (person.IsObject() ? person["name"] : person).Text();
  return fmt::format("{:.100}", Trim(Cut(text, "<").first));
}

std::string RepositoryUrlIn(std::string_view text) {
  const std::optional<JsonDocument> json = ParseIfGiven(text);
  if (!json) return "";
  return fmt::format("{:.300}", (json->root().IsObject() ? (*json)["url"] : json->root()).Text());
}

bool AreCompatible(const Version& a, const Version& b) {
  return a.major == b.major && (a.major != 0 || a.minor == b.minor);
}

}  // namespace

std::vector<std::string> AccountsIn(std::string_view list) {
  std::vector<std::string> names;
  const std::optional<JsonDocument> json = ParseIfGiven(list);
  for (const JsonView person : json ? json->root().Items() : std::vector<JsonView>()) {
    std::string name = Join(Words(AccountOf(person), "\t\n"), " ");
    if (!name.empty() && names.size() < kMostMaintainers) names.push_back(std::move(name));
  }
  return names;
}

History::History(const std::vector<ListedRelease>& releases) : releases_(releases) {
  versions_.reserve(releases.size());
  for (std::size_t index = 0; index < releases.size(); ++index) {
    versions_.push_back(Version::Parse(releases[index].version));
    if (versions_.back() && versions_.back()->prerelease.empty()) stable_.push_back(index);
    Moment& first =
        first_by_publisher_.try_emplace(UserOf(index).name, MomentOf(index)).first->second;
    first = std::min(first, MomentOf(index));
  }
  std::ranges::sort(stable_,
                    [&](std::size_t a, std::size_t b) { return *versions_[a] < *versions_[b]; });
}

const History::User& History::UserOf(std::size_t index) {
  const auto [known, is_new] = users_.try_emplace(releases_[index].user);
  if (const auto json = is_new ? ParseIfGiven(known->first) : std::nullopt) {
    known->second = {AccountOf(json->root()), (*json)["trustedPublisher"].IsObject()};
  }
  return known->second;
}

std::size_t History::CountLower(std::size_t index) const {
  if (!versions_[index]) return 0;
  const auto is_lower = [&](std::size_t other) { return *versions_[other] < *versions_[index]; };
  return std::ranges::partition_point(stable_, is_lower) - stable_.begin();
}

EarlierRelease History::AsEarlier(std::size_t other, std::size_t index) const {
  const ListedRelease& release = releases_[other];
  const bool lists_no_names = release.has_install_script && release.script_count == 0;
  return {.version = std::string(release.version),
          .is_compatible = AreCompatible(*versions_[other], *versions_[index]),
          .script_count = lists_no_names ? EarlierRelease::kAnyScripts : release.script_count,
          .has_provenance = release.has_provenance,
          .is_for_platform = release.is_for_platform};
}

std::optional<EarlierRelease> History::BeforePublisher(std::size_t index) {
  const User& user = UserOf(index);
  const Moment first = first_by_publisher_.at(user.name);
  const bool is_recent =
      first.second == index ||
      (first.first != 0 && releases_[index].published - first.first < kNewcomerSeconds);
  if (user.name.empty() || user.is_trusted || !is_recent) return std::nullopt;
  const std::size_t lower = CountLower(index);
  for (std::size_t step = 1; step <= std::min(lower, Lineage::kMostOffers); ++step) {
    const std::size_t other = stable_[lower - step];
    const std::string& name = UserOf(other).name;
    if (name == user.name || releases_[other].published > releases_[index].published) continue;
    // Two who take turns have each seen the other publish.
    if (name.empty() || MomentOf(other) > first) break;
    return AsEarlier(other, index);
  }
  return std::nullopt;
}

Publishing History::Describe(std::size_t index) {
  const ListedRelease& release = releases_[index];
  const auto [repository, is_new] = repositories_.try_emplace(release.repository);
  if (is_new) repository->second = RepositoryUrlIn(release.repository);
  Publishing publishing{.publisher = UserOf(index).name,
                        .is_trusted_publishing = UserOf(index).is_trusted,
                        .has_provenance = release.has_provenance,
                        .maintainers = AccountsIn(release.maintainers),
                        .signatures = std::string(release.signatures),
                        .repository = repository->second,
                        .before_publisher = BeforePublisher(index)};
  const std::string_view commit = Cut(Cut(release.commit, "\"").second, "\"").first;
  if ((commit.size() == 40 || commit.size() == 64) &&
      commit.find_first_not_of("0123456789abcdef") == std::string_view::npos) {
    publishing.commit = commit;
  }

  Lineage lineage(release.published);
  for (std::size_t lower = CountLower(index); lower > 0; --lower) {
    const std::size_t other = stable_[lower - 1];
    if (!lineage.Offer(other, releases_[other].published,
                       AreCompatible(*versions_[other], *versions_[index]))) {
      break;
    }
  }
  for (const std::size_t other : lineage.chosen()) {
    publishing.earlier.push_back(AsEarlier(other, index));
  }
  return publishing;
}

}  // namespace tidegate::npm
