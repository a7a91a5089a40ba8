#include "fuzz/targets.h"

namespace tidegate::test {

const std::map<std::string, FuzzTarget>& FuzzTargets() {
  static const std::map<std::string, FuzzTarget> targets = {
      {"archives", FuzzArchives},
      {"debian-index", FuzzDebianIndex},
      {"guest-replies", FuzzGuestReplies},
      {"markers", FuzzMarkers},
      {"npm-lockfiles", FuzzNpmLockfiles},
      {"python-projects", FuzzPythonProjects},
      {"ranges", FuzzRanges},
      {"registry-pages", FuzzRegistryPages},
      {"shell", FuzzShell},
      {"versions", FuzzVersions},
  };
  return targets;
}

}  // namespace tidegate::test
