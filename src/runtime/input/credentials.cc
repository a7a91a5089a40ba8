#include "runtime/input/credentials.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "core/secrets.h"
#include "core/text.h"
#include "core/text_file.h"
#include "gate/known_paths.h"
#include "runtime/input/path_pattern.h"

namespace tidegate {
namespace {

/// A list of KnownPaths(), as globs that hold at any depth.
class FileNames {
 public:
  explicit FileNames(const std::string& list) {
    for (const std::string& glob : KnownPaths(list))
      patterns_.emplace_back(fmt::format("**/{}", glob), true);
  }
  bool Has(std::string_view path) const {
    return std::ranges::any_of(patterns_, [&](const auto& each) { return each.Matches(path); });
  }

 private:
  std::vector<PathPattern> patterns_;
};

bool HasTokenKeys(std::string_view path) {
  static const FileNames files("token-settings");
  return files.Has(path);
}

bool NamesOnlyRegistries(std::string_view path) {
  static const FileNames files("registry-settings");
  return files.Has(path) || HasTokenKeys(path);
}

bool IsVariableReference(std::string_view value) {
  const std::vector<std::string_view> words = Words(value, " \t\r\"'");
  std::string_view name = words.empty() ? "" : words.front();
  // What follows a dash is a default.
  if (Consume(name, "${")) return Cut(Cut(name, "}").first, "-").second.empty();
  // A password may start with a dollar sign too.
  return Consume(name, "$") &&
         (name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string::npos ||
          name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string::npos);
}

/// Whether a line, even one that is commented out, sets a key such as `//host/:_authToken`.
bool SetsCredential(std::string_view line) {
  const std::vector<std::string>& keys = KnownPaths("token-keys");
  const std::string lower = ToLower(line);
  return std::ranges::any_of(Words(lower, " \t\r\"':=,{#;"), [&](std::string_view word) {
    if (std::ranges::count(keys, word) == 0) return false;
    const std::size_t end = word.data() + word.size() - lower.data();
    const std::size_t value = lower.find_first_not_of(" \t\"':=", end);
    return value == std::string::npos || !IsVariableReference(line.substr(value));
  });
}

std::string WithoutCredentialLines(std::string_view text, bool is_yaml) {
  std::vector<std::string_view> kept;
  std::optional<std::size_t> dropped_indent;
  for (const std::string_view line : Split(text, "\n")) {
    const std::size_t indent = line.find_first_not_of(" \t\r");
    // A YAML value may go on below its key.
    if (is_yaml && dropped_indent && indent != std::string_view::npos && indent > *dropped_indent)
      continue;
    dropped_indent = SetsCredential(line) ? std::optional(indent) : std::nullopt;
    if (!dropped_indent) kept.push_back(line);
  }
  return Join(kept, "\n");
}

/// The command will use these URLs, so unlike WithoutSecrets() this leaves the logins that are no
/// secret.
std::string WithoutUrlLogins(std::string_view text) {
  std::vector<std::string_view> pieces = Split(text, "://");
  for (std::size_t i = 1; i < pieces.size(); ++i) {
    const std::string_view authority = pieces[i].substr(0, pieces[i].find_first_of("/\"' \t\r\n"));
    const std::size_t at = authority.rfind('@');
    if (at == std::string_view::npos) continue;
    const auto [user, password] = Cut(authority.substr(0, at), ":");
    // Over HTTP a lone user is often a token. Other schemes are for such things as a test database.
    const bool is_secret = pieces[i - 1].ends_with("http") || pieces[i - 1].ends_with("https")
                               ? !password.empty() || user != "git"
                               : pieces[i - 1].ends_with("ssh") && !password.empty();
    if (is_secret && !IsVariableReference(password.empty() ? user : password))
      pieces[i].remove_prefix(at + 1);
  }
  return Join(pieces, "://");
}

/// As opposed to a homepage or a link for funding, whose path and query hold no token.
bool LeadsToPackages(std::string_view url) {
  static const std::vector<std::string_view> endings =
      Words(".tgz .whl .tar.gz .zip /simple /simple/ /+simple/");
  const std::string_view place = TakeUntil(url, "?#");
  return std::ranges::any_of(endings, [&](std::string_view end) { return place.ends_with(end); });
}

/// Hosted registries put a token in the path or the query.
std::string WithoutUrlTokens(std::string_view text, bool names_only_registries) {
  std::string plain;
  for (std::size_t at = text.find("http"); at != std::string_view::npos; at = text.find("http")) {
    plain += text.substr(0, at);
    text.remove_prefix(at);
    const std::string_view url = TakeUntil(text, "\"' \t\r\n");
    const bool is_suspect = names_only_registries || LeadsToPackages(url);
    plain += is_suspect && !Contains(url, "$") ? WithoutSecrets(url) : std::string(url);
  }
  return plain += text;
}

}  // namespace

CredentialFile KindOfCredentialFile(std::string_view path) {
  static const FileNames logins("login-files");
  static const FileNames private_files("private-files");
  static const FileNames templates("template-files");
  static const FileNames keys("key-files");
  static const FileNames with_urls("url-files");
  if (logins.Has(path)) return CredentialFile::kLogins;
  if (private_files.Has(path) && !templates.Has(path)) return CredentialFile::kPrivate;
  if (keys.Has(path)) return CredentialFile::kMaybeKey;
  return NamesOnlyRegistries(path) || with_urls.Has(path) ? CredentialFile::kSettings
                                                          : CredentialFile::kNone;
}

bool HoldsPrivateKey(std::string_view text) {
  return Contains(text, "PRIVATE KEY-----") || Contains(text, "PRIVATE KEY BLOCK-----");
}

std::string RedactedSettings(std::string_view path, std::string_view text) {
  const Result<std::string> recoded = DecodeText(text);
  const std::string_view decoded = recoded ? std::string_view(*recoded) : text;
  std::string plain = WithoutUrlTokens(WithoutUrlLogins(decoded), NamesOnlyRegistries(path));
  if (HasTokenKeys(path)) plain = WithoutCredentialLines(plain, path.ends_with(".yml"));
  return plain == decoded ? std::string(text) : plain;
}

}  // namespace tidegate
