#include "core/secrets.h"

#include <algorithm>

#include "core/digest.h"
#include "core/ecosystem.h"
#include "core/text.h"

namespace tidegate {
namespace {

constexpr std::string_view kHiddenMark = "hidden-";
constexpr std::size_t kHiddenDigits = 16;
constexpr std::size_t kLongestLooseLogin = 4096;
constexpr std::size_t kLongestHost = 253;
constexpr std::size_t kLongestHostLabel = 63;

bool IsCapital(char c) {
  return c >= 'A' && c <= 'Z';
}

/// Such as "v4", "HTTP", "releases", "MyFeed2" or "12345".
bool ReadsAsWords(std::string_view run) {
  if (run.size() <= 4) return true;
  const std::string_view letters = run.substr(0, run.find_last_not_of("0123456789") + 1);
  if (run.size() - letters.size() > 10 || !std::ranges::all_of(letters, IsLetter)) return false;
  std::size_t word_length = 0;
  for (const char c : letters) {
    if (IsCapital(c) && word_length == 1) return false;
    word_length = IsCapital(c) ? 1 : word_length + 1;
    if (word_length > 15) return false;
  }
  return true;
}

std::string HiddenName(std::string_view secret) {
  return std::string(kHiddenMark) + Digest::Of(secret).Hex().substr(0, kHiddenDigits);
}

/// A token comes before the registry's own layout, in which names and hashes look random too.
bool StartsLayout(const std::vector<std::string_view>& folders, std::size_t index) {
  const std::string_view name = folders[index];
  if (name.starts_with('@') || name.starts_with("%40") || name == "packages") return true;
  if (index + 1 < folders.size())
    return folders[index + 1] == "-" || folders[index + 1] == "download";
  const std::size_t dot = name.rfind('.');
  return dot != std::string_view::npos && name.size() - dot <= 6;
}

std::string WithTokensHidden(std::string_view path) {
  const std::vector<std::string_view> folders = Split(path, "/");
  std::vector<std::string> shown(folders.begin(), folders.end());
  for (std::size_t i = 0; i < folders.size() && !StartsLayout(folders, i); ++i) {
    if (MayBeToken(folders[i])) shown[i] = HiddenName(folders[i]);
  }
  return Join(shown, "/");
}

/// The length of the URL that `text` starts with, without what prose, YAML or TOML puts after it.
std::size_t UrlLength(std::string_view text, std::string_view more_ends = "") {
  std::size_t end = 0;
  for (; end < text.size(); ++end) {
    const std::string_view c = text.substr(end, 1);
    const bool closes_quote =
        c == "'" && (end + 1 == text.size() || !IsAlphanumeric(text[end + 1]));
    if (closes_quote || Contains(" \t\r\n\"<>\\`", c) || Contains(more_ends, c)) break;
  }
  return text.substr(0, end).find_last_not_of(".,:;)}") + 1;
}

/// Removes any "user:password@" from the start of `rest`. False if the "@" of one is missing, as in
/// a message that was cut short.
bool SkipLogin(std::string_view& rest, bool is_web) {
  const std::string_view authority = rest.substr(0, UrlLength(rest, "/?#"));
  if (Contains(authority, "@")) {
    rest.remove_prefix(authority.rfind('@') + 1);
    return true;
  }
  // What follows a colon and is no port is a password that holds a "/", a "?" or a space. But git
  // writes "ssh://host:path".
  const std::string_view near = Cut(rest.substr(0, kLongestLooseLogin), "://").first;
  const std::string_view port = Cut(Cut(authority, "(").first, ":").second;
  const bool is_password =
      port.empty() ? near.substr(std::min(authority.size(), near.size())).starts_with(":/")
                   : !ParseUnsigned(port);
  if (authority.starts_with('[')) return true;
  if (!is_password) {
    return std::ranges::all_of(Words(Cut(authority, "(").first, ".:"), [](std::string_view label) {
      return label.size() <= kLongestHostLabel;
    });
  }
  const std::size_t at =
      near.substr(0, near.find_first_of(is_web ? "\"\r\n" : "\"\r\n ")).find('@');
  if (at != std::string_view::npos) rest.remove_prefix(at + 1);
  return at != std::string_view::npos || !is_web;
}

/// Takes the URL from the start of `rest`, which follows "://", and returns what may be shown.
std::string TakeUrl(std::string_view& rest, bool is_web, bool hides_tokens) {
  const auto take = [&](std::string_view more_ends) {
    const std::string_view piece = rest.substr(0, UrlLength(rest, more_ends));
    rest.remove_prefix(piece.size());
    return piece;
  };
  const bool has_host = SkipLogin(rest, is_web);
  const std::string_view host = take("/?#");
  std::string shown = has_host ? std::string(host) : HiddenName(host);
  if (rest.starts_with('/')) {
    // Stops at a colon, so that a URL within a URL is read as one.
    const std::string_view path = take("?#(:");
    shown += hides_tokens ? WithTokensHidden(path) : std::string(path);
  }
  if (Contains(rest.substr(0, UrlLength(Cut(rest, "://").first, "#")), "?")) {
    shown += TakeUntil(rest, "?");
    take("#(");
  }
  return shown;
}

std::string WithUrlsCleaned(std::string_view text, bool hides_tokens) {
  std::string clean;
  for (std::size_t at = text.find("://"); at != std::string_view::npos; at = text.find("://")) {
    clean += text.substr(0, at + 3);
    text.remove_prefix(at + 3);
    const std::string end =
        ToLower(clean.substr(clean.size() - std::min(clean.size(), sizeof "+https://")));
    const bool is_web = end.ends_with("http://") || end.ends_with("https://");
    const bool is_repository = end.ends_with("+http://") || end.ends_with("+https://");
    clean += TakeUrl(text, is_web, hides_tokens && is_web && !is_repository);
  }
  return clean += text;
}

/// yarn.lock escapes whole URLs, as in "1.0.0::__archiveUrl=https%3A%2F%2Fhost".
std::string WithEscapedUrlsCleaned(std::string_view text) {
  constexpr std::string_view kMark = "%3A%2F%2F";
  std::string clean;
  for (std::size_t at = text.find(kMark); at != std::string_view::npos; at = text.find(kMark)) {
    clean += text.substr(0, at + kMark.size());
    text.remove_prefix(at + kMark.size());
    const std::string_view escaped = text.substr(0, UrlLength(text, "&#"));
    text.remove_prefix(escaped.size());
    const std::string url = "https://" + PercentDecoded(escaped);
    const std::string shown = WithUrlsCleaned(url, true);
    clean += shown == url ? std::string(escaped) : PercentEncoded(Cut(shown, "://").second);
  }
  return clean += text;
}

/// Where the password starts, with its colon, if the "@" at `at` is in
/// "user:password@host.example:path".
std::size_t BarePasswordStart(std::string_view text, std::size_t at) {
  std::string_view after = text.substr(at + 1, kLongestHost + 2);
  const std::string_view host = TakeUntil(after, ":/");
  if (after.size() < 2 || after[1] == ' ' || !Contains(host, ".") || !IsLetter(host.front()) ||
      !IsAlphanumericOr(host, ".-")) {
    return at;
  }
  std::string_view login = text.substr(0, at).substr(at - std::min(at, kLongestLooseLogin));
  login.remove_prefix(login.find_last_of(" \t\r\n\"'(") + 1);
  const std::size_t colon = login.rfind(':');
  if (colon == std::string_view::npos) return at;
  const std::string_view before = login.substr(0, colon);
  const bool is_spec = before.ends_with("pkg") ||
                       std::ranges::any_of(RegistryEcosystems(), [&](Ecosystem ecosystem) {
                         return before.ends_with(NameOf(ecosystem));
                       });
  const bool is_url = login.substr(colon).starts_with("://");
  return is_url || is_spec ? at : at - (login.size() - colon);
}

std::string WithoutBarePasswords(std::string_view text) {
  std::string clean;
  for (std::size_t at = text.find('@'); at != std::string_view::npos; at = text.find('@')) {
    (clean += text.substr(0, BarePasswordStart(text, at))) += '@';
    text.remove_prefix(at + 1);
  }
  return clean += text;
}

}  // namespace

bool MayBeToken(std::string_view folder) {
  if (folder.starts_with(kHiddenMark) && folder.size() == kHiddenMark.size() + kHiddenDigits)
    return false;
  return !std::ranges::all_of(Words(folder, "-_.+@~${},"), ReadsAsWords);
}

std::string WithoutSecrets(std::string_view text) {
  // Every package's name comes through here, and find_first_of() is slow.
  if (text.find(':') == std::string_view::npos && text.find('%') == std::string_view::npos)
    return std::string(text);
  return WithoutBarePasswords(WithEscapedUrlsCleaned(WithUrlsCleaned(text, true)));
}

std::string WithoutLoginOrQuery(std::string_view url) {
  return WithUrlsCleaned(url, false);
}

}  // namespace tidegate
