#include "core/npm/spec.h"

#include <algorithm>
#include <array>

#include "core/npm/semver.h"
#include "core/npm/traits.h"
#include "core/package_id.h"
#include "core/text.h"

namespace tidegate::npm {
namespace {

/// In lower case, without the colon; empty if there is none.
std::string SchemeOf(std::string_view text) {
  const std::string_view scheme = Cut(text, ":").first;
  const bool valid = scheme.size() < text.size() && IsAlphanumericOr(scheme, "+");
  return valid ? ToLower(scheme) : "";
}

bool NamesTarball(std::string_view text) {
  const std::string lower = ToLower(text);
  return lower.ends_with(".tgz") || lower.ends_with(".tar.gz") || lower.ends_with(".tar");
}

bool IsExplicitPath(std::string_view text) {
  return text.starts_with('.') || text.starts_with('/') || text.starts_with("~/");
}

/// "user@host.example:path".
bool IsScpAddress(std::string_view text) {
  const auto [user, rest] = Cut(text, "@");
  const auto [host, path] = Cut(rest, ":");
  return !user.empty() && !path.empty() && Contains(host, ".") && IsAlphanumericOr(host, ".-");
}

/// "user/repository#commit".
bool IsForgeShorthand(std::string_view text) {
  const auto [user, repository] = Cut(Cut(text, "#").first, "/");
  return !user.empty() && !repository.empty() && IsAlphanumericOr(user, "-_.") &&
         IsAlphanumericOr(repository, "-_.");
}

bool IsForgeUrl(std::string_view text) {
  constexpr std::array<std::string_view, 3> kForges = {"github.com", "gitlab.com", "bitbucket.org"};
  const std::vector<std::string_view> parts = Words(Cut(text, "#").first, "/");
  return parts.size() == 4 && std::ranges::count(kForges, parts[1]) > 0;
}

Spec PathSpec(std::string_view path) {
  return {.kind = NamesTarball(path) ? Spec::Kind::kTarball : Spec::Kind::kFolder,
          .selector = std::string(path)};
}

/// After "#" come a commit or "semver:RANGE", and "path:FOLDER", joined by "::".
Result<Spec> GitSpec(std::string_view text) {
  int revisions = 0;
  int folders = 0;
  for (const std::string_view part : Split(Cut(text, "#").second, "::")) {
    if (part.starts_with("semver:") || !Contains(part, ":")) ++revisions;
    if (part.starts_with("path:")) ++folders;
  }
  if (revisions > 1 || folders > 1) {
    return Error(Code::kBadInput, "a git dependency names two revisions or two folders");
  }
  return Spec{.kind = Spec::Kind::kGit, .selector = std::string(text)};
}

Result<Spec> ParseAlias(std::string_view target) {
  const NamedSpec named = NamedSpec::Split(target);
  TRY(PackageId::Parse(kEcosystem, named.name));
  // An alias of an alias could otherwise nest until the stack ran out.
  if (SchemeOf(Trim(named.spec)).empty()) {
    Spec spec = TRY(Spec::Parse(named.spec));
    spec.alias_of = named.name;
    if (spec.IsFromRegistry()) return spec;
  }
  return Error(Code::kBadInput, "the alias 'npm:{}' does not name a registry release", target);
}

Result<Spec> ParseWithScheme(std::string_view text, const std::string& scheme) {
  const std::string_view rest = text.substr(scheme.size() + 1);
  if (scheme == "npm") return ParseAlias(rest);
  if (scheme == "file") return PathSpec(rest);
  constexpr std::array<std::string_view, 6> kGitSchemes = {"git",  "github",    "gitlab",
                                                           "gist", "bitbucket", "ssh"};
  const bool is_web = scheme == "http" || scheme == "https";
  if (scheme.starts_with("git+") || std::ranges::count(kGitSchemes, scheme) > 0 ||
      (is_web && IsForgeUrl(text))) {
    return GitSpec(text);
  }
  if (is_web) return Spec{.kind = Spec::Kind::kUrl, .selector = std::string(text)};
  return Error(Code::kBadInput, "'{}:' is not a kind of dependency that npm knows", scheme);
}

}  // namespace

Result<Spec> Spec::Parse(std::string_view text) {
  text = Trim(text);
  if (const std::string scheme = SchemeOf(text); !scheme.empty()) {
    return ParseWithScheme(text, scheme);
  }
  if (IsExplicitPath(text)) return PathSpec(text);
  const std::string selector(text);
  if (IsScpAddress(text) || IsForgeShorthand(text)) return GitSpec(text);
  if (Contains(text, "/") || NamesTarball(text)) return PathSpec(text);
  if (Version::Parse(text)) return Spec{.kind = Spec::Kind::kVersion, .selector = selector};
  if (Range::Parse(text)) return Spec{.kind = Spec::Kind::kRange, .selector = selector};
  if (IsAlphanumericOr(text, "-_.!~*'()"))
    return Spec{.kind = Spec::Kind::kTag, .selector = selector};
  return Error(Code::kBadInput, "'{:.200}' is not a version, a range or a tag", text);
}

bool Spec::Admits(std::string_view version) const {
  return TakesAnyVersion() || Satisfies(version, selector);
}

ForeignOrigin OriginOf(const Spec& spec) {
  if (spec.kind == Spec::Kind::kGit) return ForeignOrigin::Git();
  if (spec.kind == Spec::Kind::kUrl) return ForeignOrigin::Url();
  return {spec.kind == Spec::Kind::kTarball ? "a local archive" : "a local folder"};
}

std::string PackageBehind(std::string_view name, std::string_view spec) {
  return Consume(spec, "npm:") ? NamedSpec::Split(spec).name : std::string(name);
}

NamedSpec NamedSpec::Split(std::string_view text) {
  const std::size_t at = text.find('@', 1);
  const std::string_view name = text.substr(0, at);
  const bool is_location = !SchemeOf(text).empty() || IsScpAddress(text) ||
                           (!name.starts_with('@') && (Contains(name, "/") || NamesTarball(name)));
  if (is_location) return {.spec = std::string(text)};
  const std::string_view spec = at == std::string_view::npos ? "" : text.substr(at + 1);
  return {.name = std::string(name), .spec = spec.empty() ? "*" : std::string(spec)};
}

}  // namespace tidegate::npm
