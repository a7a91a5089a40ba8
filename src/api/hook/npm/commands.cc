// The commands that change a project, its node_modules or its settings.

#include <algorithm>

#include "api/hook/npm/command_line.h"
#include "core/npm/spec.h"
#include "core/npm/traits.h"
#include "core/pypi/traits.h"
#include "core/text.h"

namespace tidegate::hook {
namespace {

/// "vite@5" is "create-vite@5", and "@scope" is "@scope/create".
std::string InitializerOf(const std::string& name) {
  if (!name.starts_with('@')) return Contains(Cut(name, "@").first, "/") ? name : "create-" + name;
  const std::size_t end = std::min(name.find_first_of("/@", 1), name.size());
  const bool has_name = end < name.size() && name[end] == '/';
  return name.substr(0, end) +
         (has_name ? "/create-" + name.substr(end + 1) : "/create" + name.substr(end));
}

}  // namespace

Status NpmCommandLine::Add() {
  const std::vector<Word> packages = arguments_.AllOperands();
  if (packages.empty() && arguments_.IsOn("-h --help -v --version")) return Ok{};
  TRY(ApplyFlags());
  if (packages.empty()) {
    // It fetches no archive, and is how a lockfile is made fit to be vetted.
    if (OnlyLocks()) return NoteLocking();
    // With -g alone, it is the project that is installed.
    if (std::exchange(is_global_, false)) project_ = NpmProject::Find(finder_, installer_);
  }
  Install install = TRY(Start(true));
  if (!is_global_ || installer_ != "npm") {
    TRY(AddPackages(install, packages));
    NoteCommands(install);
    Finish(std::move(install));
    return Ok{};
  }
  // npm gives each global package a tree of its own.
  install.typed.pinning = TypedCommand::Pinning::kNone;
  for (const Word& package : packages) {
    Install alone = install;
    TRY(AddPackages(alone, {package}));
    Finish(std::move(alone));
  }
  return Ok{};
}

Status NpmCommandLine::Update(bool takes_latest) {
  std::vector<Word> names = arguments_.AllOperands();
  if (arguments_.IsOn("-h --help")) return Ok{};
  TRY(ApplyFlags());
  takes_latest = takes_latest || arguments_.IsOn("-L --latest");
  Install install = TRY(Start(true));
  const bool has_pattern = std::ranges::any_of(names, [](const Word& word) {
    return word.text.find_first_of("*!") < word.text.find('@', 1);
  });
  if (install.project.empty()) {
    if (is_global_ && names.empty()) finder_.Doubt("It does not know what is installed globally");
    install.installer.updates_all = true;
    TRY(AddPackages(install, names));
  } else if (names.empty() || has_pattern) {
    // Some of the pins may stay.
    if (has_pattern || installer_ == "bun" ||
        arguments_.Has("-i --interactive --depth -P --prod -D --dev") || !selectors_.empty() ||
        !project_->member.empty()) {
      Finish(install);
    }
    install.installer.updates_all = true;
    for (const std::string& name :
         takes_latest ? project_->ListedNames() : std::vector<std::string>())
      TRY(AddPackage(install, name + "@latest", name));
  } else {
    for (const Word& word : names) TRY(UpdateOne(install, TRY(TextOf(word)), takes_latest));
  }
  Finish(std::move(install));
  return Ok{};
}

Status NpmCommandLine::UpdateOne(Install& install, const std::string& text, bool takes_latest) {
  const std::string name = npm::NamedSpec::Split(text).name;
  // Only npm and pnpm renew it where other packages need it, too.
  const bool is_listed = std::ranges::count(project_->ListedNames(), name) > 0;
  if (IsAmong(installer_, "npm pnpm") || !is_listed || arguments_.Has("-R"))
    install.installer.update.push_back(name);
  if (name != text) return AddPackage(install, text, text);
  if (takes_latest) return AddPackage(install, name + "@latest", text);
  if (IsAmong(installer_, "npm pnpm") || !is_listed) return Ok{};
  const auto& listed = project_->manifests.at(project_->member).dependencies;
  return AddPackage(install, name + "@" + listed.at(name).spec, text);
}

Status NpmCommandLine::Remove() {
  const std::vector<Word> names = arguments_.AllOperands();
  TRY(ApplyFlags());
  if (is_global_ || arguments_.IsOn("-h --help")) return Ok{};
  TRY(finder_.Locate({"."}));
  if (!project_) return Ok{};
  Install install = TRY(Start(true));
  for (const Word& name : names) {
    install.installer.remove.push_back(name.text);
    NoteRemovedPackage(finder_, project_->root, name.text);
  }
  Finish(std::move(install));
  return Ok{};
}

Status NpmCommandLine::Tidy(std::string_view verb) {
  arguments_.AllOperands();
  if (arguments_.IsOn("-h --help")) return Ok{};
  TRY(ApplyFlags());
  Install install = TRY(Start(true));
  if (omits_dev_) NoteCommands(install);
  if (verb == "fetch") {
    // It needs no manifest.
    const Path folder = project_ ? project_->root : TRY(finder_.Locate({"."}));
    TRY(finder_.files().CheckIsUntouched(folder / "pnpm-lock.yaml"));
    if (finder_.files().Has(folder / "pnpm-lock.yaml")) install.project = folder / "pnpm-lock.yaml";
    install.installer.is_frozen = true;
  } else if (IsAmong(verb, "dedupe ddp") && !install.project.empty()) {
    Install renewed = install;
    renewed.installer.update = DuplicatesIn(install.project);
    if (!renewed.installer.update.empty()) Finish(std::move(renewed));
  }
  Finish(std::move(install));
  return Ok{};
}

Status NpmCommandLine::Audit() {
  const bool fixes = NextText() == "fix" && installer_ == "npm";
  arguments_.AllOperands();
  if (arguments_.Has("--fix")) finder_.files().Change("package.json");
  if (!fixes) return Ok{};
  TRY(ApplyFlags());
  if (arguments_.IsOn("-f --force")) finder_.Doubt("With --force, npm may leave the listed ranges");
  Install install = TRY(Start(true));
  Finish(install);
  install.installer.updates_all = true;
  Finish(std::move(install));
  return Ok{};
}

Status NpmCommandLine::Configure(const std::string& action) {
  if (IsAmong(action, "delete rm del unset edit fix")) finder_.files().Change(".npmrc");
  if (action != "set") return Ok{};
  const std::vector<Word> operands = arguments_.AllOperands();
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const auto [key, value] = Cut(operands[i].text, "=");
    const bool is_pair = key.size() < operands[i].text.size();
    if (!is_pair && ++i == operands.size()) break;
    const Word set = is_pair ? Word{std::string(value), operands[i].is_known} : operands[i];
    if (IsRegistryKey(key) || Contains(key, "$")) TRY(finder_.AddRegistry(npm::kEcosystem, set));
    if (!IsRegistryKey(key))
      TRY(finder_.Assign({fmt::format("npm_config_{}={}", key, set.text), set.is_known}, true));
  }
  return Ok{};
}

Status NpmCommandLine::EditManifest() {
  const std::vector<Word> operands = arguments_.AllOperands();
  TRY(ApplyFlags());
  for (const Word& operand : operands) {
    auto [key, spec] = Cut(operand.text, "=");
    if (operand.is_known && project_ && project_->member.empty() && finder_.IsCertain() &&
        Consume(key, "resolutions[") && key.ends_with(']') && !spec.empty()) {
      key.remove_suffix(1);
      finder_.added_overrides().emplace(project_->root, fmt::format("{}@{}", key, spec));
    } else if (!operand.is_known || Contains(key, "ependencies") ||
               Contains(operand.text, "overrides") || Contains(operand.text, "resolutions") ||
               key.starts_with("workspaces")) {
      finder_.files().Change("package.json");
    }
  }
  return Ok{};
}

bool NpmCommandLine::OnlyLocks() const {
  return IsAmong(installer_, "npm pnpm bun") &&
         arguments_.IsOn(installer_ == "npm" ? "--package-lock-only" : "--lockfile-only");
}

Status NpmCommandLine::NoteLocking() {
  if (arguments_.flags().size() == 1) return Ok{};
  for (const char* name : {"package-lock.json", "pnpm-lock.yaml", "bun.lock"})
    finder_.files().Change(name);
  return Ok{};
}

void NpmCommandLine::NoteCommands(const Install& install) {
  if (!project_ || installer_ == "berry") return;
  const Path modules = project_->root / "node_modules";
  if (omits_dev_) return finder_.files().Remove(modules);
  if (!finder_.IsCertain() || !selectors_.empty() || !project_->member.empty() || OnlyLocks() ||
      arguments_.Has("--dry-run --no-bin-links")) {
    return;
  }
  std::vector<std::string> names = project_->ListedNames();
  for (const auto& [package, operand] : install.typed.operands) {
    if (npm::NamedSpec::Split(operand.typed).name == package) names.push_back(package);
  }
  for (const std::string& name : names)
    finder_.files().Write(modules / name / "package.json", "{}");
  for (const std::string& command : CommandsIn(install.project))
    finder_.files().Write(modules / ".bin" / command, "");
}

// The commands that fetch a package to run it, such as `npx` and `npm create`.

Status NpmCommandLine::Run(bool prefers_installed) {
  arguments_.Expect(FlagsOf(installer_, true));
  const WordSpan command = arguments_.UpToOperand();
  return Run(prefers_installed, {command.begin(), command.end()});
}

Status NpmCommandLine::Create(bool takes_initializer) {
  const std::optional<Word> name = arguments_.NextOperand();
  if (!name || !takes_initializer) {
    const Result<Path> file = finder_.Locate({"package.json"});
    if (file && !finder_.files().Has(*file)) finder_.files().Write(*file, "{}");
    if (installer_ != "bun") return Ok{};
    // `bun init` installs these two, or all that a template needs.
    arguments_.AllOperands();
    Install install = TRY(Start(false));
    TRY(AddPackages(install, {{"@types/bun"}, {"typescript"}}));
    Finish(std::move(install));
    return Ok{};
  }
  TRY(ApplyFlags());
  Install install = TRY(Start(false));
  // npm takes the flags after the initializer's name too, and passes on only what it does not
  // know.
  arguments_.AllOperands();
  for (const Flag& flag : arguments_.flags()) {
    if (IsRegistryKey(flag.name)) TRY(finder_.AddRegistry(npm::kEcosystem, flag.value));
  }
  if (installer_ == "npm" && arguments_.Has("--tag --before")) install = TRY(Start(false));
  TRY(AddPackage(install, InitializerOf(TRY(TextOf(*name))), name->text));
  Finish(std::move(install));
  NoteScaffolding(name->text);
  return Ok{};
}

Status NpmCommandLine::Run(bool prefers_installed, const std::vector<Word>& command) {
  std::vector<Word> packages = arguments_.ValuesOf("-p --package");
  const std::vector<Word> scripts = arguments_.ValuesOf("-c --call");

  if (packages.empty() && !command.empty()) packages.push_back(command[0]);
  if (packages.empty() && scripts.empty()) return Ok{};
  TRY(ApplyFlags());
  if (installer_ == "yarn") installer_ = "berry";
  std::erase_if(packages, [&](const Word& package) {
    return RefusesToFetch() || (prefers_installed && IsInstalledCommand(finder_, package.text));
  });
  if (!packages.empty()) {
    Install install = TRY(Start(false));
    install.typed.pinning = TypedCommand::Pinning::kPackageFlag;
    install.may_be_installed_first =
        prefers_installed &&
        std::ranges::any_of(finder_.installs().list, [](const Install& earlier) {
          return earlier.typed.pinning == TypedCommand::Pinning::kAdd &&
                 earlier.installer.ecosystem != pypi::kEcosystem;
        });
    TRY(AddPackages(install, packages));
    Finish(std::move(install));
  }
  for (const Word& script : scripts) TRY(finder_.FollowScript(script.text));
  if (!command.empty() && Contains(command[0].text, "create-")) NoteScaffolding(command[0].text);
  return finder_.FollowCommand(command);
}

bool NpmCommandLine::RefusesToFetch() const {
  return arguments_.IsOn(installer_ == "npm" ? "--no" : "--no --no-install") &&
         !arguments_.Has("-y --yes");
}

void NpmCommandLine::NoteScaffolding(const std::string& name) {
  if (const Result<Path> folder = finder_.Locate({"."})) finder_.files().ChangeAllIn(*folder, name);
}

}  // namespace tidegate::hook
