#include "core/purl.h"

#include <vector>

#include "core/ecosystem.h"
#include "core/text.h"

namespace tidegate {
namespace {

/// Unlike in other URLs, a colon stays as it is.
std::string Encode(std::string_view text) {
  return PercentEncoded(text, ".-_~:");
}

std::string MapSegments(std::string_view path, std::string (*map)(std::string_view)) {
  std::vector<std::string> segments;
  for (const std::string_view segment : Words(path, "/")) {
    if (segment != "." && segment != "..") segments.push_back(map(segment));
  }
  return Join(segments, "/");
}

bool IsKeyword(std::string_view text, std::string_view punctuation) {
  return !text.empty() && IsLetter(text.front()) && IsAlphanumericOr(text, punctuation);
}

Result<Purl> Normalised(Purl purl) {
  purl.type = ToLower(purl.type);
  if (!IsKeyword(purl.type, ".-"))
    return Error(Code::kBadInput, "the package URL has no valid type");
  if (purl.name.empty()) return Error(Code::kBadInput, "the package URL has no name");
  std::erase_if(purl.qualifiers, [](const auto& qualifier) { return qualifier.second.empty(); });
  for (const auto& [key, value] : purl.qualifiers) {
    if (!IsKeyword(key, ".-_"))
      return Error(Code::kBadInput, "'{:.100}' is not a valid qualifier", key);
  }
  for (const Ecosystem ecosystem : AllEcosystems()) {
    const EcosystemTraits& traits = ecosystem.traits();
    if (traits.purl_type == purl.type && traits.normalize_purl != nullptr)
      traits.normalize_purl(purl);
  }
  return purl;
}

}  // namespace

Result<Purl> Purl::Parse(std::string_view text) {
  const auto [address, subpath] = Cut(text, "#");
  const auto [path, query] = Cut(address, "?");
  const auto [scheme, rest] = Cut(path, ":");
  const std::vector<std::string_view> segments = Words(rest, "/");
  if (ToLower(scheme) != "pkg" || segments.size() < 2) {
    return Error(Code::kBadInput, "a package URL is written pkg:type/name@version");
  }
  const auto [name, version] = Cut(segments.back(), "@");
  const std::vector<std::string_view> between(segments.begin() + 1, segments.end() - 1);
  Purl purl{.type = std::string(segments.front()),
            .name_space = PercentDecoded(Join(between, "/")),
            .name = PercentDecoded(name),
            .version = PercentDecoded(version),
            .subpath = MapSegments(subpath, PercentDecoded)};
  for (const std::string_view qualifier : Words(query, "&")) {
    const auto [key, value] = Cut(qualifier, "=");
    purl.qualifiers[ToLower(key)] = PercentDecoded(value);
  }
  return Normalised(std::move(purl));
}

Result<std::string> Purl::ToString() const {
  const Purl purl = TRY(Normalised(*this));
  std::string text = "pkg:" + purl.type + "/";
  if (!purl.name_space.empty()) text += MapSegments(purl.name_space, Encode) + "/";
  text += Encode(purl.name);
  if (!purl.version.empty()) text += "@" + Encode(purl.version);
  for (char separator = '?'; const auto& [key, value] : purl.qualifiers) {
    text += fmt::format("{}{}={}", std::exchange(separator, '&'), key, Encode(value));
  }
  if (!purl.subpath.empty()) text += "#" + MapSegments(purl.subpath, Encode);
  return text;
}

}  // namespace tidegate
