#include "core/pypi/filename.h"

#include "core/limits.h"
#include "core/pypi/traits.h"
#include "core/text.h"

namespace tidegate::pypi {
namespace {

/// Names and versions may both hold dashes, so only the known name tells where it ends.
std::string_view AfterName(const PackageId& package, std::string_view filename) {
  for (std::size_t dash = filename.find('-'); dash != std::string_view::npos;
       dash = filename.find('-', dash + 1)) {
    if (NormalizeName(filename.substr(0, dash)) == package.name()) {
      return filename.substr(dash + 1);
    }
  }
  return {};
}

}  // namespace

std::optional<Version> VersionInFilename(const PackageId& package, std::string_view filename) {
  if (filename.size() > limits::kFileNameBytes || Contains(filename, "/")) return std::nullopt;
  const std::string_view rest = AfterName(package, filename);
  if (rest.ends_with(".whl")) {
    // Older tools wrote the dash of "1.0-1" as an underscore.
    return Version::Parse(ReplaceAll(Cut(rest, "-").first, "_", "-"));
  }
  for (const std::string_view suffix :
       {".tar.gz", ".zip", ".tar.bz2", ".tar.xz", ".tgz", ".tbz", ".txz", ".tar"}) {
    if (rest.ends_with(suffix)) return Version::Parse(rest.substr(0, rest.size() - suffix.size()));
  }
  return std::nullopt;
}

}  // namespace tidegate::pypi
