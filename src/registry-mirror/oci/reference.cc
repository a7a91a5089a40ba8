#include "registry-mirror/oci/reference.h"

#include <algorithm>

#include "core/text.h"
#include "registry-mirror/url.h"

namespace tidegate::oci {
namespace {

constexpr std::size_t kLongestName = 255;
constexpr std::size_t kLongestTag = 128;
constexpr std::string_view kLowerAlphanumerics = "abcdefghijklmnopqrstuvwxyz0123456789";

bool IsRepositoryPart(std::string_view part) {
  if (part.empty() || !IsAlphanumeric(part.front()) || !IsAlphanumeric(part.back())) return false;
  return std::ranges::all_of(Words(part, kLowerAlphanumerics), [](std::string_view gap) {
    return gap == "." || gap == "_" || gap == "__" ||
           gap.find_first_not_of('-') == std::string_view::npos;
  });
}

std::string WithPrefix(std::string_view name, std::string_view prefix) {
  constexpr std::string_view kLibrary = "/library";
  while (prefix.ends_with('/')) prefix.remove_suffix(1);
  if (prefix.ends_with(kLibrary) && Contains(name, "/")) prefix.remove_suffix(kLibrary.size());
  return fmt::format("{}/{}", prefix, name);
}

bool IsDockerHub(std::string_view registry) {
  if (!Consume(registry, "index.")) Consume(registry, "registry-1.");
  return registry == kDockerHub;
}

}  // namespace

std::string ApiHostOf(std::string_view registry) {
  return IsDockerHub(registry) ? fmt::format("registry-1.{}", kDockerHub) : std::string(registry);
}

std::string LoginKeyOf(std::string_view registry) {
  return IsDockerHub(registry) ? fmt::format("https://index.{}/v1/", kDockerHub)
                               : std::string(registry);
}

bool IsRegistryName(std::string_view text) {
  if (const std::size_t colon = text.rfind(':');
      colon != std::string_view::npos && !text.ends_with(']')) {
    if (ParseUnsigned(text.substr(colon + 1)).value_or(UINT64_MAX) > UINT16_MAX) return false;
    text = text.substr(0, colon);
  }
  if (text.empty() || text.size() > kLongestName || text != ToLower(text)) return false;
  if (text.starts_with('[') && text.ends_with(']')) {
    return IsAlphanumericOr(text.substr(1, text.size() - 2), ":");
  }
  return IsAlphanumeric(text.front()) && IsAlphanumericOr(text, ".-");
}

bool IsTag(std::string_view text) {
  return !text.empty() && text.size() <= kLongestTag && text.front() != '.' &&
         text.front() != '-' && IsAlphanumericOr(text, "._-");
}

bool NamesRegistry(std::string_view text) {
  const std::string_view first = Cut(text, "/").first;
  return Contains(text, "/") &&
         (first == "localhost" || Contains(first, ".") || Contains(first, ":"));
}

Result<Reference> Reference::Parse(std::string_view text, std::string_view default_prefix) {
  const auto refuse = [&](std::string_view reason) {
    // What stands before an "@" ahead of the name may be a password, which may hold a "/".
    const std::size_t at = text.rfind('@', text.rfind('/'));
    const bool hides_login = at != std::string_view::npos && Contains(text, "/");
    return Error(
               Code::kBadInput, "'{:.300}' is not an image reference: {}",
               WithoutSecrets(hides_login ? "…" + std::string(text.substr(at)) : std::string(text)),
               reason)
        .Hint("write it as registry.example/team/name:tag, or with @sha256:… for the tag");
  };
  if (Contains(text, "://")) return refuse("it must not have a scheme");
  Reference reference;
  auto [name, digest_text] = Cut(text, "@");
  if (Contains(text, "@")) {
    const Result<Digest> parsed = Digest::Parse(digest_text);
    if (!parsed) return refuse("what follows '@' is not a SHA-256 digest");
    reference.digest = *parsed;
  }
  if (const std::size_t end = name.find_last_of(":/");
      end != std::string_view::npos && name[end] == ':') {
    reference.tag = name.substr(end + 1);
    name = name.substr(0, end);
    if (!IsTag(reference.tag)) return refuse("a tag is up to 128 letters, digits and . _ -");
  } else if (!reference.digest) {
    reference.tag = "latest";
  }
  if (!NamesRegistry(name) && default_prefix.empty()) {
    return Error(Code::kBadInput, "'{:.300}' does not name its registry, and none is built in",
                 text)
        .Hint(
            "put the registry's host in front, or add this under [images] in the policy: "
            R"(default_prefix = "registry.example/library")");
  }
  const std::string whole =
      NamesRegistry(name) ? std::string(name) : WithPrefix(name, default_prefix);
  reference.registry = ToLower(Cut(whole, "/").first);
  reference.repository = Cut(whole, "/").second;
  if (!IsRegistryName(reference.registry)) return refuse("its registry is not a host");
  if (whole.size() > kLongestName ||
      !std::ranges::all_of(Split(reference.repository, "/"), IsRepositoryPart)) {
    return refuse("a name is up to 255 lower-case letters and digits, joined by . _ - or /");
  }
  if (IsDockerHub(reference.registry) && !Contains(reference.repository, "/"))
    reference.repository.insert(0, "library/");
  return reference;
}

std::string Reference::ToString() const {
  return Name() + (tag.empty() ? "" : ":" + tag) + (digest ? "@" + digest->ToString() : "");
}

}  // namespace tidegate::oci
