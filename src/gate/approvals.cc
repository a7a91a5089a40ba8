#include "gate/approvals.h"

#include "core/integrity.h"
#include "core/npm/traits.h"

namespace tidegate {
namespace {

bool IsApprovalOf(const Decision& decision, const Subject& release, const std::string& integrity) {
  if (!decision.approved) return false;
  if (decision.key.version.empty()) return true;
  if (decision.key.version != release.version) return false;
  // A decision on a Python release is bound to all of its files together.
  if (release.ecosystem != npm::kEcosystem) return true;
  const std::optional<Integrity> approved = Integrity::Parse(decision.key.integrity);
  const std::optional<Integrity> pinned = Integrity::Parse(integrity);
  return !approved || !pinned || !approved->Contradicts(*pinned);
}

}  // namespace

std::vector<const Decision*> ApprovalsFor(const Gate& gate, const Subject& release,
                                          const std::string& integrity) {
  std::vector<const Decision*> decisions =
      gate.DecisionsAbout(NameOf(release.ecosystem), release.name);
  std::erase_if(decisions, [&](const Decision* decision) {
    return !IsApprovalOf(*decision, release, integrity);
  });
  return decisions;
}

}  // namespace tidegate
