// The variables and the current folder, as a script's commands change them.

#include <algorithm>

#include "api/hook/install_finder.h"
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

Result<Path> InstallFinder::Locate(const Word& path) const {
  Word word = path;
  const std::optional<Word> home = Variable("HOME");
  if (home && home->is_known) {
    if (word.text == "~" || word.text.starts_with("~/")) word.text.replace(0, 1, home->text);
    PutInValues({{"HOME", home->text}}, word);
  }
  if (!word.is_known && shell_.folder) {
    word.text = ReplaceAll(ReplaceAll(word.text, "$(pwd)", "${PWD}"),
                           "$(git rev-parse --show-toplevel)", "${git root}");
    std::map<std::string, std::string> folders = {{"PWD", *shell_.folder}};
    if (const std::optional<Path> root = FindAbove(".git")) folders["git root"] = *root;
    PutInValues(folders, word);
  }
  const std::string text = TRY(TextOf(word.is_known ? word : path));
  if (!shell_.folder && !text.starts_with('/')) {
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
}

Status InstallFinder::ChangeFolder(std::string_view program, WordSpan arguments) {
  const Word target = Arguments(arguments, {"-L -P -e"}).NextOperand().value_or(Word{"~"});
  const std::optional<Path> before = shell_.folder;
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
  return Ok{};
}

std::optional<Path> InstallFinder::FindAbove(const Path& name) const {
  if (!shell_.folder) return std::nullopt;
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

}  // namespace tidegate::hook
