#include "fuzz/targets.h"

namespace tidegate::test {

const std::map<std::string, FuzzTarget>& FuzzTargets() {
  static const std::map<std::string, FuzzTarget> targets = {
      {"archives", FuzzArchives},
      {"base-layers", FuzzBaseLayers},
      {"code", FuzzCode},
      {"debian-index", FuzzDebianIndex},
      {"erofs", FuzzErofs},
      {"git-packs", FuzzGitPacks},
      {"guest-replies", FuzzGuestReplies},
      {"markers", FuzzMarkers},
      {"npm-lockfiles", FuzzNpmLockfiles},
      {"oci", FuzzOci},
      {"patches", FuzzPatches},
      {"python-projects", FuzzPythonProjects},
      {"ranges", FuzzRanges},
      {"registry-pages", FuzzRegistryPages},
      {"shell", FuzzShell},
      {"versions", FuzzVersions},
  };
  return targets;
}

}  // namespace tidegate::test
