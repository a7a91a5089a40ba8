#include "core/operator_settings.h"

#include "core/limits.h"
#include "core/process.h"
#include "core/text.h"
#include "core/text_file.h"

namespace tidegate {
namespace {

/// A word ends at a space, unless it is in double quotes. A backslash escapes what follows.
std::string TakeNetrcWord(std::string_view& text) {
  text = Trim(text);
  const std::string_view ends = Consume(text, "\"") ? "\"" : " \t\r\n";
  std::string word;
  while (!text.empty() && !Contains(ends, text.substr(0, 1))) {
    if (text.size() > 1) Consume(text, "\\");
    word += text.front();
    text.remove_prefix(1);
  }
  Consume(text, "\"");
  return word;
}

}  // namespace

std::optional<std::string> OperatorSettings::Variable(const std::string& name) {
  variables.push_back(name);
  return GetEnv(name);
}

std::string OperatorSettings::TakeLoginFrom(std::string_view url, Login::Reach reach,
                                            std::string_view source) {
  auto [scheme, rest] = Cut(url, "://");
  const std::size_t at = rest.substr(0, rest.find_first_of("/?#")).rfind('@');
  if (at == std::string_view::npos) return std::string(url);
  const auto [user, password] = Cut(rest.substr(0, at), ":");
  std::string bare = fmt::format("{}://{}", scheme, rest.substr(at + 1));
  logins.push_back({bare, reach, BasicAuthorization(PercentDecoded(user), PercentDecoded(password)),
                    std::string(source)});
  return bare;
}

void OperatorSettings::SetCaFile(std::string_view path) {
  if (Path file = SettingsPath(path); !file.empty() && Exists(file)) ca_file = std::move(file);
}

std::string BasicAuthorization(std::string_view user, std::string_view password) {
  return "Basic " + ToBase64(fmt::format("{}:{}", user, password));
}

Path SettingsPath(std::string_view path) {
  const Path whole = Consume(path, "~/") ? Path(GetEnv("HOME").value_or("")) / path : Path(path);
  return whole.is_absolute() ? whole : Path();
}

std::string ReadSettingsFile(const Path& file) {
  const Result<std::string> bytes = ReadFile(file, limits::kMiB);
  if (!bytes) return "";
  Result<std::string> text = DecodeText(*bytes);
  return text ? *std::move(text) : *bytes;
}

std::vector<Login> LoginsInNetrc(std::string_view text, std::string_view source) {
  const std::string lines = ReplaceAll(text, "\r\n", "\n");
  std::vector<std::map<std::string, std::string>> entries(1);
  for (text = Trim(lines); !text.empty(); text = Trim(text)) {
    if (text.starts_with('#')) {
      TakeUntil(text, "\n");
      continue;
    }
    const std::string word = TakeNetrcWord(text);
    if (word == "machine" || word == "default") entries.emplace_back();
    if (word == "macdef") {
      text = Cut(text, "\n\n").second;
    } else if (word != "default") {
      entries.back()[word == "user" ? "login" : word] = TakeNetrcWord(text);
    }
  }
  std::vector<Login> logins;
  for (auto& entry : entries) {
    const std::string& user = entry["login"].empty() ? entry["account"] : entry["login"];
    if (entry["machine"].empty() || (user.empty() && entry["password"].empty())) continue;
    logins.push_back({"//" + entry["machine"], Login::Reach::kHost,
                      BasicAuthorization(user, entry["password"]), std::string(source)});
  }
  return logins;
}

}  // namespace tidegate
