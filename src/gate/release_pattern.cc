#include "gate/release_pattern.h"

#include <fnmatch.h>

#include "core/text.h"

namespace tidegate {

bool NameMatches(std::string_view pattern, const PackageId& package) {
  std::string glob =
      package.ecosystem() == Ecosystem::kPypi ? NormalizePypiName(pattern) : std::string(pattern);
  if (glob.starts_with('@') && !Contains(glob, "/")) glob += "/*";
  return fnmatch(glob.c_str(), package.name().c_str(), FNM_CASEFOLD) == 0;
}

Result<ReleasePattern> ReleasePattern::Parse(std::string_view text) {
  const auto refuse = [&](std::string_view reason) {
    return Error(Code::kBadInput, "'{:.250}' {}", text, reason)
        .Hint(R"(write entries like "npm:left-pad", "npm:@scope/*" or "npm:rc@<1.3")");
  };
  const auto [prefix, rest] = Cut(Trim(text), ":");
  const std::optional<Ecosystem> ecosystem = EcosystemNamed(prefix);
  if (!ecosystem) return refuse("does not start with npm:, pypi: or deb:");

  ReleasePattern pattern;
  pattern.text_ = Trim(text);
  pattern.ecosystem_ = *ecosystem;
  const std::size_t split = rest.find_first_of("@=", 1);
  pattern.name_ = Trim(rest.substr(0, split));
  if (split != std::string_view::npos) pattern.versions_ = Trim(rest.substr(split + 1));
  if (pattern.versions_ == "*") pattern.versions_.clear();
  if (pattern.name_.empty() || !IsAlphanumericOr(pattern.name_, "@/*-_.+~")) {
    return refuse("does not name a package");
  }
  if (*ecosystem == Ecosystem::kNpm && !pattern.versions_.empty()) {
    pattern.npm_range_ = npm::Range::Parse(
        pattern.versions_, {.syntax = npm::Syntax::kStrict, .include_prerelease = true});
    if (!pattern.npm_range_) return refuse("has no valid version range");
  }
  return pattern;
}

bool ReleasePattern::MatchesName(const PackageId& package) const {
  return package.ecosystem() == ecosystem_ && NameMatches(name_, package);
}

bool ReleasePattern::Covers(const PackageId& package) const {
  return versions_.empty() && MatchesName(package);
}

bool ReleasePattern::Covers(const Release& release) const {
  if (!MatchesName(release.package)) return false;
  if (!npm_range_) return versions_.empty() || versions_ == release.version;
  const auto version = npm::Version::Parse(release.version);
  return version && npm_range_->Includes(*version);
}

}  // namespace tidegate
