// Tells which installer a program is, also behind `python -m`.

#include "api/hook/python/command_line.h"

#include <algorithm>

#include "api/hook/python/packages.h"
#include "core/pypi/traits.h"
#include "core/text.h"

namespace tidegate::hook {
namespace {

Status FollowModule(InstallFinder& finder, const Word& python, WordSpan command) {
  const WordSpan words = command.subspan(1);
  if (command[0].text == "pip")
    return PythonCommandLine(finder, "pip", python, words, kPipFlags).FollowPip();
  if (command[0].text == "build")
    return PythonCommandLine(finder, "pip", python, words, kPipFlags).Build();
  if (!IsAmong(command[0].text, "venv virtualenv")) return finder.FollowCommand(command);
  for (const Word& folder :
       Arguments(words, {"--clear --copies --system-site-packages", "--prompt"}).AllOperands()) {
    const Result<Path> place = finder.Locate(folder);
    const bool stays = place && finder.files().Has(*place / "pyvenv.cfg") &&
                       std::ranges::count(words, "--clear", &Word::text) == 0;
    if (!stays)
      NoteNewEnvironment(finder, folder, PythonEnvironment::OfProgram(finder, python).version);
  }
  return Ok{};
}

/// `python -m pip` is pip.
Status FollowInterpreter(InstallFinder& finder, const Word& python, WordSpan words) {
  for (std::size_t i = 0; i < words.size() && words[i].text.starts_with('-'); ++i) {
    const std::string& flags = words[i].text;
    const std::size_t valued =
        flags.starts_with("--") ? std::string::npos : flags.find_first_of("cmWX");
    if (valued == std::string::npos) continue;
    const bool is_attached = valued + 1 < flags.size();
    if (flags[valued] == 'c' || (!is_attached && ++i == words.size())) break;
    if (flags[valued] != 'm') continue;
    std::vector<Word> command(words.begin() + static_cast<std::ptrdiff_t>(i), words.end());
    if (is_attached) command[0].text = flags.substr(valued + 1);
    if (command[0].is_known) command[0].text = std::string(Cut(command[0].text, ".").first);
    return FollowModule(finder, python, command);
  }
  if (words.size() > 1 && words[0].text.ends_with("setup.py") &&
      IsAmong(words[1].text, "install develop"))
    finder.Doubt("It cannot tell all that setup.py will install");
  NoteNamedFiles(finder, words);
  return Ok{};
}

}  // namespace

Result<bool> FollowPythonInstaller(InstallFinder& finder, std::string_view program,
                                   const Word& typed, WordSpan words) {
  if (IsAmong(program, "python pypy py")) {
    TRY(FollowInterpreter(finder, typed, words));
  } else if (program == "pip") {
    TRY(PythonCommandLine(finder, program, typed, words, kPipFlags).FollowPip());
  } else if (program == "uv") {
    TRY(PythonCommandLine(finder, program, typed, words, kUvFlags).FollowUv());
  } else if (program == "uvx") {
    TRY(PythonCommandLine(finder, "uv", typed, words, kUvFlags).RunTool());
  } else if (program == "poetry") {
    TRY(PythonCommandLine(finder, program, typed, words, kToolFlags).FollowPoetry());
  } else if (program == "pipx") {
    TRY(PythonCommandLine(finder, program, typed, words, kToolFlags).FollowPipx());
  } else {
    return false;
  }
  return true;
}

Status PythonCommandLine::FollowUv() {
  const std::string verb = TRY(ReadVerb(arguments_, "pip add remove sync run tool build"));
  if (verb == "pip") return FollowPip();
  if (IsAmong(verb, "add remove sync")) {
    arguments_.Expect(kUvProjectFlags);
    return ChangeProject(verb);
  }
  if (verb == "version") return UvVersion();
  if (verb == "run") return UvRun();
  if (verb == "build") return Build();
  if (IsAmong(verb, "lock export init venv")) return NoteFilesOf(verb);
  if (verb != "tool") return Ok{};
  const std::string action = TRY(ReadVerb(arguments_, "run uvx install upgrade update"));
  if (IsAmong(action, "run uvx")) return RunTool();
  return IsAmong(action, "install upgrade update") ? AddTools() : Ok{};
}

Status PythonCommandLine::FollowPoetry() {
  const std::string verb =
      TRY(ReadVerb(arguments_, "add remove install sync update run self source"));
  if (verb == "self") return TRY(ReadVerb(arguments_, "add")) == "add" ? AddTools() : Ok{};
  if (IsAmong(verb, "add remove install sync update")) return ChangeProject(verb);
  if (IsAmong(verb, "lock export init new")) return NoteFilesOf(verb);
  if (verb == "run") {
    finder_.ForgetPython();
    return finder_.FollowCommand(arguments_.UpToOperand());
  }
  if (verb != "source") return Ok{};
  const std::vector<Word> operands = arguments_.AllOperands();
  if (operands.size() < 3 || operands[0].text != "add") return Ok{};
  return finder_.AddRegistry(pypi::kEcosystem, operands.back());
}

Status PythonCommandLine::FollowPipx() {
  const std::string verb = TRY(ReadVerb(arguments_, "install run inject upgrade reinstall runpip"));
  if (verb == "run") return RunTool();
  if (IsAmong(verb, "inject runpip")) arguments_.NextOperand();
  if (verb == "runpip") return FollowPip();
  return IsAmong(verb, "install inject upgrade reinstall upgrade-all reinstall-all install-all")
             ? AddTools()
             : Ok{};
}

PythonEnvironment PythonCommandLine::Environment(const std::string& request) const {
  if (!request.empty()) return PythonEnvironment::AskedFor(finder_, {request});
  if (tool_ == "pip") return PythonEnvironment::OfProgram(finder_, program_);
  if (tool_ == "uv" && is_pip_like_ && !arguments_.Has("--system") &&
      !finder_.Variable("UV_SYSTEM_PYTHON")) {
    if (const std::optional<Word> active = finder_.Variable("VIRTUAL_ENV"))
      return PythonEnvironment::In(finder_, active->text);
    if (const std::optional<Path> folder = finder_.FindAbove(".venv/pyvenv.cfg"))
      return PythonEnvironment::In(finder_, *folder / ".venv");
  }
  return PythonEnvironment::OfProgram(finder_, {"python3"});
}

Result<InstallerSettings> PythonCommandLine::LoadSettings() const {
  if (tool_ == "poetry") return InstallerSettings();
  if (tool_ != "uv") {
    InstallerSettings all = TRY(LoadPipSettings(finder_, Environment("").prefix));
    if (!arguments_.Has("--isolated")) return all;
    InstallerSettings machines;
    for (const Setting& each : all.list()) {
      if (each.origin.starts_with("/etc/")) machines.Add(each.key, each.value, each.origin);
    }
    return machines;
  }
  // Tools are installed for the user, whatever project they are asked for in.
  Path project = finder_.FindAbove("pyproject.toml").value_or(Path());
  const Path own = finder_.FindAbove("uv.toml").value_or(Path());
  if (project.empty() || own.native().size() > project.native().size()) project = own;
  if (const std::optional<Path> root = WorkspaceAround(finder_)) project = *root;
  return LoadUvSettings(finder_, is_tool_ ? Path() : project, is_pip_like_,
                        !arguments_.Has("--no-config"));
}

Status PythonCommandLine::Start(WordSpan rest, Pinning pinning) {
  TRY(CheckFlagsAreClear(arguments_));
  for (const Flag& flag : arguments_.flags()) {
    if (IsAmong(flag.name, "--pip-args --config-file"))
      return Error(Code::kBadInput, "{} can change the index", flag.name).Hint("leave it out");
  }
  finder_.MoveTo(arguments_.ValuesOf(tool_ == "poetry" ? "--directory --project -C -P"
                                                       : "--directory --project"));
  settings_ = TRY(LoadSettings());
  settings_.AddFlags(arguments_);
  environment_ = Environment(TRY(settings_.Text("p python")));
  install_ = {.typed = finder_.Typed(rest)};
  install_.typed.pinning = pinning;
  install_.installer.name = tool_ == "pipx" ? "pip" : tool_;
  install_.installer.ecosystem = pypi::kEcosystem;
  install_.installer.runtime_version = environment_.version;
  TRY(ApplyPythonSettings(finder_, settings_, packages_, install_));
  if (is_pip_like_)
    packages_.TakeExtras(TRY(settings_.Items("extra", " ")), settings_.IsOn("all-extras"));
  for (const std::string& file : TRY(settings_.Items("r requirement requirements", "\n")))
    TRY(packages_.AddFile({file}));
  return Ok{};
}

Status PythonCommandLine::Finish() {
  if (install_.specs.empty() && install_.project.empty()) return Ok{};
  finder_.DoubtUnknownFlags(arguments_);
  if (install_.project.empty()) {
    const std::optional<Path> folder = finder_.FindAbove("tidegate.toml");
    if (folder) {
      install_.installer.project_settings =
          TRY(finder_.files().ReadOutsideProject(*folder / "tidegate.toml")).value_or("");
    }
  }
  finder_.Add(install_);
  return Ok{};
}

}  // namespace tidegate::hook
