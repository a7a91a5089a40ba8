#include "gate/release_pattern.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "core/debian/version.h"
#include "core/npm/range.h"
#include "core/npm/traits.h"
#include "core/pypi/specifier.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "registry-mirror/debian/package_record.h"

namespace tidegate {
namespace {

constexpr const char* kEntryForms =
    R"(write it like "npm:left-pad", "npm:@scope/*", "npm:rc@<1.3", "pypi:ctx>=0.2" or "deb:xz-utils<5.6.2")";

Error InvalidRange() {
  return Error(Code::kBadInput, "has no valid version range").Hint(kEntryForms);
}

Error EmptyRange(std::string_view remedy) {
  return Error(Code::kBadInput, "matches no version, since all its conditions must hold at once")
      .Hint(std::string(remedy));
}

Result<VersionTest> ParseNpmVersions(std::string_view text) {
  constexpr npm::RangeOptions kOptions{.syntax = npm::Syntax::kStrict, .include_prerelease = true};
  auto range = npm::Range::Parse(text, kOptions);
  if (!range) return InvalidRange();
  for (const std::string_view part : Split(text, "||")) {
    const auto alternative = npm::Range::Parse(part, kOptions);
    if (alternative && !alternative->Intersects(*alternative))
      return EmptyRange("join alternatives with ||, as in 1.0.0 || 1.0.1");
  }
  return [range = *std::move(range)](std::string_view version) {
    const auto parsed = npm::Version::Parse(version);
    return parsed && range.Includes(*parsed);
  };
}

/// The versions that a clause names, and those just above each: if clauses allow anything, they
/// allow one of these, or one below them all.
std::vector<std::string> VersionsAround(const pypi::SpecifierSet& set) {
  std::vector<std::string> versions = {"0.dev0"};
  const std::string clauses = set.ToString();
  for (std::string_view bound : Words(clauses, ",")) {
    bound.remove_prefix(bound.find_first_not_of("<>=!~"));
    if (bound.ends_with(".*")) bound.remove_suffix(2);
    versions.push_back(fmt::format("{}.0.0.0.1", bound));
    versions.emplace_back(bound);
    const std::size_t last = bound.find_last_not_of("0123456789") + 1;
    const std::uint64_t number = ParseUnsigned(bound.substr(last)).value_or(0);
    versions.push_back(fmt::format("{}{}", bound.substr(0, last), number + 1));
    versions.push_back(versions.back() + ".dev0");
  }
  return versions;
}

Result<VersionTest> ParsePypiVersions(std::string_view text) {
  const bool is_bare = text.find_first_of("<>=!~") != 0;
  const auto set = pypi::SpecifierSet::Parse(fmt::format("{}{}", is_bare ? "==" : "", text));
  if (!set) return InvalidRange();
  VersionTest test = [set = *set](std::string_view version) {
    const auto parsed = pypi::Version::Parse(version);
    return parsed ? set.Includes(*parsed) : set.ExactVersion() == version;
  };
  if (std::ranges::any_of(VersionsAround(*set), test)) return test;
  return EmptyRange("write each alternative by itself, as in pypi:ctx==0.2 and pypi:ctx==0.2.2");
}

struct DebianClause {
  /// What the bound leaves out is not compared, so 5.6.0 is every revision of it, in any epoch. A
  /// rebuild, which adds "+b1", has the flaws of what it was built from.
  bool Includes(std::string_view version) const {
    if (!Contains(bound, ":")) version.remove_prefix(version.find(':') + 1);
    if (!Contains(bound, "-")) version = version.substr(0, version.rfind('-'));
    if (!Contains(bound, "+b")) version = debian::WithoutRebuild(version);
    // Debian marks a release that it repacked, as in 20.19.2+dfsg.
    if (bound.find_first_of("+-") == std::string::npos && !Contains(version, "+really"))
      version = Cut(version, "+").first;
    const std::strong_ordering order = debian::CompareVersions(version, bound);
    if (std::is_eq(order)) return sign.empty() || Contains(sign, "=");
    return Contains(sign, std::is_lt(order) ? "<" : ">");
  }

  std::string sign;
  std::string bound;
};

Result<VersionTest> ParseDebianVersions(std::string_view text) {
  constexpr std::array<std::string_view, 9> kSigns = {"",   "=", "==", "<", "<<",
                                                      "<=", ">", ">>", ">="};
  std::vector<DebianClause> clauses;
  std::vector<std::string> around = {"0~"};
  for (std::string_view clause : Split(text, ",")) {
    clause = Trim(clause);
    const std::string_view sign = clause.substr(0, clause.find_first_not_of("<>="));
    const std::string bound(Trim(clause.substr(sign.size())));
    if (std::ranges::count(kSigns, sign) == 0 || !debian::IsValidVersion(bound) ||
        !IsDigit(bound.front())) {
      return InvalidRange();
    }
    clauses.push_back({std::string(sign), bound});
    around.insert(around.end(), {bound, bound + "a"});
  }
  VersionTest test = [clauses](std::string_view version) {
    return std::ranges::all_of(clauses, [&](auto& clause) { return clause.Includes(version); });
  };
  if (std::ranges::any_of(around, test)) return test;
  return EmptyRange("write each alternative by itself, as in deb:xz-utils=5.6.0");
}

/// `text` starts at the sign after the name.
Result<VersionTest> ParseVersions(Ecosystem ecosystem, std::string_view text) {
  Consume(text, "@");
  text = Trim(text);
  if (ecosystem == npm::kEcosystem) return ParseNpmVersions(text);
  return ecosystem == pypi::kEcosystem ? ParsePypiVersions(text) : ParseDebianVersions(text);
}

}  // namespace

bool NameMatches(std::string_view pattern, const PackageId& package) {
  std::string glob =
      package.ecosystem() == pypi::kEcosystem ? pypi::NormalizeName(pattern) : std::string(pattern);
  if (glob.starts_with('@') && !Contains(glob, "/")) glob += "/*";
  return fnmatch(glob.c_str(), package.name().c_str(), FNM_CASEFOLD) == 0;
}

bool CouldMatchAName(Ecosystem ecosystem, std::string_view pattern) {
  const std::string name = ToLower(ReplaceAll(pattern, "*", "a"));
  // A bare scope stands for all in it, and a leading star may stand for the start of one.
  const std::string scoped = (pattern.starts_with('*') ? "@" : "") + name;
  return IsAlphanumericOr(name, "@/-_.+'()") &&
         (PackageId::Parse(ecosystem, name) || PackageId::Parse(ecosystem, scoped) ||
          (name.starts_with('@') && PackageId::Parse(ecosystem, name + "/a")));
}

Result<ReleasePattern> ReleasePattern::Parse(std::string_view text) {
  const auto refuse = [&](std::string_view reason, std::string hint = kEntryForms) {
    return Error(Code::kBadInput, "'{:.250}' {}", text, reason).Hint(std::move(hint));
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
  if (!CouldMatchAName(*ecosystem, pattern.name_)) return refuse("does not name a package");
  if (const std::string_view versions = entry.substr(split);
      !versions.empty() && versions != "@*" && versions != "@") {
    Result<VersionTest> test = ParseVersions(*ecosystem, versions);
    if (!test) return refuse(test.error().message(), test.error().hint());
    pattern.includes_version_ = *std::move(test);
  }
  return pattern;
}

bool ReleasePattern::Names(const PackageId& package) const {
  return package.ecosystem() == ecosystem_ && NameMatches(name_, package);
}

bool ReleasePattern::Covers(const Release& release) const {
  return Names(release.package) && (CoversEveryVersion() || includes_version_(release.version));
}

std::optional<PackageId> ReleasePattern::OnlyPackage() const {
  Result<PackageId> package = PackageId::Parse(ecosystem_, name_);
  if (!package || Contains(name_, "*")) return std::nullopt;
  return *std::move(package);
}

}  // namespace tidegate
