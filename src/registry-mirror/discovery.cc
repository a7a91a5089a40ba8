#include "registry-mirror/discovery.h"

#include "core/atomic_file.h"
#include "core/limits.h"
#include "core/process.h"
#include "core/secrets.h"
#include "core/text.h"
#include "core/toml.h"
#include "core/tree_path.h"
#include "registry-mirror/apt_sources.h"

namespace tidegate {
namespace {

std::string Ask(std::string_view program, std::vector<std::string> arguments,
                std::string_view unset_prefix) {
  const std::optional<Path> path = FindProgram(program);
  if (!path) return "";
  std::vector<std::string> environment = CurrentEnvironment();
  std::erase_if(environment, [&](const std::string& variable) {
    return variable.starts_with("PATH=") ||
           (!unset_prefix.empty() && ToLower(variable).starts_with(unset_prefix));
  });
  environment.push_back("PATH=" + Join(TrustedSearchPath(), ":"));
  const auto output = RunProcess({*path, std::move(arguments), std::move(environment)});
  return output && output->status == 0 ? output->out : "";
}

/// All three list their channels with a platform's folder at the end.
std::string AskConda(AskProgram ask) {
  for (const char* program : {"micromamba", "mamba", "conda"}) {
    const Result<JsonDocument> info = JsonDocument::Parse(ask(program, {"info", "--json"}, ""));
    if (!info) continue;
    for (const std::string& url : (*info)["channels"].Strings()) {
      if (BaseName(ParentOf(url)) == "conda-forge") return std::string(ParentOf(url)) + "/";
    }
  }
  return "";
}

using ScopeUrls = std::map<std::string, std::string, std::less<>>;

ScopeUrls ScopesIn(JsonView table) {
  ScopeUrls scopes;
  for (const auto& [scope, url] : table["scopes"].Members()) scopes.emplace(scope, url.Text());
  return scopes;
}

Status Save(const Path& file, JsonView saved, std::string_view table, std::string_view key,
            const Url& url, const ScopeUrls& scopes) {
  std::string text =
      "# Upstreams that this machine's package managers named. policy.toml overrides them;\n"
      "# remove a line to have it asked again.\nversion = 1\n";
  const auto add = [&](std::string_view its_table, std::string_view its_key) {
    const bool is_new = its_table == table && its_key == key;
    const std::string value = is_new ? url.secret_text() : saved[its_table][its_key].Text();
    if (value.empty()) return;
    text += fmt::format("{}.{} = {}\n", its_table, its_key, TomlString(value));
    for (const auto& [scope, own] : is_new ? scopes : ScopesIn(saved[its_table]))
      text += fmt::format("{}.scopes.{} = {}\n", its_table, TomlString(scope), TomlString(own));
  };
  for (const Ecosystem ecosystem : RegistryEcosystems())
    add(NameOf(ecosystem), ecosystem.traits().registry_key);
  add("debian", "mirror");
  add("debian", "security_mirror");
  add("conda", "channel");
  return ReplaceFile(file, text);
}

Result<UpstreamDiscovery::Found> FoundAt(Url url, const ScopeUrls& scopes) {
  UpstreamDiscovery::Found found{std::move(url)};
  for (const auto& [scope, own] : scopes) found.scopes.emplace(scope, TRY(Url::Parse(own)));
  return found;
}

Result<Url> UrlIn(const Result<UpstreamDiscovery::Found>& found) {
  if (!found) return found.error();
  return found->url;
}

}  // namespace

Result<Url> UpstreamDiscovery::Find(Ecosystem ecosystem) {
  return UrlIn(FindWithScopes(ecosystem));
}

const Result<UpstreamDiscovery::Found>& UpstreamDiscovery::FindWithScopes(Ecosystem ecosystem) {
  const EcosystemTraits& traits = ecosystem.traits();
  return Answer({traits.name, traits.registry_key, Cut(traits.installers, " ").first,
                 traits.find_registry, traits.read_operator_settings});
}

Result<Url> UpstreamDiscovery::FindDebianMirror(bool security) {
  if (!security) {
    return UrlIn(Answer(
        {"debian", "mirror", "apt", [](AskProgram ask) { return AskAptForMirror(ask, false); }}));
  }
  return UrlIn(Answer({"debian", "security_mirror", "apt",
                       [](AskProgram ask) { return AskAptForMirror(ask, true); }}));
}

Result<Url> UpstreamDiscovery::FindCondaChannel() {
  return UrlIn(Answer({"conda", "channel", "conda, mamba or micromamba", AskConda}));
}

std::shared_ptr<const OperatorSettings> UpstreamDiscovery::SettingsOf(Ecosystem ecosystem) {
  const auto read = ecosystem.traits().read_operator_settings;
  if (read == nullptr) return nullptr;
  return settings_.Get(std::string(NameOf(ecosystem)),
                       [&] { return Keepable<OperatorSettings>{.value = read(), .seconds = 1}; });
}

const Result<UpstreamDiscovery::Found>& UpstreamDiscovery::Answer(const Question& question) {
  const std::scoped_lock lock(mutex_);
  const std::pair key(question.table, question.key);
  if (!answers_.contains(key)) answers_.emplace(key, LoadOrAsk(question));
  return answers_.at(key);
}

Result<UpstreamDiscovery::Found> UpstreamDiscovery::LoadOrAsk(const Question& question) {
  const std::string text = Exists(file_) ? TRY(ReadFile(file_, limits::kMiB)) : "";
  const JsonDocument saved = TRY(ParseToml(text).While(file_.string()));
  if (const auto known = saved[question.table][question.key].String()) {
    Url url = TRY(Url::Parse(*known).While(file_.string()));
    return FoundAt(std::move(url), ScopesIn(saved[question.table])).While(file_.string());
  }

  const bool can_ask = question.ask != nullptr;
  OperatorSettings settings;
  if (question.read_settings != nullptr) settings = question.read_settings();
  Result<Url> url = Url::Parse(can_ask ? WithoutLoginOrQuery(question.ask(Ask)) : "");
  // The tool may be missing, or refuse to print a URL that holds a password.
  if (!url) url = Url::Parse(WithoutLoginOrQuery(settings.registry));
  if (!url) {
    return Error(Code::kUnavailable, "the policy names no [{}] {}{}", question.table, question.key,
                 can_ask ? fmt::format(", and {} here does not either", question.tool) : "")
        .Hint(fmt::format(R"(under [{}] in {}, add the line: {} = "https://your-{}.example/")",
                          question.table, (file_.parent_path() / "policy.toml").string(),
                          question.key, question.key));
  }
  ScopeUrls& scopes = settings.scope_registries;
  for (auto& [scope, own] : scopes) own = WithoutLoginOrQuery(own);
  std::erase_if(scopes, [](const auto& each) { return !Url::Parse(each.second); });
  TRY(Save(file_, saved.root(), question.table, question.key, *url, scopes));
  Found found = TRY(FoundAt(*std::move(url), scopes));
  progress_.Note(fmt::format("Using {} as [{}] {}, as {} does (saved in {})", found.url.Redacted(),
                             question.table, question.key, question.tool, file_.string()));
  for (const auto& [scope, own] : found.scopes) {
    progress_.Note(
        fmt::format("Using {} for {}, as {} does", own.Redacted(), scope, question.tool));
  }
  return found;
}

}  // namespace tidegate
