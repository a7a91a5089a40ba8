#pragma once

#include <map>
#include <set>

#include "core/behaviour.h"
#include "core/digest.h"
#include "gate/policy.h"
#include "gate/report.h"
#include "store/reviews.h"

namespace tidegate {

/// A download that a reviewer lets the scripts of one archive have. It is kept as an approval under
/// `script-network`, so that it is logged, exported and revoked like any other.
struct PinnedDownload {
  /// What tells that approval from others.
  std::string Detail() const;

  std::string url;
  Hash sha256;
};

/// Names a reviewer's decision that one advisory is wrong about one release. It holds no hash,
/// since an advisory too is about a version.
ReviewKey SetAsideKey(const Release& release, const std::string& advisory_id);
/// For the key of an advisory's finding.
ReviewKey SetAsideKey(ReviewKey finding);

/// The reviewers' decisions that are in force. Pointers are null for none.
class Decisions {
 public:
  /// Adds those in the policy's files. Where two disagree, the rejection stands.
  Decisions(std::vector<Decision> from_ledger, const Policy& policy, Timestamp now);

  const Decision* On(const ReviewKey& key) const;
  /// Under any rule.
  std::vector<const Decision*> About(Ecosystem ecosystem, const std::string& name) const;
  /// For a release's name, or for that release with those bytes.
  std::vector<const Decision*> ApprovalsFor(const Subject& release,
                                            const std::string& integrity) const;
  /// The approval for that release and advisory. With no version, that for any release, or a report
  /// on all versions would deny the name before one is chosen.
  const Decision* SetAsideOf(const ReviewKey& key) const;
  std::vector<PinnedDownload> DownloadsPinnedFor(const Release& release,
                                                 const std::string& integrity) const;
  /// The oldest that lets the host fetch `url` for the scripts of that archive.
  const Decision* ApprovalToFetch(const Release& release, const std::string& integrity,
                                  std::string_view url) const;
  bool SkipsScripts(const Release& release, const std::string& integrity) const;
  /// Whether a finding that waits is answered: directly, by downloads that are pinned or approved
  /// for all that its script asked for, or by its advisory being set aside.
  bool Answer(const ReviewKey& key) const;

 private:
  std::vector<const Decision*> NetworkApprovalsFor(const Release& release,
                                                   const std::string& integrity) const;

  std::map<ReviewKey, Decision> by_key_;
};

/// The detail of a finding about these deeds of a script, to which its approval is bound.
std::string FingerprintOf(const std::set<std::string>& deeds);
std::set<std::string> NetworkAttempts(const Behaviour& seen);

}  // namespace tidegate
