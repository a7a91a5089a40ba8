#include "api/mirror/packument_text.h"

#include <algorithm>
#include <ranges>

#include "api/mirror/refusal.h"
#include "core/text.h"
#include "registry-mirror/npm/registry.h"

namespace tidegate::api {
namespace {

/// Clients print all of the explanations, whichever version was asked for.
constexpr std::size_t kMostExplained = 20;

/// npm reads these versions only when no other matches, and then fails with the message.
Json RestrictionsJson(const PackageId& package, const mirror::NpmOffer& offer) {
  Json versions = Json::Object();
  std::vector<std::string> lines;
  for (const mirror::Withheld& left : offer.withheld) {
    versions.Add(left.version, Json::Object({{"name", package.name()}, {"version", left.version}}));
    if (lines.size() < kMostExplained) lines.push_back(WhyWithheld(package, left));
  }
  if (offer.withheld.size() > lines.size()) {
    lines.emplace_back("For an older release, `tidegate vet` gives the reason.");
  }
  return Json::Object({{"message", Join(lines, "\n")}, {"versions", std::move(versions)}});
}

}  // namespace

Json ManifestJson(const Release& release, const npm::ReleaseFacts& facts,
                  const PackumentForm& form) {
  Json json = Json::Object({{"name", release.package.name()}, {"version", release.version}});
  std::map<std::string_view, JsonView> members;
  for (const auto& [key, value] : facts.record.root().Members()) members[key] = value;
  for (const std::string_view key : {"name", "dist", "hasInstallScript"}) members.erase(key);
  if (form.is_abbreviated) {
    for (const std::string_view key : {"scripts", "license", "licenses"}) members.erase(key);
  }
  for (const auto& [key, value] : members) json.Add(key, Json(value));
  if (facts.record["hasInstallScript"].IsTrue() || !facts.record["scripts"].Members().empty()) {
    json.Add("hasInstallScript", true);
  }
  Json dist = Json::Object({{"tarball", form.base_url + npm::ArchivePath(release)}});
  if (facts.integrity) dist.Add("integrity", facts.integrity->ToString());
  if (const auto shasum = facts.record["dist"]["shasum"].String()) dist.Add("shasum", *shasum);
  json.Add("dist", std::move(dist));
  return json;
}

Json TagsJson(const mirror::NpmOffer& offer) {
  Json tags = Json::Object();
  for (const auto& [tag, version] : offer.tags) tags.Add(tag, version);
  return tags;
}

std::string PackumentText(const mirror::NpmOffer& offer, const PackumentForm& form) {
  const PackageId& package = offer.allowed.front().candidate.release.package;
  Json versions = Json::Object();
  Json times = Json::Object();
  Timestamp modified = 0;
  for (const npm::KnownRelease& known : std::views::reverse(offer.allowed)) {
    const Release& release = known.candidate.release;
    versions.Add(release.version, ManifestJson(release, known.facts, form));
    if (!known.facts.published) continue;
    modified = std::max(modified, *known.facts.published);
    if (!form.is_abbreviated) times.Add(release.version, FormatTimestamp(*known.facts.published));
  }
  Json tags = TagsJson(offer);
  if (form.explains_in_tags) {
    for (const auto& left : std::views::take(offer.withheld, kMostExplained)) {
      if (!offer.tags.contains(left.version)) tags.Add(left.version, WhyWithheld(package, left));
    }
  }
  Json json = Json::Object({{"name", package.name()}, {"dist-tags", std::move(tags)}});
  json.Add("versions", std::move(versions));
  if (modified != 0 && form.is_abbreviated) {
    json.Add("modified", FormatTimestamp(modified));
  } else if (modified != 0) {
    json.Add("time", times.Add("modified", FormatTimestamp(modified)));
  }
  if (!offer.withheld.empty()) json.Add("policyRestrictions", RestrictionsJson(package, offer));
  return json.Compact();
}

}  // namespace tidegate::api
