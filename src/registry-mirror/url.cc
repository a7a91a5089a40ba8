#include "registry-mirror/url.h"

#include <memory>

#include "core/text.h"
#include "registry-mirror/curl_library.h"

namespace tidegate {
namespace {

std::string PartOf(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  if (Curl().url_get(url, part, &text, flags) != CURLUE_OK) return "";
  return std::unique_ptr<char, void (*)(void*)>(text, Curl().free).get();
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
  url.path_ = PartOf(parsed.get(), CURLUPART_PATH);
  url.query_ = query.empty() ? "" : "?" + query;
  return url;
}

Result<Url> Url::Parse(std::string_view text) {
  return Parse("", text);
}

Result<Url> Url::Resolve(std::string_view reference) const {
  return Parse(ToString(), reference);
}

Url Url::Below(std::string_view path) const {
  Url url = *this;
  if (!url.path_.ends_with('/')) url.path_ += '/';
  url.path_ += path;
  return url;
}

std::string WithoutSecrets(std::string_view text) {
  const std::size_t scheme_end = Cut(text, "?").first.find("//");
  if (scheme_end == std::string_view::npos) return std::string(Cut(text, "?").first);
  std::string_view rest = text.substr(scheme_end + 2);
  const std::string_view authority = rest.substr(0, rest.find_first_of("/?"));
  const std::string_view host = authority.substr(authority.rfind('@') + 1);
  // What follows a colon and is no port is the start of a password that holds a "/" or a "?".
  const bool is_cut_short = host == authority && !host.starts_with('[') && Contains(host, ":") &&
                            !ParseUnsigned(Cut(host, ":").second);
  rest.remove_prefix((is_cut_short ? rest.find('@') : authority.rfind('@')) + 1);
  return fmt::format("{}{}", text.substr(0, scheme_end + 2), Cut(rest, "?").first);
}

}  // namespace tidegate
