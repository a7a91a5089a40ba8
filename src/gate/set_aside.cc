#include "gate/set_aside.h"

#include "core/pypi/traits.h"
#include "core/pypi/version.h"

namespace tidegate {
namespace {

/// To Python, 1.1 and 1.1.0 are one release.
bool AreSameRelease(const ReviewKey& a, const ReviewKey& b) {
  if (a.version == b.version || b.version.empty()) return true;
  const auto version = pypi::Version::Parse(a.version);
  return a.ecosystem == NameOf(pypi::kEcosystem) && version &&
         version == pypi::Version::Parse(b.version);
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

const Decision* SetAsideOf(const Gate& gate, const ReviewKey& key) {
  for (const Decision* decision : gate.DecisionsAbout(key.ecosystem, key.name)) {
    const ReviewKey& decided = decision->key;
    if (decision->approved && decided.rule == NameOf(Rule::kSetAside) &&
        decided.detail == key.detail && AreSameRelease(decided, key)) {
      return decision;
    }
  }
  return nullptr;
}

}  // namespace tidegate
