#include "api/hook/install_finder.h"

#include <algorithm>

#include "core/process.h"
#include "core/text.h"
#include "registry-mirror/url.h"

namespace tidegate::hook {
namespace {

/// `eval` and `sh -c` read the same text again at each depth.
constexpr std::size_t kMostBytesRead = 4 * kMostScriptBytes;

/// "/opt/venv/bin/pip3.12" is "pip", and "pnpm@9" is "pnpm".
std::string_view ProgramOf(std::string_view word) {
  word.remove_prefix(word.rfind('/') + 1);
  word = Cut(word, "@").first;
  if (!word.starts_with("pip") && !word.starts_with("python") && !word.starts_with("pypy")) {
    return word;
  }
  return word.substr(0, word.find_last_not_of("0123456789.") + 1);
}

bool NamesInstaller(std::string_view text) {
  std::string bare = ReplaceAll(text, "\\n", " ");
  std::erase_if(bare, [](char c) { return c == '"' || c == '\'' || c == '\\'; });
  return std::ranges::any_of(Words(bare, " \t\r\n;&|<>(){}`=,"), [](std::string_view word) {
    return IsAmong(ProgramOf(word),
                   "npm npx pnpm pnpx yarn yarnpkg bun bunx pip pipx uv uvx poetry");
  });
}

bool AnyNamesInstaller(WordSpan words) {
  return std::ranges::any_of(words, NamesInstaller, &Word::text);
}

Error HiddenInstaller(std::string_view how) {
  return Error(Code::kBadInput, "{}", how)
      .Hint("run the installer itself, with its packages named");
}

}  // namespace

Result<std::string> TextOf(const Word& word) {
  if (word.is_known) return word.text;
  return Error(Code::kBadInput, "the value of {:.100} is not known until it runs", word.text)
      .Hint("write it out in the command");
}

Status CheckFlagsAreClear(const Arguments& arguments) {
  if (!arguments.doubtful_flag()) return Ok{};
  return Error(Code::kBadInput, "{:.100} is an unknown flag, which may take a value",
               *arguments.doubtful_flag())
      .Hint("spell it in full, as --flag=value if it has one, or put it last");
}

Status CheckFlagsHideNoInstaller(const Arguments& arguments, WordSpan words) {
  return arguments.doubtful_flag() && AnyNamesInstaller(words) ? CheckFlagsAreClear(arguments)
                                                               : Ok{};
}

Result<std::string> ReadVerb(Arguments& arguments, std::string_view verbs) {
  const WordSpan rest = arguments.UpToOperand();
  if (std::ranges::any_of(rest, [&](const Word& word) { return IsAmong(word.text, verbs); })) {
    TRY(CheckFlagsAreClear(arguments));
  }
  return TextOf(arguments.NextOperand().value_or(Word()));
}

Error NotFromRegistry(std::string_view source) {
  return Error(Code::kBadInput, "{:.200} is a URL, a repository or an archive",
               WithoutSecrets(source))
      .Hint("install a release from the registry, by its name");
}

Result<Path> InstallFinder::Locate(const Word& path) const {
  std::string text = TRY(TextOf(path));
  const std::optional<std::string> home = GetEnv("HOME");
  if (home && (text == "~" || text.starts_with("~/"))) text = *home + text.substr(1);
  if (!folder_ && !text.starts_with('/')) {
    return Error(Code::kBadInput, "the folder that it installs in is not known until it runs")
        .Hint("write the folder out in the command");
  }
  // With no slash at its end, a path's parent is the folder above it.
  return (folder_.value_or("/") / text / "").lexically_normal().parent_path();
}

void InstallFinder::MoveTo(const std::vector<Word>& folders) {
  if (folders.empty()) return;
  const Result<Path> folder = Locate(folders.back());
  folder_ = folder ? std::optional(*folder) : std::nullopt;
}

std::optional<Path> InstallFinder::FindAbove(const Path& name) const {
  if (!folder_) return std::nullopt;
  for (Path folder = *folder_;; folder = folder.parent_path()) {
    if (Exists(folder / name)) return folder;
    if (!folder.has_relative_path()) return std::nullopt;
  }
}

Status InstallFinder::CheckProjectIsSettled() const {
  constexpr std::string_view kHint = "run the install as a command of its own, afterwards";
  const Path folder = TRY(Locate({"."}));
  if (!Exists(folder)) {
    return Error(Code::kBadInput, "{} does not exist yet", folder.string())
        .Hint(std::string(kHint));
  }
  if (edited_.empty()) return Ok{};
  return Error(Code::kBadInput, "it may change {:.100} before it installs", edited_)
      .Hint(std::string(kHint));
}

Status InstallFinder::AddProject(ProjectInstall project) {
  TRY(CheckProjectIsSettled());
  if (!Exists(project.file)) {
    return Error(Code::kBadInput, "{} does not exist", project.file.string())
        .Hint("write the file first, and run the install as a command of its own");
  }
  installs_.projects.push_back(std::move(project));
  return Ok{};
}

Status InstallFinder::AddRegistry(const Word& url) {
  installs_.registries.push_back(TRY(TextOf(url)));
  return Ok{};
}

Status InstallFinder::Assign(const Word& assignment) {
  const auto [given_name, value] = Cut(assignment.text, "=");
  const std::string name = ToLower(given_name);
  variable_names_installer_ = variable_names_installer_ || NamesInstaller(value);
  if (!IsAmong(Cut(name, "_").first, "npm pnpm yarn bun pip pipx uv") || value.empty()) return Ok{};
  for (const char* ending :
       {"registry", "registry_server", "_index", "_index_url", "_find_links"}) {
    if (name.ends_with(ending) && !name.ends_with("_no_index")) {
      return AddRegistry({std::string(value), assignment.is_known});
    }
  }
  for (const char* ending : {"userconfig", "globalconfig", "_config_file", "_rc_filename",
                             "_requirement", "_editable", "_override", "_config_package"}) {
    if (name.ends_with(ending) && value != "/dev/null") {
      return Error(Code::kBadInput, "{:.100} can change what is installed, and from where",
                   given_name)
          .Hint("leave it unset");
    }
  }
  return Ok{};
}

void InstallFinder::NoteIfProjectFile(const Word& path) {
  const std::string name = Path(path.text).filename();
  if (IsAmong(name,
              "package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock "
              "bun.lock pyproject.toml uv.lock poetry.lock pylock.toml") ||
      (Contains(path.text, "requirements") && (name.ends_with(".txt") || name.ends_with(".in")))) {
    edited_ = name;
  }
}

Status InstallFinder::ChangeFolder(std::string_view program, WordSpan arguments) {
  const Word target = Arguments(arguments, {"-L -P -e"}).NextOperand().value_or(Word{"~"});
  const std::optional<Path> before = folder_;
  if (program == "popd") {
    folder_ = pushed_folders_.empty() ? std::nullopt : pushed_folders_.back();
    if (!pushed_folders_.empty()) pushed_folders_.pop_back();
  } else if (target.text == "-") {
    folder_ = previous_folder_;
  } else {
    MoveTo({target});
  }
  if (program == "pushd") pushed_folders_.push_back(before);
  previous_folder_ = before;
  next_folder_ = folder_;
  return Ok{};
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
  if (operand && shell.Has("-c")) return FollowScript(operand->text);
  if (operand && operand->text.starts_with("<(") && NamesInstaller(operand->text)) {
    return HiddenInstaller(
        "a shell runs text that another command makes, and that names an installer");
  }
  const bool runs_file = operand && !shell.Has("-s") && !IsAmong(operand->text, "- /dev/stdin");
  if (runs_file && !shell.doubtful_flag()) return Ok{};
  if (pipe_names_installer_ ||
      (input_ && input_->text.starts_with("<(") && NamesInstaller(input_->text))) {
    return HiddenInstaller("text that names an installer is piped into a shell");
  }
  const std::optional<Word> script = std::exchange(input_, std::nullopt);
  return script ? FollowScript(script->text) : Ok{};
}

Status InstallFinder::FollowUnknownProgram(WordSpan words) {
  if (words.size() > 1 && words[1].text == "-m") {
    TRY(FollowPythonInstaller(*this, "python", words.subspan(1)));
    return Ok{};
  }
  const bool looks_like_install =
      words.size() > 1 && IsAmong(words[1].text, "install i add ci dlx");
  if (looks_like_install || variable_names_installer_ || AnyNamesInstaller(words)) {
    return HiddenInstaller(fmt::format("{:.100} may be an installer", words[0].text));
  }
  return Ok{};
}

Status InstallFinder::FollowProgram(WordSpan words) {
  const std::string_view program = ProgramOf(words[0].text);
  const WordSpan arguments = words.subspan(1);
  if (!words[0].is_known && !IsAlphanumericOr(program, "._-")) return FollowUnknownProgram(words);
  if (IsAmong(program, "cd pushd popd")) return ChangeFolder(program, arguments);
  if (IsAmong(program, "sh bash dash zsh ksh ash fish source .")) return FollowShell(arguments);
  if (program == "eval") {
    TRY(FollowJoined(arguments));
    next_folder_ = folder_;
  } else if (IsAmong(program, "export declare typeset local readonly alias")) {
    for (const Word& word : arguments) TRY(Assign(word));
  } else if (IsAmong(program, "tee cp mv ln sed perl curl wget sponge")) {
    for (const Word& word : arguments) NoteIfProjectFile(word);
  } else if (!TRY(FollowWrapper(*this, program, arguments)) &&
             !TRY(FollowNpmInstaller(*this, program, arguments))) {
    TRY(FollowPythonInstaller(*this, program, arguments));
  }
  return Ok{};
}

Status InstallFinder::FollowJoined(WordSpan words) {
  std::string text;
  for (const Word& word : words) (text += word.text) += ' ';
  return FollowScript(text);
}

Status InstallFinder::FollowCommand(WordSpan words) {
  if (words.empty()) return Ok{};
  if (++depth_ > kMostNesting) {
    return HiddenInstaller(fmt::format("it nests more than {} deep", kMostNesting));
  }
  TRY(FollowProgram(words));
  --depth_;
  return Ok{};
}

Status InstallFinder::FollowStep(const std::vector<Step>& steps, std::size_t index) {
  const Step& step = steps[index];
  for (const Word& assignment : step.assignments) TRY(Assign(assignment));
  const std::optional<Path> before = folder_;
  TRY(FollowCommand(step.words));
  // Each part of a pipeline is a subshell.
  const bool is_piped = step.piped_from.has_value();
  folder_ = next_folder_ && !is_piped ? *next_folder_ : before;
  next_folder_.reset();
  for (const Word& output : step.outputs) NoteIfProjectFile(output);
  return Ok{};
}

Status InstallFinder::FollowScript(std::string_view text) {
  bytes_read_ += text.size();
  const Result<std::vector<Step>> steps =
      bytes_read_ > kMostBytesRead ? Error(Code::kBadInput, "it is too long") : ReadScript(text);
  if (!steps) {
    if (!NamesInstaller(text)) return Ok{};
    return HiddenInstaller("it names an installer, but " + steps.error().message());
  }
  const bool outer_pipe_names_installer = pipe_names_installer_;
  std::vector<std::optional<Path>> outer_folders;
  std::optional<std::size_t> last_mention;
  for (std::size_t i = 0; i < steps->size(); ++i) {
    const Step& step = (*steps)[i];
    if (step.kind == Step::Kind::kEnterSubshell) {
      outer_folders.push_back(folder_);
    } else if (step.kind == Step::Kind::kLeaveSubshell) {
      folder_ = outer_folders.back();
      outer_folders.pop_back();
    } else {
      input_ = step.input;
      pipe_names_installer_ =
          outer_pipe_names_installer ||
          (step.piped_from && (variable_names_installer_ || last_mention >= step.piped_from));
      TRY(FollowStep(*steps, i));
      if (AnyNamesInstaller(step.words) || (step.input && NamesInstaller(step.input->text))) {
        last_mention = i;
      }
    }
  }
  return Ok{};
}

Result<Installs> FindInstalls(std::string_view script, const Path& folder) {
  InstallFinder finder((folder / "").lexically_normal().parent_path());
  TRY(finder.FollowScript(script));
  return finder.installs();
}

}  // namespace tidegate::hook
