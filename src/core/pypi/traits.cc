#include "core/pypi/traits.h"

#include <algorithm>

#include "core/embedded.h"
#include "core/purl.h"
#include "core/pypi/operator_settings.h"
#include "core/pypi/specifier.h"
#include "core/text.h"

namespace tidegate::pypi {
namespace {

std::optional<std::string> NormalVersion(std::string_view text) {
  const std::optional<Version> version = Version::Parse(text);
  return version ? std::optional(version->ToString()) : std::nullopt;
}

/// 1.1 and 1.1.0 are one release.
bool IsSameVersion(std::string_view a, std::string_view b) {
  if (a == b) return true;
  const std::optional<Version> version = Version::Parse(a);
  return version && version == Version::Parse(b);
}

std::partial_ordering CompareWithBound(std::string_view version, std::string_view bound) {
  // "1.0+cpu" is a build of 1.0, and shares its flaws.
  if (!Contains(bound, "+")) version = Cut(version, "+").first;
  const std::optional<Version> a = Version::Parse(version);
  const std::optional<Version> b = Version::Parse(bound);
  return a && b ? std::partial_ordering(*a <=> *b) : std::partial_ordering::unordered;
}

/// The versions that a clause names, and those just above each: if clauses allow anything, they
/// allow one of these, or one below them all.
std::vector<std::string> VersionsAround(const SpecifierSet& set) {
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

Result<VersionTest> ParseListedRange(std::string_view text) {
  const bool is_bare = text.find_first_of("<>=!~") != 0;
  const auto set = SpecifierSet::Parse(fmt::format("{}{}", is_bare ? "==" : "", text));
  if (!set) return VersionTest();
  VersionTest test = [set = *set](std::string_view version) {
    const auto parsed = Version::Parse(version);
    return parsed ? set.Includes(*parsed) : set.ExactVersion() == version;
  };
  if (std::ranges::any_of(VersionsAround(*set), test)) return test;
  return EmptyRange("write each alternative by itself, as in pypi:ctx==0.2 and pypi:ctx==0.2.2");
}

std::string FindIndex(AskProgram ask) {
  // The help text shows the index in force, whether configured or pip's own default.
  std::string help = ask("pip", {"install", "--help"}, "");
  if (help.empty()) help = ask("python3", {"-I", "-m", "pip", "install", "--help"}, "");
  const std::string text = Join(Words(Cut(help, "--index-url").second), "");
  std::string_view url = Cut(Cut(text, "(default").second, ")").first;
  Consume(url, ":");
  return std::string(url);
}

}  // namespace

std::string NormalizeName(std::string_view name) {
  return ToLower(Join(Words(name, "-_."), "-"));
}

constinit const EcosystemTraits kTraits = {
    .name = "pypi",
    .title = "PyPI",
    .rank = 1,
    .approval_covers_all_files = true,
    .exact_sign = "==",
    .example_spec = "pandas>=2",
    .example_patterns = "ctx>=0.2",
    .normalize_name = NormalizeName,
    .is_valid_version = [](std::string_view text) { return Version::Parse(text).has_value(); },
    .normalize_version = NormalVersion,
    .is_same_version = IsSameVersion,
    .compare_versions = CompareWithBound,
    .parse_range = ParseListedRange,
    .purl_type = "pypi",
    .normalize_purl = [](Purl& purl) { purl.name = ReplaceAll(ToLower(purl.name), "_", "-"); },
    .osv_name = "PyPI",
    .registry_key = "index",
    .installers = "pip uv poetry",
    .runtime = "python3",
    .find_registry = FindIndex,
    .read_operator_settings = ReadOperatorSettings,
    .build_tools_table = "python_build_tools",
    .lore = {.popular = [] { return EMBEDDED_FILE(popular_pypi); },
             .language = "Python",
             .import_names = [] { return EMBEDDED_FILE(python_imports); },
             .standard_modules = [] { return EMBEDDED_FILE(python_stdlib); },
             .language_words = "py python py3 python3 py2 python2 pip",
             .has_many_acronyms = true,
             // It has no scopes, and shorter names.
             .rank_weight = 1.12,
             .feed_layouts = "top-packages slopsquatting"},
};

}  // namespace tidegate::pypi
