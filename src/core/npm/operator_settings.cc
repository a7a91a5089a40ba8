#include "core/npm/operator_settings.h"

#include <set>

#include "core/json_reader.h"
#include "core/process.h"
#include "core/text.h"

namespace tidegate::npm {
namespace {

/// A key or a value of an ini file, without its quotes or the comment after it.
std::string IniText(std::string_view text) {
  text = Trim(text);
  if (text.size() > 1 && text.front() == text.back() && Contains("\"'", text.substr(0, 1))) {
    const Result<JsonDocument> json = JsonDocument::Parse(text);
    return json ? json->root().Text() : std::string(text.substr(1, text.size() - 2));
  }
  std::string plain;
  while (!text.empty() && text.front() != ';' && text.front() != '#') {
    if (text.size() > 1 && Contains("\\;#", text.substr(1, 1))) Consume(text, "\\");
    plain += text.front();
    text.remove_prefix(1);
  }
  return std::string(Trim(plain));
}

class NpmConfig {
 public:
  OperatorSettings Read() && {
    // Under `npm run`, the project's .npmrc has been copied into npm_config_* variables.
    if (!GetEnv("npm_execpath")) AddVariables();
    const std::string& user_file = ValueOf("userconfig").text;
    AddFile(SettingsPath(user_file.empty() ? "~/.npmrc" : user_file));
    for (const Path& file : GlobalFiles()) AddFile(file);

    std::set<std::string> places;
    for (const auto& [key, value] : values_) {
      if (key.starts_with("//")) places.insert(key.substr(0, key.rfind(':')));
    }
    for (const std::string& place : places) AddLogin(place, place + ":");
    for (const auto& [key, value] : values_) {
      if (key.starts_with('@') && key.ends_with(":registry") && !value.text.empty())
        settings_.scope_registries.emplace(Cut(key, ":").first, RegistryIn(value));
    }
    settings_.registry = RegistryIn(ValueOf("registry"));
    // Before version 9 npm took these keys bare, for its main registry, and Nexus still advises it.
    if (!settings_.registry.empty()) AddLogin(settings_.registry, "");
    settings_.SetCaFile(ValueOf("cafile").text);
    settings_.login_advice = "sign in with `npm login`";
    return std::move(settings_);
  }

 private:
  struct Value {
    std::string text;
    std::string source;
    std::string unset_variable;
  };

  const Value& ValueOf(const std::string& key) const {
    static const Value none;
    const auto found = values_.find(key);
    return found == values_.end() ? none : found->second;
  }

  /// Replaces each ${NAME}, and each ${NAME?}, which may be unset.
  Value Expanded(std::string_view text, std::string source) {
    Value value{.source = std::move(source)};
    while (Contains(Cut(text, "${").second, "}")) {
      const auto [before, rest] = Cut(text, "${");
      const auto [reference, after] = Cut(rest, "}");
      const std::string name(Cut(reference, "?").first);
      const std::optional<std::string> found = settings_.Variable(name);
      if (!found && !reference.ends_with('?')) value.unset_variable = name;
      value.text.append(before).append(found.value_or(""));
      text = after;
    }
    value.text += text;
    return value;
  }

  void AddVariables() {
    for (const std::string& variable : CurrentEnvironment()) {
      constexpr std::string_view kPrefix = "npm_config_";
      const auto [name, text] = Cut(variable, "=");
      if (!ToLower(name).starts_with(kPrefix) || text.empty()) continue;
      settings_.variables.emplace_back(name);
      std::string key(name.substr(kPrefix.size()));
      if (!key.starts_with("//") && !key.empty())
        key = ToLower(key.front() + ReplaceAll(key.substr(1), "_", "-"));
      values_[key] = Expanded(text, "$" + std::string(name));
    }
  }

  /// Adds what is not set yet.
  void AddFile(const Path& file) {
    std::map<std::string, Value> own;
    const std::string text = ReadSettingsFile(file);
    for (const std::string_view line : NonEmptyLines(text)) {
      // What follows belongs to a section, which npm does not read.
      if (Trim(line).starts_with('[')) break;
      const std::string key = Expanded(IniText(Cut(line, "=").first), "").text;
      if (!key.empty()) own[key] = Expanded(IniText(Cut(line, "=").second), file.string());
    }
    values_.merge(own);
  }

  std::vector<Path> GlobalFiles() const {
    if (const std::string& named = ValueOf("globalconfig").text; !named.empty())
      return {SettingsPath(named)};
    if (const Path prefix = SettingsPath(ValueOf("prefix").text); !prefix.empty())
      return {prefix / "etc/npmrc"};
    std::error_code ignored;
    const Path node = std::filesystem::canonical(FindProgram("node").value_or(""), ignored);
    const Path prefix = node.parent_path().parent_path();
    // Debian's own npm keeps it in /etc.
    if (prefix == "/usr") return {"/usr/etc/npmrc", "/etc/npmrc"};
    return {SettingsPath((prefix / "etc/npmrc").native())};
  }

  std::string RegistryIn(const Value& value) {
    return settings_.TakeLoginFrom(value.text, Login::Reach::kFolder, value.source);
  }

  void AddLogin(const std::string& place, const std::string& key_start) {
    const auto add = [&](const Value& secret, const std::string& authorization) {
      if (secret.text.empty() && secret.unset_variable.empty()) return;
      settings_.logins.push_back({place, Login::Reach::kFolder,
                                  secret.unset_variable.empty() ? authorization : "", secret.source,
                                  secret.unset_variable});
    };
    const Value& token = ValueOf(key_start + "_authToken");
    add(token, "Bearer " + token.text);
    const Value& encoded = ValueOf(key_start + "_auth");
    add(encoded, "Basic " + encoded.text);
    const Value& password = ValueOf(key_start + "_password");
    if (const std::string& user = ValueOf(key_start + "username").text; !user.empty())
      add(password, BasicAuthorization(user, FromBase64(password.text).value_or("")));
  }

  std::map<std::string, Value> values_;
  OperatorSettings settings_;
};

}  // namespace

OperatorSettings ReadOperatorSettings() {
  return NpmConfig().Read();
}

}  // namespace tidegate::npm
