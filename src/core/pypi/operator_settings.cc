#include "core/pypi/operator_settings.h"

#include "core/text.h"

namespace tidegate::pypi {
namespace {

class PipConfig {
 public:
  OperatorSettings Read() && {
    for (const Path& file : Files()) AddFile(file);

    settings_.registry = AddIndexes(ValueOf("index-url", "PIP_INDEX_URL"));
    AddIndexes(ValueOf("extra-index-url", "PIP_EXTRA_INDEX_URL"));
    for (const char* name : {"UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL"})
      AddIndexes(OfVariable(name));
    const Path netrc = SettingsPath(settings_.Variable("NETRC").value_or("~/.netrc"));
    for (Login& login : LoginsInNetrc(ReadSettingsFile(netrc), netrc.native()))
      settings_.logins.push_back(std::move(login));

    for (const char* name : {"CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"})
      settings_.SetCaFile(OfVariable(name).text);
    settings_.SetCaFile(ValueOf("cert", "PIP_CERT").text);
    settings_.login_advice = "give its host a login in ~/.netrc, or put one in pip's index-url";
    return std::move(settings_);
  }

 private:
  struct Value {
    std::string text;
    std::string source;
  };

  /// Each outranks those before it.
  std::vector<Path> Files() {
    const Path named = SettingsPath(OfVariable("PIP_CONFIG_FILE").text);
    if (named == "/dev/null") return {};
    std::vector<Path> files;
    const std::string shared = settings_.Variable("XDG_CONFIG_DIRS").value_or("/etc/xdg");
    for (const std::string_view folder : Words(shared, ":"))
      files.push_back(SettingsPath(fmt::format("{}/pip/pip.conf", folder)));
    files.emplace_back("/etc/pip.conf");
    if (!named.empty() && Exists(named)) {
      files.push_back(named);
      return files;
    }
    files.push_back(SettingsPath("~/.pip/pip.conf"));
    files.push_back(SettingsPath(settings_.Variable("XDG_CONFIG_HOME").value_or("~/.config") +
                                 "/pip/pip.conf"));
    return files;
  }

  void AddFile(const Path& file) {
    const std::string text = ReadSettingsFile(file);
    std::string section;
    Value* last = nullptr;
    std::size_t last_indent = 0;
    for (const std::string_view whole : NonEmptyLines(text)) {
      std::string_view line = Trim(whole);
      if (line.empty() || line.starts_with('#') || line.starts_with(';')) continue;
      const std::size_t indent = whole.find_first_not_of(" \t");
      if (last != nullptr && indent > last_indent) {
        last->text.append(" ").append(line);
      } else if (Consume(line, "[")) {
        section = TakeUntil(line, "]");
        last = nullptr;
      } else {
        const std::string key = ReplaceAll(ToLower(Trim(TakeUntil(line, "=:"))), "_", "-");
        last = &values_[{section, key}];
        *last = {std::string(Trim(line.substr(line.empty() ? 0 : 1))), file.string()};
        last_indent = indent;
      }
    }
  }

  Value OfVariable(const std::string& name) {
    return {settings_.Variable(name).value_or(""), "$" + name};
  }

  Value ValueOf(const std::string& key, const std::string& variable) {
    Value value = OfVariable(variable);
    for (const char* section : {"install", "global"}) {
      if (value.text.empty()) value = values_[{section, key}];
    }
    return value;
  }

  /// Gives the last of them.
  std::string AddIndexes(const Value& value) {
    std::string url;
    for (std::string_view word : Words(value.text)) {
      // uv lets an index have a name, as in "corp=https://…".
      if (Contains(Cut(word, "://").first, "=")) word = Cut(word, "=").second;
      url = settings_.TakeLoginFrom(word, Login::Reach::kOrigin, value.source);
    }
    return url;
  }

  /// By section and key.
  std::map<std::pair<std::string, std::string>, Value> values_;
  OperatorSettings settings_;
};

}  // namespace

OperatorSettings ReadOperatorSettings() {
  return PipConfig().Read();
}

}  // namespace tidegate::pypi
