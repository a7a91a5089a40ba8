// The packages that an npm archive carries in node_modules folders of its own.
#pragma once

#include <map>
#include <string>

#include "gate/gate.h"
#include "gate/report.h"
#include "verifier/npm/package_archive.h"

namespace tidegate {

/// By path: first what code will require each as, then what it says it is.
using CarriedReleases = std::multimap<std::string, Release>;

CarriedReleases CarriedAmong(const std::map<std::string, npm::PackageDescription>& packages);

/// Adds to `report` those that a list, an advisory or a rejection names.
void JudgeCarried(const Gate& gate, const Release& carrier, const CarriedReleases& carried,
                  Report& report);

}  // namespace tidegate
