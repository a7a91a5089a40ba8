#include "core/pypi/traits.h"

#include "core/pypi/version.h"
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
    .normalize_name = NormalizeName,
    .normalize_version = NormalVersion,
    .is_same_version = IsSameVersion,
    .purl_type = "pypi",
    .osv_name = "PyPI",
    .registry_key = "index",
    .installers = "pip uv poetry",
    .runtime = "python3",
    .find_registry = FindIndex,
};

}  // namespace tidegate::pypi
