// The variables and the current folder, as a script's commands change them.

#include "api/hook/install_finder.h"

#include <algorithm>

#include "core/npm/traits.h"
#include "core/process.h"
#include "core/pypi/traits.h"
#include "core/text.h"

namespace tidegate::hook {
namespace {

/// Each command copies the variables, so only those that can matter are kept.
bool IsInstallerVariable(std::string_view name) {
  return IsAmong(name, "HOME PATH XDG_CONFIG_HOME VIRTUAL_ENV NODE_ENV") ||
         (Contains(name, "_") &&
          IsAmong(ToLower(Cut(name, "_").first), "npm pnpm yarn bun pip pipx uv"));
}

/// `eval` and `sh -c` read the same text again at each depth.
constexpr std::size_t kMostBytesRead = 4 * kMostScriptBytes;
constexpr std::size_t kMostInstalls = 200;

/// Whether a loop's body may give its variable another value.
bool MayAssign(std::span<const Step> body, const std::string& name) {
  const auto mentions = [&](const Word& word) {
    return word.text == name || word.text.starts_with(name + "=") ||
           word.text.starts_with(name + "+=") || IsAmong(word.text, "eval source");
  };
  return std::ranges::any_of(body, [&](const Step& step) {
    return std::ranges::any_of(step.assignments, mentions) ||
           std::ranges::any_of(step.words, mentions);
  });
}

}  // namespace

InstallFinder::InstallFinder(const Path& folder, const std::vector<std::string>& environment)
    : shell_{folder.empty() ? std::nullopt : std::optional(folder)} {
  for (const std::string& variable : environment) {
    const auto [name, value] = Cut(variable, "=");
    if (IsInstallerVariable(name))
      shell_.variables[std::string(name)] = {{std::string(value)}, true, true};
  }
}

std::optional<Word> InstallFinder::Variable(std::string_view name) const {
  const auto found = shell_.variables.find(name);
  if (found != shell_.variables.end())
    return found->second.is_exported ? std::optional(found->second.value) : std::nullopt;
  // A settings file may refer to any variable, and the script to few.
  const auto inherited = IsInstallerVariable(name) ? std::nullopt : GetEnv(std::string(name));
  return inherited ? std::optional(Word{*inherited}) : std::nullopt;
}

Status InstallFinder::Assign(const Word& assignment, bool lasts) {
  const auto [given_name, value] = Cut(assignment.text, "=");
  const std::string name = ToLower(given_name);
  variable_names_installer_ = variable_names_installer_ || NamesInstaller(value);
  if (!IsInstallerVariable(given_name)) return Ok{};
  ShellVariable& variable = shell_.variables[std::string(given_name)];
  if (given_name.size() < assignment.text.size())
    variable.value = {std::string(value), assignment.is_known};
  variable = {variable.value, true};
  if (lasts) next_shell_.variables[std::string(given_name)] = variable;
  if (value.empty()) return Ok{};
  for (const char* ending :
       {"registry", "registry_server", "_index", "_index_url", "_find_links"}) {
    if (!name.ends_with(ending) || name.ends_with("_no_index")) continue;
    const bool is_python = name.starts_with("pip") || name.starts_with("uv");
    return AddRegistry(is_python ? pypi::kEcosystem : npm::kEcosystem, variable.value);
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

void InstallFinder::Unset(std::string_view name) {
  std::erase_if(shell_.variables, [&](const auto& variable) {
    return name.empty() ? variable.first != "HOME" : variable.first == name;
  });
}

void InstallFinder::ForgetPython() {
  Unset("PATH");
  Unset("VIRTUAL_ENV");
}

Status InstallFinder::Activate(const Word& script) {
  const Result<Path> file = Locate(script);
  if (!file) {
    ForgetPython();
    next_shell_.variables = shell_.variables;
    return Ok{};
  }
  const Word path = Variable("PATH").value_or(Word());
  TRY(Assign({fmt::format("PATH={}:{}", file->parent_path().string(), path.text)}, true));
  return Assign({"VIRTUAL_ENV=" + file->parent_path().parent_path().string()}, true);
}

const std::optional<Path>& InstallFinder::Folder() const {
  has_used_first_folder_ = has_used_first_folder_ || shell_.is_in_first_folder;
  return shell_.folder;
}

Result<Path> InstallFinder::Locate(const Word& path) const {
  Word word = path;
  const std::optional<Word> home = Variable("HOME");
  if (home && home->is_known) {
    if (word.text == "~" || word.text.starts_with("~/")) word.text.replace(0, 1, home->text);
    PutInValues({{"HOME", home->text}}, word);
  }
  if (!word.is_known && Folder()) {
    word.text = ReplaceAll(ReplaceAll(word.text, "$(pwd)", "${PWD}"),
                           "$(git rev-parse --show-toplevel)", "${git root}");
    std::map<std::string, std::string> folders = {{"PWD", *shell_.folder}};
    if (const std::optional<Path> root = FindAbove(".git")) folders["git root"] = *root;
    PutInValues(folders, word);
  }
  const std::string text = TRY(TextOf(word.is_known ? word : path));
  if (!text.starts_with('/') && !Folder()) {
    return Error(Code::kBadInput, "the folder that it installs in is not known until it runs")
        .Hint("write the folder out in the command");
  }
  // With no slash at its end, a path's parent is the folder above it.
  return (shell_.folder.value_or("/") / text / "").lexically_normal().parent_path();
}

void InstallFinder::MoveTo(const std::vector<Word>& folders) {
  if (folders.empty()) return;
  const Result<Path> folder = Locate(folders.back());
  shell_.folder = folder ? std::optional(*folder) : std::nullopt;
  shell_.is_in_first_folder = false;
}

Status InstallFinder::ChangeFolder(std::string_view program, WordSpan arguments) {
  const Word target = Arguments(arguments, {"-L -P -e"}).NextOperand().value_or(Word{"~"});
  const std::optional<Path> before = shell_.folder;
  // Either may lead back to the first folder.
  if (program == "popd" || target.text == "-") has_used_first_folder_ = true;
  if (program == "popd") {
    shell_.folder = pushed_folders_.empty() ? std::nullopt : pushed_folders_.back();
    if (!pushed_folders_.empty()) pushed_folders_.pop_back();
  } else if (target.text == "-") {
    shell_.folder = previous_folder_;
  } else {
    MoveTo({target});
  }
  if (program == "pushd") pushed_folders_.push_back(before);
  previous_folder_ = before;
  next_shell_.folder = shell_.folder;
  next_shell_.is_in_first_folder = shell_.is_in_first_folder;
  return Ok{};
}

std::optional<Path> InstallFinder::FindAbove(const Path& name) const {
  if (!Folder()) return std::nullopt;
  for (Path folder = *shell_.folder;; folder = folder.parent_path()) {
    if (files_.Has(folder / name)) return folder;
    if (!folder.has_relative_path()) return std::nullopt;
  }
}

std::optional<Path> InstallFinder::FindOnPath(std::string_view program) const {
  const Word path = Variable("PATH").value_or(Word());
  for (const std::string_view folder : Words(path.text, ":")) {
    const Result<Path> file =
        Locate({fmt::format("{}/{}", folder, program), !Contains(folder, "$")});
    if (!file) break;
    if (files_.Has(*file)) return *file;
  }
  return std::nullopt;
}

TypedCommand InstallFinder::Typed(WordSpan rest) const {
  if (step_ == nullptr || !loop_values_.empty() || rest.size() >= step_->words.size() ||
      !std::ranges::equal(rest, WordSpan(step_->words).last(rest.size()), {}, &Word::text,
                          &Word::text)) {
    return {};
  }
  TypedCommand typed{step_->source, offset_, step_->assignments};
  std::ranges::copy(step_->words, std::back_inserter(typed.words));
  typed.flags_at = typed.words.size() - rest.size();
  return typed;
}

void InstallFinder::Add(Install install) {
  using Pinning = TypedCommand::Pinning;
  const PackageManager& installer = install.installer;
  const bool is_for_system = installer.ecosystem && installer.ecosystem->traits().is_system;
  if (!is_for_system && !Folder()) installs_.needs_folder = true;
  const auto adds_to_project = [&](const Install& earlier) {
    const Pinning pinning = earlier.typed.pinning;
    return !earlier.specs.empty() && earlier.project == install.project &&
           earlier.installer.ecosystem == installer.ecosystem &&
           (pinning == Pinning::kAdd || pinning == Pinning::kUpgradeFlag);
  };
  const bool updates = installer.updates_all ||
                       (installer.ecosystem != pypi::kEcosystem && !installer.update.empty());
  if (updates && install.typed.pinning != Pinning::kOperand &&
      std::ranges::any_of(installs_.list, adds_to_project)) {
    Doubt("It cannot tell what an update takes of packages that the same command adds");
  }
  if (!install.specs.empty() || !install.project.empty())
    installs_.list.push_back(std::move(install));
}

Status InstallFinder::AddRegistry(Ecosystem ecosystem, const Word& url) {
  installs_.registries.push_back({ecosystem, TRY(TextOf(url))});
  return Ok{};
}

void InstallFinder::Doubt(std::string reason) {
  if (std::ranges::count(installs_.doubts, reason) == 0)
    installs_.doubts.push_back(std::move(reason));
}

void InstallFinder::DoubtUnknownFlags(const Arguments& arguments) {
  if (const std::optional<std::string>& flag = arguments.unknown_flag())
    Doubt(fmt::format("It does not know how {:.100} changes what is installed", *flag));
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
  if (installs_.list.size() <= kMostInstalls) return Ok{};
  return Error(Code::kBadInput, "it holds more than {} installs", kMostInstalls)
      .Hint("run them a few at a time");
}

Status InstallFinder::FollowStep(Step step) {
  for (Word& word : step.assignments) PutInValues(loop_values_, word);
  for (Word& word : step.words) PutInValues(loop_values_, word);
  for (Step::Output& output : step.outputs) PutInValues(loop_values_, output.path);
  step.is_certain = step.is_certain && IsCertain();
  if (step_ == nullptr) offset_ = step.offset;
  const Step* outer_step = std::exchange(step_, &step);
  const ShellState before = shell_;
  ShellState outer_next = std::exchange(next_shell_, before);
  for (const Word& assignment : step.assignments) {
    TRY(Assign(assignment, step.words.empty()));
    const std::string name(Cut(assignment.text, "=").first);
    const auto former = before.variables.find(name);
    if (step.words.empty() && next_shell_.variables.contains(name)) {
      next_shell_.variables[name].is_exported =
          former != before.variables.end() && former->second.is_exported;
    }
  }
  TRY(FollowCommand(step.words));
  shell_ = before;
  FollowOutputs(*this, step);
  // Each part of a pipeline is a subshell.
  if (!step.piped_from) shell_ = std::move(next_shell_);
  next_shell_ = std::move(outer_next);
  step_ = outer_step;
  return Ok{};
}

Status InstallFinder::FollowLoop(const std::vector<Step>& steps, std::size_t index) {
  const Step& loop = steps[index];
  const std::string& name = loop.words[0].text;
  const WordSpan values = WordSpan(loop.words).subspan(1);
  const auto is_plain = [](const Word& word) {
    return word.is_known && !word.text.empty() && IsAlphanumericOr(word.text, "@/._-=<>~^!+:");
  };
  const std::span body = std::span(steps).subspan(index + 1, loop.loop_end - index - 1);
  if (++depth_ > kMostNesting)
    return HiddenInstaller(fmt::format("it nests more than {} deep", kMostNesting));
  const std::map<std::string, std::string> outer_values = loop_values_;
  const bool is_unrolled = !values.empty() && std::ranges::all_of(values, is_plain) &&
                           !MayAssign(body, name) && loop_values_.size() < 2 &&
                           values.size() * body.size() <= kMostInstalls;
  loop_values_.erase(name);
  for (const Word& value : is_unrolled ? values : WordSpan(loop.words).first(1)) {
    if (is_unrolled) loop_values_[name] = value.text;
    TRY(FollowSteps(steps, index + 1, loop.loop_end));
  }
  loop_values_ = outer_values;
  --depth_;
  return Ok{};
}

Status InstallFinder::FollowSteps(const std::vector<Step>& steps, std::size_t begin,
                                  std::size_t end) {
  const bool outer_pipe_names_installer = pipe_names_installer_;
  const bool outer_pipe_downloads = pipe_downloads_;
  std::vector<ShellState> outer_shells;
  for (std::size_t i = begin; i < end; ++i) {
    const Step& step = steps[i];
    if (step.kind == Step::Kind::kEnterSubshell) {
      outer_shells.push_back(shell_);
    } else if (step.kind == Step::Kind::kLeaveSubshell) {
      shell_ = std::move(outer_shells.back());
      outer_shells.pop_back();
    } else if (step.kind == Step::Kind::kCommand) {
      input_ = step.input;
      const std::size_t first = step.piped_from.value_or(i);
      pipe_names_installer_ = outer_pipe_names_installer ||
                              (step.piped_from && variable_names_installer_) ||
                              (last_mention_ >= first && last_mention_ < i);
      pipe_downloads_ = outer_pipe_downloads || (last_download_ >= first && last_download_ < i);
      TRY(FollowStep(step));
      if (AnyNamesInstaller(step.words) || (step.input && NamesInstaller(step.input->text)))
        last_mention_ = i;
      if (std::ranges::any_of(step.words, Downloads, &Word::text)) last_download_ = i;
    } else if (step.loop_end > i) {
      pipe_names_installer_ = outer_pipe_names_installer;
      pipe_downloads_ = outer_pipe_downloads;
      TRY(FollowLoop(steps, i));
      i = step.loop_end - 1;
    }
  }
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
  const std::optional<std::size_t> outer_mention = std::exchange(last_mention_, std::nullopt);
  const std::optional<std::size_t> outer_download = std::exchange(last_download_, std::nullopt);
  TRY(FollowSteps(*steps, 0, steps->size()));
  last_mention_ = outer_mention;
  last_download_ = outer_download;
  return Ok{};
}

Result<Installs> FindInstalls(std::string_view script, const Path& folder,
                              const std::vector<std::string>& environment) {
  InstallFinder finder((folder / "").lexically_normal().parent_path(), environment);
  TRY(finder.FollowScript(script));
  const auto is_apt = [](const Install& install) { return install.installer.name == "apt"; };
  if (std::ranges::any_of(finder.installs().list, is_apt) &&
      (Contains(script, "/etc/apt/") || Contains(script, "-apt-repository") ||
       Contains(script, "APT_CONFIG")))
    finder.Doubt("It may change where apt takes packages from");
  Installs installs = finder.installs();
  installs.has_used_first_folder = finder.has_used_first_folder();
  return installs;
}

}  // namespace tidegate::hook
