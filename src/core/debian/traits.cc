#include "core/debian/traits.h"

#include <algorithm>
#include <array>

#include "core/debian/version.h"
#include "core/purl.h"
#include "core/text.h"

namespace tidegate::debian {
namespace {

bool IsPackageName(std::string_view name) {
  return !name.empty() && IsAlphanumericOr(name, "-+.") && IsAlphanumeric(name.front()) &&
         ToLower(name) == name;
}

struct Clause {
  /// What the bound leaves out is not compared, so 5.6.0 is every revision of it, in any epoch. A
  /// rebuild, which adds "+b1", has the flaws of what it was built from.
  bool Includes(std::string_view version) const {
    if (!Contains(bound, ":")) version.remove_prefix(version.find(':') + 1);
    if (!Contains(bound, "-")) version = version.substr(0, version.rfind('-'));
    if (!Contains(bound, "+b")) version = WithoutRebuild(version);
    // Debian marks a release that it repacked, as in 20.19.2+dfsg.
    if (bound.find_first_of("+-") == std::string::npos && !Contains(version, "+really"))
      version = Cut(version, "+").first;
    const std::strong_ordering order = CompareVersions(version, bound);
    if (std::is_eq(order)) return sign.empty() || Contains(sign, "=");
    return Contains(sign, std::is_lt(order) ? "<" : ">");
  }

  std::string sign;
  std::string bound;
};

Result<VersionTest> ParseListedRange(std::string_view text) {
  constexpr std::array<std::string_view, 9> kSigns = {"",   "=", "==", "<", "<<",
                                                      "<=", ">", ">>", ">="};
  std::vector<Clause> clauses;
  std::vector<std::string> around = {"0~"};
  for (std::string_view clause : Split(text, ",")) {
    clause = Trim(clause);
    const std::string_view sign = clause.substr(0, clause.find_first_not_of("<>="));
    const std::string bound(Trim(clause.substr(sign.size())));
    if (std::ranges::count(kSigns, sign) == 0 || !IsPlainVersion(bound) ||
        !IsDigit(bound.front())) {
      return VersionTest();
    }
    clauses.push_back({std::string(sign), bound});
    around.insert(around.end(), {bound, bound + "a"});
  }
  VersionTest test = [clauses](std::string_view version) {
    return !version.empty() &&
           std::ranges::all_of(clauses, [&](auto& clause) { return clause.Includes(version); });
  };
  if (std::ranges::any_of(around, test)) return test;
  return EmptyRange("write each alternative by itself, as in deb:xz-utils=5.6.0");
}

void NormalizePurl(Purl& purl) {
  purl.name_space = ToLower(purl.name_space);
  purl.name = ToLower(purl.name);
}

}  // namespace

constinit const EcosystemTraits kTraits = {
    .name = "deb",
    .title = "Debian",
    .rank = 2,
    .is_system = true,
    .exact_sign = "=",
    .example_spec = "ffmpeg",
    .example_patterns = "xz-utils<5.6.2",
    .is_valid_name = IsPackageName,
    .compare_versions = [](std::string_view version, std::string_view bound)
        -> std::partial_ordering { return CompareVersions(version, bound); },
    .parse_range = ParseListedRange,
    .purl_type = "deb",
    .normalize_purl = NormalizePurl,
    .osv_name = "Debian:13",
    .installers = "apt",
};

}  // namespace tidegate::debian
