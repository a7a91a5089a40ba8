// A release beside those before it: few honest updates gain native code, or a new thing to do.

#include "pipeline/admission.h"

namespace tidegate {

void Admission::CompareWithEarlier(const ReadableRelease& release, const EarlierOpener& open,
                                   ContentFacts& facts) const {
  if (!facts.holds.executables.empty()) facts.earlier = CompareNativeCode(release, open);
}

std::vector<EarlierArchive> Admission::CompareNativeCode(const ReadableRelease& release,
                                                         const EarlierOpener& open) const {
  using Native = EarlierArchive::Native;
  const std::optional<RegistryFacts>& registry = release.candidate().registry;
  std::vector<EarlierArchive> compared;
  if (!registry || !registry->publication) return compared;
  for (const EarlierRelease& earlier : registry->publication->earlier) {
    EarlierArchive& each =
        compared.emplace_back(EarlierArchive{earlier.version, earlier.is_compatible});
    // Packages for one platform are the largest, and native code is what they are for.
    if (earlier.is_for_platform) continue;
    each.native = Native::kUnknown;
    const Release before{release.package(), earlier.version};
    if (!ClearListed(before)) continue;
    if (const auto facts = open(ReadableRelease({before}), Compared::kNativeCode); !facts) {
      each.problem = facts.error().message();
    } else if (!*facts) {
      each.native = Native::kNotComparable;
    } else {
      each.native = (*facts)->executables.empty() ? Native::kAbsent : Native::kPresent;
    }
  }
  return compared;
}

}  // namespace tidegate
