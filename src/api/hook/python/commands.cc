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

// The commands of uv and Poetry that work on a project.

Status PythonCommandLine::ChangeProject(const std::string& verb) {
  const WordSpan rest = arguments_.rest();
  const std::vector<Word> operands = arguments_.AllOperands();
  if (arguments_.Has("-h --help")) return Ok{};
  const Pinning poetrys = verb == "add" ? Pinning::kOperand : Pinning::kAdd;
  TRY(Start(rest, tool_ == "uv" ? Pinning::kUpgradeFlag : poetrys));
  PackageManager& installer = install_.installer;
  installer.updates_all = installer.updates_all || (verb == "update" && operands.empty());
  for (const Word& word : operands) {
    const std::string name = pypi::Requirement::Split(TRY(TextOf(word))).name;
    if (verb == "remove") installer.remove.push_back(name);
    if (tool_ == "poetry" && verb != "remove") installer.update.push_back(name);
    if (verb != "add") continue;
    TRY(tool_ == "poetry" ? packages_.AddToolRequirement(word) : packages_.AddRequirement(word));
    const std::vector<std::string> extras = TRY(settings_.Items("extra extras E", ", "));
    if (!extras.empty())
      install_.specs.push_back(fmt::format("pypi:{}[{}]", name, Join(extras, ",")));
  }
  if (IsAmong(verb, "add remove")) {
    // These name where it goes, which need not exist yet.
    InstallerSettings kept;
    for (const Setting& each : settings_.list()) {
      if (!IsAmong(each.key, "group extra extras E")) kept.Add(each.key, each.value, each.origin);
    }
    settings_ = std::move(kept);
    installer.is_frozen = false;
  }
  const std::vector<Word> scripts = arguments_.ValuesOf("--script");
  if (scripts.empty()) TRY(AddProject());
  for (const Word& script : scripts) TRY(packages_.AddScript(script));
  return Finish();
}

Status PythonCommandLine::AddProject() {
  const bool is_poetry = tool_ == "poetry";
  const auto names = [&](std::string_view keys) { return settings_.Items(keys, ", "); };
  // In uv's files, "package" means something else.
  std::vector<std::string> members;
  for (const Word& word : arguments_.ValuesOf("--package")) members.push_back(TRY(TextOf(word)));
  return packages_.AddProject(
      {.groups = TRY(names(is_poetry ? "with only" : "group only-group")),
       .left_out = TRY(names("without no-group no-extra")),
       .extras = TRY(names("extra extras E")),
       .packages = members,
       .takes_default_groups = !is_poetry || settings_.Last("only") == nullptr,
       .takes_all_groups = settings_.IsOn("all-groups"),
       .takes_all_extras = settings_.IsOn("all-extras"),
       .takes_all_packages = settings_.IsOn("all-packages"),
       .omit_dev = settings_.IsOn("no-dev"),
       .has_chosen_python = settings_.Last("p python") != nullptr});
}

Status PythonCommandLine::UvVersion() {
  Arguments ahead = arguments_;
  const bool changes = !ahead.AllOperands().empty() || ahead.Has("--bump");
  return changes && !ahead.Has("--dry-run --frozen --no-sync") ? ChangeProject("sync") : Ok{};
}

Status PythonCommandLine::UvRun() {
  const WordSpan rest = arguments_.rest();
  const WordSpan command = arguments_.UpToOperand();
  if (command.empty()) return Ok{};
  if (command[0].text.starts_with("http") && Contains(command[0].text, "://"))
    return NotFromRegistry(command[0].text);
  TRY(Start(rest, Pinning::kUpgradeFlag));
  const Install blank = install_;
  const bool is_script = command[0].text.ends_with(".py") || command[0].text.ends_with(".pyw") ||
                         command[0].text == "-" || arguments_.Has("-s --script");
  const bool stands_alone = is_script && TRY(packages_.AddScript(command[0]));
  // Otherwise it syncs the project first, if there is one.
  if (!stands_alone && !settings_.IsOn("no-sync") && !settings_.IsOn("no-project") &&
      (!finder_.Locate({"."}) || finder_.FindAbove("pyproject.toml"))) {
    TRY(AddProject());
  }
  TRY(Finish());
  // These go into another environment, on top of that one.
  install_ = blank;
  install_.typed.pinning = Pinning::kWithFlag;
  TRY(AddWithPackages());
  TRY(Finish());
  finder_.ForgetPython();
  return finder_.FollowCommand(command);
}

Status PythonCommandLine::NoteFilesOf(std::string_view verb) {
  const WordSpan rest = arguments_.rest();
  const std::vector<Word> operands = arguments_.AllOperands();
  finder_.MoveTo(arguments_.ValuesOf("--directory --project"));
  if (verb == "export") {
    NoteNamedFiles(finder_, rest);
  } else if (verb == "venv") {
    const std::vector<Word> asked = arguments_.ValuesOf("-p --python");
    NoteNewEnvironment(finder_, operands.empty() ? Word{".venv"} : operands.front(),
                       Environment(asked.empty() ? "" : asked.back().text).version);
  } else if (verb == "lock") {
    // With no flags it locks just as the install would by itself.
    if (!rest.empty() && !arguments_.Has("--check --locked"))
      finder_.files().Change(tool_ + ".lock");
  } else if (const Result<Path> folder =
                 finder_.Locate(operands.empty() ? Word{"."} : operands.back())) {
    finder_.files().MakeFolder(*folder);
    if (!finder_.files().Has(*folder / "pyproject.toml"))
      finder_.files().Write(*folder / "pyproject.toml", "");
  }
  return Ok{};
}

Status PythonCommandLine::Build() {
  const WordSpan rest = arguments_.rest();
  arguments_.Expect(tool_ == "uv"
                        ? kUvFlags
                        : KnownFlags{"-h -n -s -w -v -x --help --sdist --wheel --no-isolation",
                                     "-o -C --outdir"});
  const std::vector<Word> folders = arguments_.AllOperands();
  if (arguments_.Has("-h --help --no-isolation") || (tool_ != "uv" && arguments_.Has("-n")))
    return Ok{};
  TRY(Start(rest, Pinning::kNone));
  if (arguments_.Has("--package --all --all-packages"))
    finder_.Doubt("It does not know which members of the workspace are built");
  return packages_.AddBuildOf(TRY(finder_.Locate(folders.empty() ? Word{"."} : folders.front())));
}

// The commands that give a tool an environment of its own, such as `uvx` and `pipx install`.

Status PythonCommandLine::RunTool() {
  const WordSpan rest = arguments_.rest();
  const WordSpan command = arguments_.UpToOperand();
  if (command.empty()) return Ok{};
  is_tool_ = true;
  TRY(Start(rest, tool_ == "uv" ? Pinning::kWithFlag : Pinning::kNone));
  TRY(AddWithPackages());
  if (tool_ == "pipx" && command[0].text.ends_with(".py")) {
    TRY(packages_.AddScript(command[0]));
  } else if (!arguments_.Has("--from --spec") && Cut(command[0].text, "@").first != "python") {
    TRY(packages_.AddToolRequirement(command[0]));
  }
  TRY(Finish());
  finder_.ForgetPython();
  return finder_.FollowCommand(command);
}

Status PythonCommandLine::AddTools() {
  const WordSpan rest = arguments_.rest();
  const std::vector<Word> tools = arguments_.AllOperands();
  if (arguments_.Has("-h --help")) return Ok{};
  if (tools.empty()) finder_.Doubt("It does not know which tools are installed");
  is_tool_ = true;
  TRY(Start(rest, tool_ == "uv" ? Pinning::kWithFlag : Pinning::kNone));
  TRY(AddWithPackages());
  const Install shared = install_;
  for (const Word& tool : tools) {
    install_ = shared;
    TRY(packages_.AddToolRequirement(tool));
    TRY(Finish());
  }
  return Ok{};
}

Status PythonCommandLine::AddWithPackages() {
  for (const Word& value : arguments_.ValuesOf("--from --spec --preinstall --with-editable"))
    TRY(packages_.AddToolRequirement(value));
  for (const Word& file : arguments_.ValuesOf("--with-requirements")) TRY(packages_.AddFile(file));
  for (const Word& value : arguments_.ValuesOf("--with -w")) {
    std::vector<Word> packages;
    const std::string text = TRY(TextOf(value));
    for (const std::string_view piece : Words(text, ",")) {
      const bool goes_on =
          !packages.empty() &&
          (Trim(piece).find_first_of("<>=!~") == 0 ||
           (Contains(packages.back().text, "[") && !Contains(packages.back().text, "]")));
      if (goes_on) {
        packages.back().text += fmt::format(",{}", piece);
      } else {
        packages.push_back({std::string(Trim(piece))});
      }
    }
    for (const Word& package : packages) TRY(packages_.AddToolRequirement(package));
  }
  return Ok{};
}

}  // namespace tidegate::hook
