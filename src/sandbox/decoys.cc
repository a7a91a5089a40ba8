#include "sandbox/decoys.h"

#include <fmt/core.h>

#include "core/embedded.h"
#include "core/random.h"
#include "core/text.h"
#include "core/toml.h"

namespace tidegate {
namespace {

std::string RandomSecret(std::size_t length) {
  constexpr std::string_view kAlphabet =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
  std::string secret = RandomBytes(length);
  for (char& c : secret) c = kAlphabet[static_cast<unsigned char>(c) % kAlphabet.size()];
  return secret;
}

}  // namespace

std::vector<Decoy> MakeDecoys() {
  std::vector<Decoy> decoys;
  const JsonDocument forms = *ParseToml(EMBEDDED_FILE(decoys));
  for (const JsonView form : forms["decoy"].Items()) {
    constexpr int kUsualLength = 40;
    const std::string secret = RandomSecret(form["length"].Integer().value_or(kUsualLength));
    Decoy decoy{.name = ReplaceAll(form["name"].Text(), "~", "/home/sandbox"),
                .content = ReplaceAll(form["content"].Text(), "{}", secret),
                .secret = secret};
    if (form["kind"].Text() == "setting") decoy.kind = Decoy::Kind::kSetting;
    if (form["kind"].Text() == "variable") decoy.kind = Decoy::Kind::kVariable;
    decoys.push_back(std::move(decoy));
  }
  return decoys;
}

namespace {

using Window = LeakFinder::Window;

constexpr int kSymbolBits = 6;
constexpr int kWindowBits = 20 * kSymbolBits;
constexpr std::size_t kFilterSize = 1 << 20;

/// Whether `c` counts. No symbol is 0, so a window that is not yet full equals none that is.
bool Shift(Window& window, char c) {
  if (!IsAlphanumeric(c)) return false;
  const int symbol = IsDigit(c) ? c - '0' + 1 : (c | 0x20) - 'a' + 11;
  window = (window << kSymbolBits | symbol) & ((Window{1} << kWindowBits) - 1);
  return true;
}

std::vector<std::string> SpellingsOf(std::string_view secret) {
  std::vector<std::string> spellings = {std::string(secret), ""};
  for (const char c : secret) spellings.back() += fmt::format("{:02x}", static_cast<int>(c));
  // What comes before a secret decides where base64's groups of three bytes start.
  for (std::size_t skipped = 0; skipped < 3; ++skipped) {
    const std::size_t groups = (secret.size() - skipped) / 3;
    spellings.push_back(ToBase64(secret.substr(skipped, 3 * groups)));
  }
  return spellings;
}

}  // namespace

LeakFinder::LeakFinder(const std::vector<std::string>& secrets) : may_match_(kFilterSize) {
  for (std::size_t index = 0; index < secrets.size(); ++index) {
    for (const std::string& spelling : SpellingsOf(secrets[index])) {
      Window window = 0;
      for (const char c : spelling) {
        if (!Shift(window, c) || window >> (kWindowBits - kSymbolBits) == 0) continue;
        secret_of_[window] = index;
        may_match_[static_cast<std::size_t>(window % kFilterSize)] = true;
      }
    }
  }
}

std::set<std::size_t> LeakFinder::Find(std::string_view piece, Window& window) const {
  std::set<std::size_t> found;
  for (const char c : piece) {
    if (!Shift(window, c) || !may_match_[static_cast<std::size_t>(window % kFilterSize)]) continue;
    if (const auto match = secret_of_.find(window); match != secret_of_.end()) {
      found.insert(match->second);
    }
  }
  return found;
}

}  // namespace tidegate
