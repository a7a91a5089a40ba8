#include "gate/decisions.h"

#include <algorithm>

#include "core/digest.h"
#include "core/integrity.h"
#include "core/limits.h"
#include "core/text.h"
#include "gate/downloads.h"

namespace tidegate {
namespace {

bool IsApprovalOf(const Decision& decision, const Subject& release, const std::string& integrity) {
  if (!decision.approved) return false;
  if (decision.key.version.empty()) return true;
  if (decision.key.version != release.version) return false;
  if (release.ecosystem.traits().approval_covers_all_files) return true;
  const std::optional<Integrity> approved = Integrity::Parse(decision.key.integrity);
  const std::optional<Integrity> pinned = Integrity::Parse(integrity);
  return !approved || !pinned || !approved->Contradicts(*pinned);
}

constexpr std::string_view kDownloadMark = "download ";

std::string_view HostOf(std::string_view request) {
  const std::string_view authority = Cut(Cut(request, "://").second, "/").first;
  return Cut(authority, ":").first;
}

}  // namespace

ReviewKey SetAsideKey(const Release& release, const std::string& advisory_id) {
  return SetAsideKey({.ecosystem = std::string(NameOf(release.package.ecosystem())),
                      .name = release.package.name(),
                      .version = release.version,
                      .detail = advisory_id});
}

ReviewKey SetAsideKey(ReviewKey finding) {
  finding.rule = NameOf(Rule::kSetAside);
  finding.integrity.clear();
  return finding;
}

Decisions::Decisions(std::vector<Decision> from_ledger, const Policy& policy, Timestamp now) {
  from_ledger.insert(from_ledger.end(), policy.decisions.begin(), policy.decisions.end());
  for (const Decision& decision : from_ledger) {
    const bool is_forbidden = decision.approved && decision.key.rule == NameOf(Rule::kSetAside) &&
                              Blocks(policy.VerdictOf(Rule::kSetAside));
    if (!decision.IsInForce(now) || is_forbidden) continue;
    const auto [known, is_new] = by_key_.emplace(decision.key, decision);
    if (!is_new && !decision.approved) known->second = decision;
  }
}

const Decision* Decisions::On(const ReviewKey& key) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : &found->second;
}

std::vector<const Decision*> Decisions::About(Ecosystem ecosystem, const std::string& name) const {
  const ReviewKey first{std::string(NameOf(ecosystem)), name};
  std::vector<const Decision*> found;
  for (auto it = by_key_.lower_bound(first);
       it != by_key_.end() && it->first.ecosystem == first.ecosystem && it->first.name == name;
       ++it) {
    found.push_back(&it->second);
  }
  return found;
}

const Decision* Decisions::SetAsideOf(const ReviewKey& key) const {
  const std::optional<Ecosystem> ecosystem = EcosystemNamed(key.ecosystem);
  if (!ecosystem) return nullptr;
  for (const Decision* decision : About(*ecosystem, key.name)) {
    const ReviewKey& decided = decision->key;
    if (decision->approved && decided.rule == NameOf(Rule::kSetAside) &&
        decided.detail == key.detail &&
        (key.version.empty() ||
         ecosystem->traits().is_same_version(decided.version, key.version))) {
      return decision;
    }
  }
  return nullptr;
}

bool Decisions::Answer(const ReviewKey& key) const {
  if (On(key) != nullptr) return true;
  if (key.rule == NameOf(Rule::kVulnerability) || key.rule == NameOf(Rule::kMalware))
    return !key.detail.empty() && SetAsideOf(key) != nullptr;
  const std::optional<Ecosystem> ecosystem = EcosystemNamed(key.ecosystem);
  if (!ecosystem || key.rule != NameOf(Rule::kScriptNetwork)) return false;
  const Result<PackageId> package = PackageId::Parse(*ecosystem, key.name);
  if (!package) return false;
  const Release release{*package, key.version};
  ReviewKey attempts = key;
  if (const std::optional<DownloadReview> review = DownloadReview::Of(key)) {
    attempts.detail = review->fingerprint;
    if (On(attempts) != nullptr || std::ranges::all_of(review->folders, [&](auto& folder) {
          return ApprovalToFetch(release, key.integrity, folder) != nullptr;
        }))
      return true;
  }
  Behaviour asked;
  for (const PinnedDownload& download : DownloadsPinnedFor(release, key.integrity))
    asked.refused_requests.insert("GET " + download.url);
  return attempts.detail == FingerprintOf(NetworkAttempts(asked));
}

std::vector<const Decision*> Decisions::ApprovalsFor(const Subject& release,
                                                     const std::string& integrity) const {
  std::vector<const Decision*> decisions = About(release.ecosystem, release.name);
  std::erase_if(decisions, [&](const Decision* decision) {
    return !IsApprovalOf(*decision, release, integrity);
  });
  return decisions;
}

std::string PinnedDownload::Detail() const {
  return fmt::format("{}{} {}", kDownloadMark, sha256.Hex(), url);
}

std::vector<const Decision*> Decisions::NetworkApprovalsFor(const Release& release,
                                                            const std::string& integrity) const {
  std::vector<const Decision*> found = About(release.package.ecosystem(), release.package.name());
  std::erase_if(found, [&](const Decision* decision) {
    const ReviewKey& key = decision->key;
    return !decision->approved || key.rule != NameOf(Rule::kScriptNetwork) ||
           key.version != release.version ||
           key.integrity != Abridged(integrity, limits::kQuotedNameBytes);
  });
  return found;
}

const Decision* Decisions::ApprovalToFetch(const Release& release, const std::string& integrity,
                                           std::string_view url) const {
  const Decision* oldest = nullptr;
  for (const Decision* decision : NetworkApprovalsFor(release, integrity)) {
    const std::optional<DownloadReview> review = DownloadReview::Of(decision->key);
    if (review && review->Covers(url) &&
        (oldest == nullptr || decision->decided_at < oldest->decided_at))
      oldest = decision;
  }
  return oldest;
}

bool Decisions::SkipsScripts(const Release& release, const std::string& integrity) const {
  return std::ranges::any_of(NetworkApprovalsFor(release, integrity), [](const Decision* decision) {
    return decision->key == SkipKey(decision->key);
  });
}

std::vector<PinnedDownload> Decisions::DownloadsPinnedFor(const Release& release,
                                                          const std::string& integrity) const {
  std::vector<PinnedDownload> downloads;
  for (const Decision* decision : NetworkApprovalsFor(release, integrity)) {
    std::string_view detail = decision->key.detail;
    if (!Consume(detail, kDownloadMark)) continue;
    const auto [hex, url] = Cut(detail, " ");
    if (const auto sha256 = Hash::FromHex(HashAlgorithm::kSha256, hex))
      downloads.push_back({std::string(url), *sha256});
  }
  return downloads;
}

std::string FingerprintOf(const std::set<std::string>& deeds) {
  return Digest::Of(Join(deeds, std::string(1, '\0'))).Hex();
}

/// Queries are left out: they often hold a time or a random number, and no two runs would agree.
std::set<std::string> NetworkAttempts(const Behaviour& seen) {
  std::set<std::string> attempts = seen.connections;
  std::set<std::string> names = seen.names;
  for (const std::string& url : seen.downloads) names.erase(ToLower(HostOf(url)));
  for (const std::string& request : seen.refused_requests) {
    attempts.emplace(Cut(request, "?").first);
    names.erase(ToLower(HostOf(request)));
  }
  attempts.merge(names);
  return attempts;
}

}  // namespace tidegate
