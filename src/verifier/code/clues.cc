#include "verifier/code/clues.h"

#include <algorithm>
#include <array>

#include "core/ecosystem.h"
#include "core/text.h"
#include "verifier/code/token.h"

namespace tidegate::code {
namespace {

constexpr std::size_t kLongestClue = 600;

constexpr bool IsHostByte(char c) {
  return IsAlphanumeric(c) || IsOneOf(c, '.', '-', '_');
}
constexpr bool IsHexDigit(char c) {
  return IsDigit(c) || ((c | 32) >= 'a' && (c | 32) <= 'f');
}

bool IsLocalHost(std::string_view host) {
  if (!IsIpAddress(host)) return host.ends_with(".localhost") || host.ends_with(".local");
  return host.starts_with("127.") || host.starts_with("0.") || host.starts_with("255.") ||
         host.starts_with("224.");
}

/// Without a scheme, "setup.py" and "user.id" would pass for hosts.
bool IsBareHost(std::string_view text) {
  if (text.size() < 5 || !IsAlphanumeric(text[0]) || (text[0] >= 'A' && text[0] <= 'Z')) {
    return false;
  }
  switch (NameOf(text.substr(text.rfind('.') + 1))) {
    case "com"_name:
    case "net"_name:
    case "org"_name:
    case "io"_name:
    case "dev"_name:
    case "xyz"_name:
    case "top"_name:
    case "site"_name:
    case "online"_name:
    case "cloud"_name:
    case "app"_name:
    case "co"_name:
    case "me"_name:
    case "ru"_name:
    case "cn"_name:
    case "su"_name:
    case "tk"_name:
    case "pw"_name:
    case "cfd"_name:
    case "fun"_name:
    case "pro"_name:
    case "biz"_name:
    case "club"_name:
    case "live"_name:
    case "shop"_name:
    case "icu"_name:
    case "ai"_name:
    case "uk"_name:
    case "de"_name:
    case "eu"_name:
    case "us"_name:
    case "info"_name:
    case "tech"_name:
    case "onion"_name:
    case "zone"_name:
    case "example"_name:
    case "test"_name:
    case "invalid"_name:
      return Contains(text, ".") && std::ranges::all_of(text, IsHostByte) && !IsLocalHost(text);
    default:
      return IsIpAddress(text) && !IsLocalHost(text);
  }
}

bool IsWalletAddress(std::string_view text) {
  if (text.size() == 42 && text.starts_with("0x")) {
    return std::ranges::all_of(text.substr(2), IsHexDigit) &&
           text.find_first_not_of("0x") != std::string_view::npos;
  }
  const bool is_bech32 = text.starts_with("bc1") && IsOneOf(text.size(), 42U, 62U);
  const bool is_base58 = IsOneOf(text.size(), 33U, 34U) && IsOneOf(text[0], '1', '3', 'T') &&
                         text.find_first_of("0OIl") == std::string_view::npos &&
                         !std::ranges::all_of(text, IsLetter) &&
                         !std::ranges::all_of(text, IsHexDigit);
  return (is_bech32 || is_base58) && IsAlphanumericOr(text, "");
}

bool IsBlobText(std::string_view text) {
  const std::string_view head = text.substr(0, 60);
  if (head.size() < 16 || Contains(head, " ")) return false;
  // Words and paths have few digits, and few capitals.
  const auto odd =
      std::ranges::count_if(head, [](char c) { return IsDigit(c) || (c >= 'A' && c <= 'Z'); });
  return static_cast<std::size_t>(odd) * 3 >= head.size() &&
         (text.size() > 40 || !Contains(head, "_"));
}

Taint TaintOfPathPart(Name part, Name before) {
  switch (part) {
    case ".ssh"_name:
    case ".aws"_name:
    case ".kube"_name:
    case ".docker"_name:
    case ".gnupg"_name:
    case ".azure"_name:
    case ".netrc"_name:
    case ".pgpass"_name:
    case ".git-credentials"_name:
    case ".vault-token"_name:
    case ".env"_name:
    case ".env.local"_name:
    case ".env.production"_name:
    case ".bash_history"_name:
    case ".zsh_history"_name:
    case ".gitconfig"_name:
    case ".ethereum"_name:
    case ".bitcoin"_name:
    case ".electrum"_name:
    case "wallet.dat"_name:
    case "id_rsa"_name:
    case "id_ed25519"_name:
    case "id_ecdsa"_name:
    case "application_default_credentials.json"_name:
    case "hosts.yml"_name:
    case "credentials.db"_name:
    case "logins.json"_name:
    case "key4.db"_name:
    case "id.json"_name:
    case "credentials.toml"_name:
    case ".yarnrc.yml"_name:
      return taint::kCredentialsPath;
    case "passwd"_name:
    case "shadow"_name:
      return before == "etc"_name ? taint::kCredentialsPath : 0;
    case "environ"_name:
      return before == "self"_name ? taint::kCredentialsPath : 0;
    case "auth"_name:
      return before == "gh"_name ? taint::kCredentialsPath : 0;
    case "gcloud"_name:
    case "serviceaccount"_name:
      return IsOneOf(before, ".config"_name, "kubernetes.io"_name) ? taint::kCredentialsPath : 0;
    case ".bashrc"_name:
    case ".zshrc"_name:
    case ".bash_profile"_name:
    case ".profile"_name:
    case ".zprofile"_name:
    case "authorized_keys"_name:
    case "LaunchAgents"_name:
    case "cron.d"_name:
    case "sitecustomize.py"_name:
    case "usercustomize.py"_name:
      return taint::kStartupPath;
    case "user"_name:
    case "system"_name:
      return before == "systemd"_name ? taint::kStartupPath : 0;
    case "$HOME"_name:
    case "%USERPROFILE%"_name:
      return taint::kOutsidePath;
    default:
      return 0;
  }
}

Taint TaintOfCommandWord(Name word) {
  switch (word) {
    case "curl"_name:
    case "wget"_name:
    case "curl.exe"_name:
    case "Invoke-WebRequest"_name:
    case "iwr"_name:
    case "irm"_name:
    case "certutil"_name:
    case "ncat"_name:
    case "nc"_name:
    case "nslookup"_name:
    case "dig"_name:
      return taint::kDownloader;
    case "sh"_name:
    case "bash"_name:
    case "zsh"_name:
    case "cmd.exe"_name:
    case "iex"_name:
    case "powershell"_name:
    case "powershell.exe"_name:
      return taint::kShell;
    case "node"_name:
    case "python"_name:
    case "python3"_name:
    case "bun"_name:
      return taint::kInterpreter;
    case "rm"_name:
    case "shred"_name:
    case "rmdir"_name:
      return taint::kRemover;
    case "env"_name:
    case "printenv"_name:
      return taint::kPrintsEnvironment;
    case "whoami"_name:
    case "uname"_name:
      return taint::kPrintsIdentity;
    case "nohup"_name:
    case "setsid"_name:
      return taint::kDetached;
    case "eth_sendTransaction"_name:
    case "eth_signTransaction"_name:
    case "eth_sign"_name:
    case "eth_requestAccounts"_name:
    case "eth_signTypedData_v4"_name:
    case "personal_sign"_name:
    case "eth_sendRawTransaction"_name:
    case "wallet_sendCalls"_name:
      return taint::kWalletMethod;
    default:
      return 0;
  }
}

/// A registry's login is kept in a file named after it.
bool IsRegistryLogin(std::string_view part) {
  return part.size() > 3 && part.size() < 10 && part[0] == '.' && part.ends_with("rc") &&
         EcosystemNamed(part.substr(1, part.size() - 3)).has_value();
}

/// Reads a text as a command line, whose words may be paths. Only a word that starts a command
/// counts as one, which keeps prose out.
class CommandScan {
 public:
  explicit CommandScan(std::string_view text) {
    static constexpr std::array<bool, 256> kParts = [] {
      std::array<bool, 256> parts = {};
      for (const char c : std::string_view(" \t\n/\\|;&()`\"'@=<>\x01")) {
        parts[static_cast<unsigned char>(c)] = true;
      }
      return parts;
    }();
    std::size_t start = 0;
    Name word = kEmptyName;
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (!kParts[static_cast<unsigned char>(text[at])]) {
        word = Extended(word, text[at]);
        continue;
      }
      AddWord(text.substr(start, at - start), word, text[at]);
      start = at + 1;
      word = kEmptyName;
    }
    AddWord(text.substr(start), word, ' ');
  }

  Taint found() const {
    constexpr Taint kPaths = taint::kCredentialsPath | taint::kStartupPath | taint::kOutsidePath;
    const bool is_prose = words_ > 4 && (found_ & ~kPaths) == 0 && !has_syntax_;
    return is_prose ? 0 : found_;
  }

 private:
  void AddWord(std::string_view text, Name word, char ending) {
    if (!text.empty()) {
      found_ |= IsRegistryLogin(text) ? taint::kCredentialsPath : TaintOfPathPart(word, before_);
      if (word == "tcp"_name && before_ == "dev"_name) {
        found_ |= taint::kDownloader | taint::kPipesToShell;
      }
      if (InstallsFromUrl(word)) found_ |= taint::kDownloader | taint::kPipesToShell;
      if (word == "~"_name && (ending == '/' || words_ > 0)) found_ |= taint::kOutsidePath;
      if (ending != '/') AddCommand(word);
      before_ = word;
    }
    if (ending == ' ') ++words_;
    if (IsOneOf(ending, '|', ';', '&', '(', '`', '\n')) starts_command_ = true;
    has_syntax_ = has_syntax_ || IsOneOf(ending, '|', '>');
  }

  /// A package manager runs what it installs. The URL of an index is not a package.
  bool InstallsFromUrl(Name word) const {
    return is_installing_ && words_ < 8 &&
           IsOneOf(word, "https:"_name, "http:"_name, "git+https:"_name) &&
           !IsOneOf(before_, "--index-url"_name, "--extra-index-url"_name, "--find-links"_name,
                    "--registry"_name, "-i"_name, "-f"_name);
  }

  void AddCommand(Name word) {
    const Taint command = starts_command_ ? TaintOfCommandWord(word) : 0;
    if ((found_ & taint::kDownloader) != 0 &&
        ((command & (taint::kShell | taint::kInterpreter)) != 0 || word == "chmod"_name)) {
      found_ |= taint::kPipesToShell;
    }
    found_ |= command;
    is_installing_ =
        is_installing_ || (words_ > 0 && IsOneOf(word, "install"_name, "i"_name, "add"_name));
    starts_command_ = IsOneOf(word, "sudo"_name, "nohup"_name, "-c"_name, "-Command"_name);
  }

  Taint found_ = 0;
  Name before_ = 0;
  int words_ = 0;
  bool starts_command_ = true;
  bool has_syntax_ = false;
  bool is_installing_ = false;
};

std::string_view MailAddressIn(std::string_view text) {
  const std::size_t sign = text.rfind('@');
  if (sign == std::string_view::npos || sign == 0 || text.size() > 200) return {};
  std::size_t begin = sign;
  while (begin > 0 && (IsHostByte(text[begin - 1]) || text[begin - 1] == '+')) --begin;
  std::size_t end = sign + 1;
  while (end < text.size() && IsHostByte(text[end])) ++end;
  const std::string_view host = text.substr(sign + 1, end - sign - 1);
  const bool is_whole = end == text.size() || IsOneOf(text[end], '>', ',', '\r', '\n');
  if (begin == sign || !is_whole || !Contains(host, ".") || !IsLetter(host.back())) return {};
  return text.substr(begin, end - begin);
}

/// Takes a URL's host, without its login or any unknown labels that it starts with.
std::string_view TakeAuthority(std::string_view& text) {
  std::size_t begin = 0;
  std::size_t end = 0;
  bool has_dot = false;
  for (; end < text.size(); ++end) {
    const char c = text[end];
    if (c == '@' || (IsOneOf(c, kUnknownPart, '}') && !has_dot)) {
      begin = end + 1;
      has_dot = false;
    } else if (!IsHostByte(c) && !IsOneOf(c, '%', '{')) {
      break;
    }
    has_dot = has_dot || (c == '.' && end > begin);
  }
  const std::string_view host = text.substr(begin, end - begin);
  text.remove_prefix(end);
  return host;
}

std::string_view BareHostIn(std::string_view text, bool is_command) {
  if (is_command) {
    for (const std::string_view word : Words(text, " /:\x01)")) {
      if (IsBareHost(word.substr(word[0] == '.' ? 1 : 0))) return word;
    }
  }
  if (const std::size_t gap = text.rfind(kUnknownPart); gap != std::string_view::npos) {
    text.remove_prefix(gap + 1);
  }
  Consume(text, ".");
  text = text.substr(0, text.find(':'));
  return IsBareHost(text) ? text : std::string_view();
}

}  // namespace

bool IsIpAddress(std::string_view host) {
  return !host.empty() && IsDigit(host.back()) && std::ranges::count(host, '.') == 3 &&
         host.find_first_not_of("0123456789.") == std::string_view::npos;
}

bool IsNamedLikeData(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const std::size_t dot = name.rfind('.');
  return dot != std::string_view::npos && IsAlphanumericOr(name.substr(dot), ".") &&
         dot + 1 < name.size() && !IsAmong(name.substr(dot + 1), "js cjs mjs ts json node py");
}

std::string NormalHost(std::string_view host) {
  Consume(host, ".");
  Consume(host, "www.");
  return ToLower(host.substr(0, 120));
}

std::string_view TakeUrlHost(std::string_view& text) {
  for (std::size_t at = 0; (at = text.find("://")) != std::string_view::npos;) {
    text.remove_prefix(at + 3);
    std::string_view host = TakeAuthority(text);
    if (host.starts_with("%s")) host.remove_prefix(2);
    while (Consume(host, ".")) {
    }
    while (host.ends_with('.')) host.remove_suffix(1);
    if (Contains(host, ".") && std::ranges::all_of(host, IsHostByte) && !IsLocalHost(host)) {
      return host;
    }
  }
  text = {};
  return {};
}

bool IsTokenName(std::string_view name) {
  const auto has = [&](std::string_view part) { return Contains(name, part); };
  return has("TOKEN") || has("SECRET") || has("PASSWORD") || has("_KEY") || has("MNEMONIC");
}

TextClues CluesIn(std::string_view text) {
  TextClues clues;
  if (text.size() < 2) return clues;
  if (IsBlobText(text)) clues.taint = taint::kBlob;
  if (IsWalletAddress(text)) return {taint::kWalletAddress, AddressKind::kWallet, text};
  text = text.substr(0, kLongestClue);
  if (std::ranges::all_of(text, IsLetter)) {
    const Name word = NameOf(text);
    return {clues.taint | TaintOfCommandWord(word) | TaintOfPathPart(word, 0)};
  }
  clues.taint |= CommandScan(text).found();
  if (text == "Login Data" || text == "Local State") clues.taint |= taint::kCredentialsPath;
  if (!Contains(text, ".")) return clues;

  const bool is_command = (clues.taint & taint::kDownloader) != 0;
  const std::size_t scheme = text.find("://");
  if (scheme != std::string_view::npos) {
    if (!is_command && (scheme > 12 || IsAmong(text.substr(0, scheme), "file ext webpack"))) {
      return clues;
    }
    // The path of a URL is not a file of this machine.
    if (!is_command) clues.taint = 0;
    clues.address = TakeUrlHost(text);
    clues.kind = AddressKind::kUrl;
  } else if (clues.address = MailAddressIn(text); !clues.address.empty() && !is_command) {
    clues.taint = taint::kMailAddress;
    clues.kind = AddressKind::kMail;
  } else {
    clues.address = BareHostIn(text, is_command);
    clues.kind = AddressKind::kBareHost;
  }
  if (clues.address.empty()) clues.kind = AddressKind::kNone;
  return clues;
}

}  // namespace tidegate::code
