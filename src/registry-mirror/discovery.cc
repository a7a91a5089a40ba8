#include "registry-mirror/discovery.h"

#include "core/atomic_file.h"
#include "core/limits.h"
#include "core/process.h"
#include "core/secrets.h"
#include "core/text.h"
#include "core/toml.h"
#include "core/tree_path.h"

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

std::string AskApt(AskProgram ask, std::string_view label) {
  const std::string targets =
      ask("apt-get", {"indextargets", "--format", "$(LABEL) $(REPO_URI)"}, "");
  for (const std::string_view line : Words(targets, "\n")) {
    auto [found_label, url] = Cut(line, " ");
    if (found_label != label) continue;
    if (!Consume(url, "mirror+file:")) return std::string(url);
    // Debian's cloud images name a file that lists their mirrors.
    if (url.ends_with('/')) url.remove_suffix(1);
    const auto list = ReadFile(url, limits::kMiB);
    if (list && !Words(*list).empty()) return std::string(Words(*list).front());
  }
  return "";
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

Status Save(const Path& file, JsonView saved, std::string_view table, std::string_view key,
            const Url& url) {
  std::string text =
      "# Upstreams that this machine's package managers named. policy.toml overrides them;\n"
      "# remove a line to have it asked again.\nversion = 1\n";
  const auto add = [&](std::string_view its_table, std::string_view its_key) {
    const std::string value =
        its_table == table && its_key == key ? url.secret_text() : saved[its_table][its_key].Text();
    if (!value.empty()) text += fmt::format("{}.{} = {}\n", its_table, its_key, TomlString(value));
  };
  for (const Ecosystem ecosystem : RegistryEcosystems())
    add(NameOf(ecosystem), ecosystem.traits().registry_key);
  add("debian", "mirror");
  add("debian", "security_mirror");
  add("conda", "channel");
  return ReplaceFile(file, text);
}

}  // namespace

Result<Url> UpstreamDiscovery::Find(Ecosystem ecosystem) {
  const EcosystemTraits& traits = ecosystem.traits();
  return Answer(
      {traits.name, traits.registry_key, Cut(traits.installers, " ").first, traits.find_registry});
}

Result<Url> UpstreamDiscovery::FindDebianMirror(bool security) {
  if (!security) {
    return Answer(
        {"debian", "mirror", "apt", [](AskProgram ask) { return AskApt(ask, "Debian"); }});
  }
  return Answer({"debian", "security_mirror", "apt",
                 [](AskProgram ask) { return AskApt(ask, "Debian-Security"); }});
}

Result<Url> UpstreamDiscovery::FindCondaChannel() {
  return Answer({"conda", "channel", "conda, mamba or micromamba", AskConda});
}

Result<Url> UpstreamDiscovery::Answer(const Question& question) {
  const std::scoped_lock lock(mutex_);
  const std::pair key(question.table, question.key);
  if (!answers_.contains(key)) answers_.emplace(key, LoadOrAsk(question));
  return answers_.at(key);
}

Result<Url> UpstreamDiscovery::LoadOrAsk(const Question& question) {
  const std::string text = Exists(file_) ? TRY(ReadFile(file_, limits::kMiB)) : "";
  const JsonDocument saved = TRY(ParseToml(text).While(file_.string()));
  if (const auto known = saved[question.table][question.key].String()) {
    return Url::Parse(*known).While(file_.string());
  }

  const bool can_ask = question.ask != nullptr;
  Result<Url> url = Url::Parse(can_ask ? WithoutLoginOrQuery(question.ask(Ask)) : "");
  if (!url) {
    return Error(Code::kUnavailable, "the policy names no [{}] {}{}", question.table, question.key,
                 can_ask ? fmt::format(", and {} here does not either", question.tool) : "")
        .Hint(fmt::format(R"(under [{}] in {}, add the line: {} = "https://your-{}.example/")",
                          question.table, (file_.parent_path() / "policy.toml").string(),
                          question.key, question.key));
  }
  TRY(Save(file_, saved.root(), question.table, question.key, *url));
  progress_.Note(fmt::format("Using {} as [{}] {}, as {} does (saved in {})", url->Redacted(),
                             question.table, question.key, question.tool, file_.string()));
  return url;
}

}  // namespace tidegate
