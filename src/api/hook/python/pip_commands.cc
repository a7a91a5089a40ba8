// The commands of pip and `uv pip`, which work on an environment that is there.

#include "api/hook/python/command_line.h"
#include "core/pypi/traits.h"
#include "core/text.h"

namespace tidegate::hook {

Status PythonCommandLine::FollowPip() {
  arguments_.Expect(kPipFlags);
  // To download or build a wheel, pip runs a source archive's code.
  const std::string verb = TRY(ReadVerb(arguments_, "install download wheel sync config"));
  if (verb == "config") return Configure();
  if (IsAmong(verb, "compile lock")) NoteNamedFiles(finder_, arguments_.rest());
  if (!IsAmong(verb, "install download wheel sync uninstall")) return Ok{};
  const WordSpan rest = arguments_.rest();
  const std::vector<Word> operands = arguments_.AllOperands();
  if (verb == "uninstall") return NoteUninstall();
  if (arguments_.Has("-h --help")) return Ok{};
  is_pip_like_ = true;
  TRY(Start(rest, verb == "sync" ? Pinning::kNone : Pinning::kOperand));
  PackageManager& installer = install_.installer;
  installer.ignores_dependencies = installer.ignores_dependencies || verb == "sync";
  for (const Word& word : operands)
    TRY(verb == "sync" ? packages_.AddFile(word) : packages_.AddRequirement(word));
  for (const std::string& text : TRY(settings_.Items("e editable", "\n"))) {
    // Here even a bare name is a folder.
    TRY(packages_.AddRequirement(
        {text.find_first_of(":/") == std::string::npos ? "./" + text : text}));
  }
  for (const std::string& group : TRY(settings_.Items("group", " ")))
    TRY(packages_.AddGroup(group));
  if (tool_ != "pipx" && IsAmong(verb, "install sync")) KeepInstalled();
  return Finish();
}

void PythonCommandLine::KeepInstalled() {
  PackageManager& installer = install_.installer;
  if (settings_.IsOn("I ignore-installed force-reinstall reinstall") ||
      settings_.Last("t target prefix root") != nullptr) {
    return;
  }
  installer.installed = environment_.Installed(finder_);
  if (tool_ != "pip" || !installer.updates_all) return;
  const Setting* strategy = settings_.Last("upgrade-strategy");
  installer.updates_all = strategy != nullptr && strategy->value.text != "only-if-needed";
  for (const std::string& spec : install_.specs)
    installer.update.push_back(pypi::Requirement::Split(Cut(spec, ":").second).name);
}

Status PythonCommandLine::NoteUninstall() {
  is_pip_like_ = true;
  const std::vector<Word> asked = arguments_.ValuesOf("-p --python");
  const Path prefix = Environment(asked.empty() ? "" : asked.back().text).prefix;
  if (!prefix.empty()) finder_.files().Remove(prefix / "lib");
  return Ok{};
}

Status PythonCommandLine::Configure() {
  const std::vector<Word> operands = arguments_.AllOperands();
  if (!operands.empty() && IsAmong(operands[0].text, "unset edit"))
    finder_.files().Change("pip.conf");
  if (operands.size() < 3 || operands[0].text != "set") return Ok{};
  const std::string key = ReplaceAll(Cut(TRY(TextOf(operands[1])), ".").second, "-", "_");
  if (key.ends_with("index_url") || key == "find_links")
    return finder_.AddRegistry(pypi::kEcosystem, operands[2]);
  return finder_.Assign({fmt::format("pip_{}={}", key, operands[2].text), operands[2].is_known},
                        true);
}

}  // namespace tidegate::hook
