#include "workflow/verification/carried.h"

#include <string_view>
#include <vector>

#include "core/npm/install_path.h"
#include "core/npm/traits.h"

namespace tidegate {

CarriedReleases CarriedAmong(const std::map<std::string, npm::PackageDescription>& packages) {
  CarriedReleases carried;
  for (const auto& [path, description] : packages) {
    if (path.empty()) continue;
    for (const std::string_view name :
         {npm::InstallPath::Parse(path)->name, std::string_view(description.manifest.name)}) {
      if (const Result<PackageId> id = PackageId::Parse(npm::kEcosystem, name)) {
        carried.emplace(path, Release{*id, description.manifest.version});
      }
    }
  }
  return carried;
}

void JudgeCarried(const Gate& gate, const Release& carrier, const CarriedReleases& carried,
                  Report& report) {
  for (const auto& [path, release] : carried) {
    if (const std::vector<Finding> findings = gate.JudgeListed(release); !findings.empty()) {
      report.Add(release, findings).via = {carrier.ToString()};
    }
  }
}

}  // namespace tidegate
