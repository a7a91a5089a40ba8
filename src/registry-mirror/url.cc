#include "registry-mirror/url.h"

#include <algorithm>
#include <array>
#include <memory>

#include "core/ecosystem.h"
#include "core/secrets.h"
#include "core/text.h"
#include "registry-mirror/curl_library.h"

namespace tidegate {
namespace {

std::string PartOf(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  if (Curl().url_get(url, part, &text, flags) != CURLUE_OK) return "";
  return std::unique_ptr<char, void (*)(void*)>(text, Curl().free).get();
}

bool IsUsualInPath(std::string_view name) {
  constexpr auto kFolders = std::to_array<std::string_view>(
      {"", "-", "+simple", "api", "artifactory", "conda-forge", "debian", "debian-security",
       "files", "packages", "repository", "simple", "v2"});
  constexpr auto kEndings = std::to_array<std::string_view>(
      {".tgz", ".tar.gz", ".whl", ".zip", ".metadata", ".deb", ".json"});
  return std::ranges::count(kFolders, name) > 0 ||
         std::ranges::count(RegistryEcosystems(), name,
                            [](Ecosystem each) { return NameOf(each); }) > 0 ||
         std::ranges::any_of(kEndings, [&](std::string_view end) { return name.ends_with(end); });
}

}  // namespace

Result<Url> Url::Parse(const std::string& base, std::string_view reference) {
  const auto refuse = [&](std::string_view reason) {
    return Error(Code::kBadInput, "the URL '{:.300}' {}", WithoutSecrets(reference), reason);
  };
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(Curl().url(), Curl().url_cleanup);
  if (!base.empty()) Curl().url_set(parsed.get(), CURLUPART_URL, base.c_str(), 0);
  if (reference.find('\0') != std::string_view::npos ||
      Curl().url_set(parsed.get(), CURLUPART_URL, std::string(reference).c_str(), 0) != CURLUE_OK) {
    return refuse("is not valid");
  }
  const std::string scheme = PartOf(parsed.get(), CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") return refuse("is not http or https");
  if (!PartOf(parsed.get(), CURLUPART_USER).empty() ||
      !PartOf(parsed.get(), CURLUPART_PASSWORD).empty()) {
    return refuse("holds credentials");
  }
  const std::string host = ToLower(PartOf(parsed.get(), CURLUPART_HOST));
  const std::string port = PartOf(parsed.get(), CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
  const std::string query = PartOf(parsed.get(), CURLUPART_QUERY);
  Url url;
  url.origin_ = fmt::format("{}://{}{}{}", scheme, host, port.empty() ? "" : ":", port);
  url.host_ = host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
  url.port_ = ParseUnsigned(port).value_or(url.is_https() ? 443 : 80);
  url.path_ = PartOf(parsed.get(), CURLUPART_PATH);
  url.query_ = query.empty() ? "" : "?" + query;
  return url;
}

Result<Url> Url::Parse(std::string_view text) {
  return Parse("", text);
}

Result<Url> Url::Resolve(std::string_view reference) const {
  return Parse(secret_text(), reference);
}

Url Url::Below(std::string_view path) const {
  Url url = *this;
  if (!url.path_.ends_with('/')) url.path_ += '/';
  url.added_bytes_ = path.size();
  url.path_ += path;
  return url;
}

Url Url::WithoutQuery() const {
  Url url = *this;
  url.query_.clear();
  return url;
}

std::string Url::Redacted() const {
  const std::string given = path_.substr(0, path_.size() - added_bytes_);
  std::vector<std::string_view> shown;
  for (const std::string_view name : Split(given, "/")) {
    if (IsUsualInPath(name)) {
      shown.push_back(name);
    } else if (shown.empty() || shown.back() != "...") {
      shown.emplace_back("...");
    }
  }
  return origin_ + Join(shown, "/") + path_.substr(given.size());
}

std::string Url::ForLockfile(const Url& upstream) const {
  std::vector<std::string_view> names = Split(path_, "/");
  for (const std::string_view folder : Words(upstream.path_, "/")) {
    if (MayBeToken(folder)) std::ranges::replace(names, folder, std::string_view("..."));
  }
  return origin_ + Join(names, "/");
}

}  // namespace tidegate
