#include "registry-mirror/refusal_reason.h"

#include <algorithm>

#include "core/json_reader.h"
#include "core/secrets.h"
#include "core/text.h"

namespace tidegate {
namespace {

constexpr std::size_t kLongestReason = 300;
/// An echo may be cut short, so this much of a secret gives a word away.
constexpr std::size_t kTellingBytes = 8;
constexpr std::string_view kHiddenWord = "[hidden]";

/// OCI registries and Artifactory give a list of errors, and others one.
std::string ProseIn(const HttpResponse& refusal) {
  const Result<JsonDocument> json = JsonDocument::Parse(refusal.body);
  if (!json) return refusal.media_type == "text/plain" ? refusal.body : "";
  const std::vector<JsonView> errors = (*json)["errors"].Items();
  const JsonView error = errors.empty() ? json->root() : errors.front();
  std::vector<std::string> parts;
  for (const char* key : {"code", "error", "message", "detail", "details"}) {
    std::string part = error[key].Text();
    // A message often just spells the code out.
    const bool repeats = !parts.empty() && ToLower(ReplaceAll(parts.back(), "_", " ")) == part;
    if (!part.empty() && !repeats) parts.push_back(std::move(part));
  }
  return Join(parts, ": ");
}

/// Each secret in the forms in which a server would know it.
std::vector<std::string> FormsOf(const std::vector<std::string>& secrets, const Url& url) {
  std::vector<std::string> forms;
  for (std::string_view secret : secrets) {
    if (Consume(secret, "Basic ")) {
      const std::string login = FromBase64(secret).value_or("");
      const auto [user, password] = Cut(login, ":");
      forms.emplace_back(password);
      // Some registries take the token for the user's name.
      if (password.empty() || MayBeToken(user)) forms.emplace_back(user);
    }
    Consume(secret, "Bearer ");
    forms.emplace_back(secret);
  }
  const std::string address = url.secret_text().substr(url.origin().size());
  for (const std::string_view part : Words(address, "/?&=")) {
    if (MayBeToken(part) && !part.starts_with("sha256")) forms.emplace_back(part);
  }
  std::erase(forms, "");
  return forms;
}

bool HoldsPartOf(std::string_view word, std::string_view secret) {
  for (; word.size() >= kTellingBytes; word.remove_prefix(1)) {
    if (Contains(secret, word.substr(0, kTellingBytes))) return true;
  }
  return false;
}

}  // namespace

std::string ReasonFor(const HttpResponse& refusal, const std::vector<std::string>& secrets) {
  const std::vector<std::string> forms = FormsOf(secrets, refusal.url);
  std::string prose = ProseIn(refusal);
  for (const std::string& form : forms) prose = ReplaceAll(prose, form, kHiddenWord);
  const std::string start = Abridged(prose, kLongestReason);
  std::vector<std::string_view> words = Words(start);
  for (std::string_view& word : words) {
    if (std::ranges::any_of(forms, [&](const auto& form) { return HoldsPartOf(word, form); }))
      word = kHiddenWord;
  }
  return words.empty() ? "" : fmt::format(" ({})", Join(words, " "));
}

}  // namespace tidegate
