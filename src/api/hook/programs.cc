// Tells what kind of program a command runs, and follows those that are the shell's own.

#include <algorithm>
#include <array>

#include "api/hook/install_finder.h"
#include "core/npm/traits.h"
#include "core/pypi/traits.h"
#include "core/text.h"

namespace tidegate::hook {
namespace {

constexpr std::string_view kRunsDownload =
    "It runs a script that it downloads, which may install anything";

struct Wrapper {
  std::string_view names;
  KnownFlags flags;
  /// How many operands of its own come before the command.
  int operands = 0;
  std::string_view folder_flags;
  /// Their value is shell text.
  std::string_view script_flags;
};

constexpr auto kWrappers = std::to_array<Wrapper>({
    {"sudo doas",
     {"-A -b -E -H -i -k -n -P -S -s --login --non-interactive --preserve-env --set-home",
      "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir --chroot"},
     0,
     "-D --chdir"},
    {"env",
     {"-i -0 -v --ignore-environment", "-u -C -S --unset --chdir --split-string"},
     0,
     "-C --chdir",
     "-S --split-string"},
    {"su runuser",
     {"-l -m -p --login", "-c -g -G -s -u --command --shell --user"},
     0,
     "",
     "-c --command"},
    {"flock",
     {"-s -x -n -o -u --exclusive --nonblock --shared", "-c -w -E --command --timeout --wait"},
     1,
     "",
     "-c --command"},
    {"timeout", {"-v --foreground --preserve-status --verbose", "-k -s --kill-after --signal"}, 1},
    {"time", {"-p -v -a -l --verbose", "-f -o --format --output"}},
    {"nice ionice", {"-t -0 -1 -2 -3 -4 -5 -6 -7 -8 -9", "-n -c --adjustment"}},
    {"watch", {"-b -c -d -e -g -t -x --exec", "-n --interval"}},
    {"stdbuf", {"", "-i -o -e"}},
    {"exec", {"-c -l", "-a"}},
    {"command builtin nohup setsid corepack busybox unbuffer noglob cross-env", {"-p -v -V"}},
});

Status FollowChangesOfEnvironment(InstallFinder& finder, std::string_view program,
                                  const Arguments& arguments) {
  const bool is_other_user =
      IsAmong(program, "sudo doas su runuser") && !arguments.Has("-E --preserve-env");
  if (is_other_user || (program == "env" && arguments.Has("-i --ignore-environment")))
    finder.Unset("");
  if (is_other_user) TRY(finder.Assign({"HOME=/root"}));
  if (program == "env") {
    for (const Word& name : arguments.ValuesOf("-u --unset")) finder.Unset(name.text);
  }
  return Ok{};
}

Status FollowListedWrapper(InstallFinder& finder, const Wrapper& wrapper, std::string_view program,
                           WordSpan words) {
  Arguments arguments(words, wrapper.flags);
  for (int i = 0; i < wrapper.operands; ++i) arguments.NextOperand();
  WordSpan command = arguments.UpToOperand();
  if (program == "command" && arguments.Has("-v -V")) return Ok{};
  if (program == "corepack" && !command.empty() && IsAmong(command[0].text, "use up"))
    finder.Doubt("It cannot tell what the package manager that corepack fetches will install");
  // su takes its flags after the user's name too.
  if (program == "su") arguments.AllOperands();
  TRY(CheckFlagsHideNoInstaller(arguments, words));
  if (program == "watch" && !arguments.Has("-x --exec")) return finder.FollowJoined(command);
  finder.MoveTo(arguments.ValuesOf(wrapper.folder_flags));
  TRY(FollowChangesOfEnvironment(finder, program, arguments));
  for (Word& script : arguments.ValuesOf(wrapper.script_flags)) {
    if (program == "env") {
      for (const Word& word : std::exchange(command, {})) script.text += " " + word.text;
    }
    TRY(finder.FollowScript(script.text));
  }
  // `time` is also a keyword, which may stand before a group. env takes "-" for -i, and any name.
  for (; !command.empty(); command = command.subspan(1)) {
    if (Contains(command[0].text, "=")) {
      TRY(finder.Assign(command[0]));
    } else if (!IsAmong(command[0].text, "- { !")) {
      break;
    }
  }
  return finder.FollowCommand(command);
}

Status FollowXargs(InstallFinder& finder, WordSpan words) {
  Arguments arguments(words,
                      {"-0 -r -t -p -x -o -i",
                       "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs"});
  const WordSpan given = arguments.UpToOperand();
  TRY(CheckFlagsHideNoInstaller(arguments, words));
  if (given.empty()) return Ok{};
  const std::vector<Word> marks = arguments.ValuesOf("-I");
  const std::string mark = marks.empty() || marks.back().text.empty() ? "{}" : marks.back().text;
  std::vector<Word> command(given.begin(), given.end());
  for (Word& word : command) {
    if (Contains(word.text, mark)) word = {ReplaceAll(word.text, mark, "${xargs}"), false};
  }
  if (marks.empty()) command.push_back({"${xargs}", false});
  return finder.FollowCommand(command);
}

Status FollowFind(InstallFinder& finder, WordSpan words) {
  std::optional<std::vector<Word>> command;
  for (const Word& word : words) {
    if (!command) {
      if (IsAmong(word.text, "-execdir -okdir")) finder.MoveTo({{"{}", false}});
      if (IsAmong(word.text, "-exec -execdir -ok -okdir")) command.emplace();
    } else if (IsAmong(word.text, "; +")) {
      TRY(finder.FollowCommand(*command));
      command.reset();
    } else {
      command->push_back({word.text, word.is_known && !Contains(word.text, "{}")});
    }
  }
  return Ok{};
}

struct OtherInstaller {
  std::string_view names;
  /// Those that install. "-" stands for none.
  std::string_view verbs;
  /// What makes its operands into specs, if they name packages of npm or PyPI.
  std::string_view prefix;
};

constexpr auto kOtherInstallers = std::to_array<OtherInstaller>({
    {"pipenv", "install sync update upgrade", "pypi:"},
    {"pdm rye", "add install sync update", "pypi:"},
    {"easy_install pip-sync", "-"},
    {"cnpm tnpm", "install i add update", "npm:"},
    {"volta jspm", "install", "npm:"},
    {"ni nci nlx nup", "-"},
    {"deno", "add install i update cache"},
    {"conda mamba micromamba", "install create update upgrade"},
    {"pixi", "add install update upgrade exec"},
    {"apt apt-get aptitude",
     "install reinstall upgrade dist-upgrade full-upgrade build-dep satisfy"},
    {"apk", "add upgrade"},
    {"dnf microdnf yum zypper brew snap flatpak", "install reinstall upgrade in"},
    {"pacman", "-S -Sy -Syu -U"},
    {"cargo", "install add binstall"},
    {"go", "install get"},
    {"gem", "install update"},
    {"bundle", "install add update"},
    {"composer", "install require update create-project"},
});

void AddNamedPackages(InstallFinder& finder, std::string_view prefix, WordSpan operands) {
  std::array<Install, 2> installs = {
      Install{.installer = {.name = "bun", .ecosystem = npm::kEcosystem}},
      Install{.installer = {.name = "pip", .ecosystem = pypi::kEcosystem}}};
  for (const Word& word : operands) {
    // Deno spells a package as `vet` does.
    const std::string spec = std::string(prefix) + word.text;
    const bool is_python = spec.starts_with("pypi:");
    if (word.is_known && (is_python || spec.starts_with("npm:")) && !word.text.starts_with('.'))
      installs.at(is_python ? 1 : 0).specs.push_back(spec);
  }
  for (Install& install : installs) finder.Add(std::move(install));
}

}  // namespace

Status InstallFinder::FollowProgram(WordSpan words) {
  const std::string_view program = ProgramOf(words[0].text);
  const WordSpan arguments = words.subspan(1);
  if (!words[0].is_known && !IsAlphanumericOr(program, "._-")) return FollowUnknownProgram(words);
  if (IsAmong(program, "python pypy py node perl ruby")) {
    const bool reads_code = !input_ && (arguments.empty() || arguments[0].text == "-");
    if (reads_code && pipe_downloads_) Doubt(std::string(kRunsDownload));
    for (const Word& word : arguments) TRY(CheckCodeRunsNoInstaller(word.text));
    if (input_) TRY(CheckCodeRunsNoInstaller(input_->text));
    if (input_) NoteNamedFiles(*this, {&*input_, 1});
  }
  if (!TRY(FollowBuiltin(program, arguments)) && !TRY(FollowWrapper(*this, program, arguments)) &&
      !TRY(FollowNpmInstaller(*this, program, arguments)) &&
      !TRY(FollowPythonInstaller(*this, program, words[0], arguments)) &&
      !FollowApt(*this, program, arguments) &&
      !TRY(FollowOtherInstaller(*this, program, arguments))) {
    FollowFileCommand(*this, program, arguments);
  }
  return Ok{};
}

Result<bool> InstallFinder::FollowBuiltin(std::string_view program, WordSpan arguments) {
  if (IsAmong(program, "cd pushd popd")) {
    TRY(ChangeFolder(program, arguments));
  } else if (IsAmong(program, "source .") && !arguments.empty() &&
             arguments[0].text.ends_with("/activate")) {
    TRY(Activate(arguments[0]));
  } else if (IsAmong(program, "sh bash dash zsh ksh ash fish source .")) {
    TRY(FollowShell(arguments));
  } else if (program == "eval") {
    TRY(FollowJoined(arguments));
    next_shell_ = shell_;
  } else if (IsAmong(program, "export declare typeset local readonly alias")) {
    for (const Word& word : arguments) TRY(Assign(word, true));
  } else if (program == "unset") {
    for (const Word& word : arguments) next_shell_.variables.erase(word.text);
  } else if (program == "deactivate" || (IsAmong(program, "conda mamba micromamba") &&
                                         !arguments.empty() && arguments[0].text == "activate")) {
    ForgetPython();
    next_shell_.variables = shell_.variables;
  } else {
    return false;
  }
  return true;
}

Status InstallFinder::FollowShell(WordSpan arguments) {
  std::vector<Word> words(arguments.begin(), arguments.end());
  for (Word& word : words) {
    // "+x" turns off what "-x" turns on, and is read in the same way.
    if (word.text.starts_with('+') && IsAlphanumericOr(word.text, "+")) word.text[0] = '-';
  }
  Arguments shell(words, {"-a -b -c -e -f -h -i -k -l -m -n -p -r -s -t -u -v -x -B -C -E -H -P -T "
                          "--login --noprofile --norc --posix",
                          "-o -O --rcfile --init-file"});
  const std::optional<Word> operand = shell.NextOperand();
  TRY(CheckFlagsHideNoInstaller(shell, words));
  const bool is_made =
      operand && (operand->text.starts_with("<(") || operand->text.starts_with("$("));
  if (is_made && Downloads(operand->text)) Doubt(std::string(kRunsDownload));
  if (operand && shell.Has("-c")) return FollowScript(operand->text);
  if (operand && operand->text.starts_with("<(") && NamesInstaller(operand->text)) {
    return HiddenInstaller(
        "a shell runs text that another command makes, and that names an installer");
  }
  const bool runs_file = operand && !shell.Has("-s") && !IsAmong(operand->text, "- /dev/stdin");
  if (runs_file && !shell.doubtful_flag()) {
    const Result<Path> file = Locate(*operand);
    const std::string* written = file ? files_.WrittenTo(*file) : nullptr;
    return written != nullptr ? FollowScript(std::string(*written)) : Ok{};
  }
  if (pipe_names_installer_ ||
      (input_ && input_->text.starts_with("<(") && NamesInstaller(input_->text))) {
    return HiddenInstaller("text that names an installer is piped into a shell");
  }
  if (pipe_downloads_) Doubt(std::string(kRunsDownload));
  const std::optional<Word> script = std::exchange(input_, std::nullopt);
  return script ? FollowScript(script->text) : Ok{};
}

Status InstallFinder::FollowUnknownProgram(WordSpan words) {
  if (words.size() > 1 && words[1].text == "-m") {
    TRY(FollowPythonInstaller(*this, "python", words[0], words.subspan(1)));
    return Ok{};
  }
  const bool looks_like_install =
      words.size() > 1 && IsAmong(words[1].text, "install i add ci dlx");
  if (looks_like_install || variable_names_installer_ || AnyNamesInstaller(words)) {
    return HiddenInstaller(fmt::format("{:.100} may be an installer", words[0].text));
  }
  return Ok{};
}

// Programs that run the command which their arguments hold.

Result<bool> FollowWrapper(InstallFinder& finder, std::string_view program, WordSpan words) {
  const auto* wrapper = std::ranges::find_if(
      kWrappers, [&](const Wrapper& each) { return IsAmong(program, each.names); });
  if (wrapper != kWrappers.end()) {
    TRY(FollowListedWrapper(finder, *wrapper, program, words));
  } else if (program == "xargs") {
    TRY(FollowXargs(finder, words));
  } else if (program == "find") {
    TRY(FollowFind(finder, words));
  } else if (program == "trap" && !words.empty()) {
    TRY(finder.FollowScript(words[0].text));
  } else {
    return false;
  }
  return true;
}

// Installers whose choices are not modelled, and code that runs an installer.

Result<bool> FollowOtherInstaller(InstallFinder& finder, std::string_view program, WordSpan words) {
  if (IsAmong(program, "pipenv pdm rye hatch pixi conda mamba micromamba") && !words.empty() &&
      words[0].text == "run") {
    Arguments arguments(words.subspan(1), {"-v --live-stream --no-capture-output",
                                           "-n -p -e --name --prefix --cwd --environment"});
    const WordSpan command = arguments.UpToOperand();
    TRY(CheckFlagsHideNoInstaller(arguments, words));
    finder.MoveTo(arguments.ValuesOf("--cwd"));
    finder.ForgetPython();
    TRY(finder.FollowCommand(command));
    return true;
  }
  const auto* installer = std::ranges::find_if(
      kOtherInstallers, [&](const OtherInstaller& each) { return IsAmong(program, each.names); });
  if (installer == kOtherInstallers.end()) return false;
  // Its flags are not known, so the subcommand may be any of the first few words.
  // What follows `run` is for the program that is run.
  const bool runs = !words.empty() && words[0].text == "run";
  const auto installs = [&](const Word& word) {
    return (!runs && IsAmong(word.text, installer->verbs)) || word.text.starts_with("npm:") ||
           word.text.starts_with("jsr:") || (program == "go" && Contains(word.text, "@"));
  };
  const auto verb = std::ranges::find_if(words, [&](const Word& word) {
    return installs(word) || (IsAmong(word.text, "test build list search show help --help --") &&
                              installer->verbs != "-");
  });
  if (installer->verbs != "-" && (verb == words.end() || !installs(*verb))) return true;
  const bool is_operand = verb == words.end() || Contains(verb->text, ":");
  Arguments rest(
      is_operand ? words : WordSpan(verb + 1, words.end()),
      {"-d -D -g --dev --pre", "-r -G -i -e --requirements --group --python --categories"});
  AddNamedPackages(finder, installer->prefix, rest.AllOperands());
  finder.Doubt(fmt::format("It cannot tell all that {} will install", program));
  return true;
}

Status CheckCodeRunsNoInstaller(std::string_view code) {
  const std::vector<std::string_view> tokens = Words(code, " \t\r\n\"'`\\,;()[]{}+");
  const auto starts_program = [](std::string_view token) {
    return token.starts_with("subprocess.") ||
           IsAmong(token.substr(token.rfind('.') + 1),
                   "executable exec execSync execFile execFileSync spawn spawnSync popen Popen "
                   "check_call") ||
           token.ends_with("os.system") || token == "pip.main";
  };
  // Code that only writes of an install, as into a README, has no such call just before.
  constexpr std::size_t kNearby = 6;
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    const std::string_view program = tokens[i - 1].substr(tokens[i - 1].rfind('/') + 1);
    if (IsAmong(tokens[i], "install i add ci sync dlx") &&
        IsAmong(program, "npm pnpm yarn bun pip pip3 pip.main uv pipx apt apt-get") &&
        std::ranges::any_of(std::span(tokens).first(i).last(std::min(i, kNearby)),
                            starts_program)) {
      return HiddenInstaller("the code that it runs starts an installer");
    }
  }
  return Ok{};
}

}  // namespace tidegate::hook
