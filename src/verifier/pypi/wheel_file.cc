#include "verifier/pypi/wheel_file.h"

#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate::pypi {

std::string SitePackagesOf(std::string_view python) {
  return fmt::format("lib/{}/site-packages", python);
}

std::string ThroughLib64(std::string_view path) {
  return Consume(path, "lib64/") ? JoinPath("lib", path) : std::string(path);
}

std::string WheelFile::Location(std::string_view python) const {
  if (scheme == Scheme::kSitePackages) return JoinPath(SitePackagesOf(python), path);
  if (scheme == Scheme::kScripts) return JoinPath("bin", path);
  if (scheme == Scheme::kHeaders) return fmt::format("include/site/{}/{}", python, path);
  return ThroughLib64(path);
}

}  // namespace tidegate::pypi
