#include "resolver/pypi/formats/dependency.h"

#include <algorithm>
#include <array>

#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "registry-mirror/url.h"

namespace tidegate::pypi::formats {

Result<Dependency> Dependency::Parse(std::string_view text, std::string_view base) {
  Result<Requirement> parsed = Requirement::Parse(text);
  if (!parsed && Contains(text, "${")) {
    return Error(Code::kBadInput, "variables such as ${{NAME}} are not expanded")
        .Hint("write the value in the file");
  }
  const Requirement requirement = TRY(std::move(parsed));
  Dependency dependency{.name = requirement.package.name(),
                        .extras = requirement.extras,
                        .specifier = requirement.specifier,
                        .marker = requirement.marker};
  if (!requirement.url.empty()) dependency.PointAt(requirement.url, base);
  return dependency;
}

void Dependency::PointAt(std::string_view place, std::string_view base) {
  for (const std::string_view system : {"git", "hg", "svn", "bzr"}) {
    std::string_view rest = place;
    if (Consume(rest, system) && (rest.starts_with('+') || rest.starts_with("://"))) {
      return PointAtRepository(system, place);
    }
  }
  kind = Kind::kForeign;
  location = WithoutSecrets(place);
  // Hatch and PDM each have a fixed spelling for the manifest's own folder.
  const bool is_url = Consume(place, "{root:uri}/") || Consume(place, "file:///${PROJECT_ROOT}/") ||
                      Consume(place, "file:");
  if (Contains(place, "://")) {
    origin = "a URL dependency";
    return;
  }
  const std::string path =
      ReplaceAll(is_url ? PercentDecoded(Cut(place, "#").first) : std::string(place), "\\", "/");
  const std::optional<std::string> inside = ResolvePath(base, path);
  if (!inside || Contains(path, "${") || Contains(path, ":/") || path.starts_with('~')) {
    origin = "a path outside the project";
  } else if (IsArchiveName(path)) {
    origin = "a local archive";
  } else {
    kind = Kind::kFolder;
    location = *inside;
  }
}

void Dependency::PointAtRepository(std::string_view system, std::string_view url) {
  kind = Kind::kForeign;
  origin = fmt::format("{} {} dependency", system == "hg" || system == "svn" ? "an" : "a", system);
  location = WithoutSecrets(url);
}

Result<Requirement> Dependency::ToRequirement() const {
  return Requirement{.package = TRY(PackageId::Parse(kEcosystem, name)),
                     .extras = extras,
                     .specifier = specifier,
                     .marker = marker};
}

bool IsArchiveName(std::string_view path) {
  constexpr std::array kEndings = {".whl",    ".zip", ".tar",     ".tar.gz",  ".tgz",
                                   ".tar.xz", ".tbz", ".tar.bz2", ".tar.zst", ".egg"};
  const std::string lower = ToLower(path);
  return std::ranges::any_of(kEndings, [&](const char* ending) { return lower.ends_with(ending); });
}

Result<Marker> ParseOptionalMarker(std::string_view text) {
  if (Trim(text).empty()) return Marker();
  return Marker::Parse(text);
}

Result<Marker> BothOf(const Marker& one, const Marker& other) {
  const std::string first = one.ToString();
  const std::string second = other.ToString();
  if (first.empty()) return other;
  if (second.empty() || first == second) return one;
  return Marker::Parse(fmt::format("({}) and ({})", first, second));
}

}  // namespace tidegate::pypi::formats
