#include "gate/release_pattern.h"

#include <fnmatch.h>

#include "core/npm/range.h"
#include "core/pypi/specifier.h"
#include "core/text.h"

namespace tidegate {
namespace {

using VersionTest = std::function<bool(const std::string&)>;

/// Empty if `text`, which starts at the sign after the name, is not valid.
VersionTest ParseVersions(Ecosystem ecosystem, std::string_view text) {
  const bool after_at = Consume(text, "@");
  if (ecosystem == Ecosystem::kNpm) {
    auto range =
        npm::Range::Parse(text, {.syntax = npm::Syntax::kStrict, .include_prerelease = true});
    if (!range) return {};
    return [range = *std::move(range)](const std::string& version) {
      const auto parsed = npm::Version::Parse(version);
      return parsed && range.Includes(*parsed);
    };
  }
  if (ecosystem == Ecosystem::kPypi) {
    auto set = pypi::SpecifierSet::Parse(fmt::format("{}{}", after_at ? "==" : "", text));
    if (!set) return {};
    return [set = *std::move(set)](const std::string& version) {
      const auto parsed = pypi::Version::Parse(version);
      return parsed && set.Includes(*parsed);
    };
  }
  if (!after_at && !Consume(text, "=")) return {};
  return [exact = std::string(text)](const std::string& version) { return version == exact; };
}

}  // namespace

bool NameMatches(std::string_view pattern, const PackageId& package) {
  std::string glob =
      package.ecosystem() == Ecosystem::kPypi ? NormalizePypiName(pattern) : std::string(pattern);
  if (glob.starts_with('@') && !Contains(glob, "/")) glob += "/*";
  return fnmatch(glob.c_str(), package.name().c_str(), FNM_CASEFOLD) == 0;
}

Result<ReleasePattern> ReleasePattern::Parse(std::string_view text) {
  const auto refuse = [&](std::string_view reason) {
    return Error(Code::kBadInput, "'{:.250}' {}", text, reason)
        .Hint(
            R"(write entries like "npm:left-pad", "npm:@scope/*", "npm:rc@<1.3" or "pypi:ctx>=0.2")");
  };
  const auto [prefix, rest] = Cut(Trim(text), ":");
  const std::optional<Ecosystem> ecosystem = EcosystemNamed(prefix);
  if (!ecosystem) return refuse("does not start with npm:, pypi: or deb:");

  ReleasePattern pattern;
  pattern.text_ = Trim(text);
  pattern.ecosystem_ = *ecosystem;
  const std::string_view entry = Trim(rest);
  const std::size_t split = std::min(entry.find_first_of("@=<>!~", 1), entry.size());
  pattern.name_ = Trim(entry.substr(0, split));
  if (pattern.name_.empty() || !IsAlphanumericOr(pattern.name_, "@/*-_.+")) {
    return refuse("does not name a package");
  }
  if (const std::string_view versions = entry.substr(split);
      !versions.empty() && versions != "@*") {
    pattern.includes_version_ = ParseVersions(*ecosystem, versions);
    if (!pattern.includes_version_) return refuse("has no valid version range");
  }
  return pattern;
}

bool ReleasePattern::Covers(const Release& release) const {
  return release.package.ecosystem() == ecosystem_ && NameMatches(name_, release.package) &&
         (CoversEveryVersion() || includes_version_(release.version));
}

std::optional<PackageId> ReleasePattern::OnlyPackage() const {
  Result<PackageId> package = PackageId::Parse(ecosystem_, name_);
  if (!package || Contains(name_, "*")) return std::nullopt;
  return *std::move(package);
}

}  // namespace tidegate
