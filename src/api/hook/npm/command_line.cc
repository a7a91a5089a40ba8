#include "api/hook/npm/command_line.h"

#include <algorithm>

#include "core/npm/spec.h"
#include "core/npm/traits.h"
#include "core/text.h"

namespace tidegate::hook {
namespace {

constexpr std::string_view kAddVerbs =
    "install i in ins inst insta instal isnt isnta isntal isntall add a install-test it";
constexpr std::string_view kCleanVerbs =
    "ci clean-install ic install-clean isntall-clean install-ci-test cit clean-install-test sit";
constexpr std::string_view kUpdateVerbs = "update u up upd upgrade udpate upgrade-interactive";
/// These too install whatever the project lacks.
constexpr std::string_view kRemoveVerbs = "uninstall uni un unlink remove rm r";

/// Those that only bring node_modules into line. To another installer, such a word names a script.
std::string_view TidyVerbsOf(std::string_view installer) {
  if (installer == "npm") return "dedupe ddp prune";
  if (installer == "pnpm")
    return "dedupe prune deploy fetch link ln unlink patch-commit patch-remove";
  return installer == "yarn" ? "dedupe focus link unlink" : "link patch-commit";
}
constexpr std::string_view kCreateVerbs = "init innit create c";

/// npm also takes a command in camel case, or by any prefix that only it has. It refuses a prefix
/// of several, so it does no harm to read that as one of them.
std::string NpmVerbFor(std::string_view given) {
  std::string verb;
  for (const char c : given)
    verb += c >= 'A' && c <= 'Z' ? "-" + ToLower({&c, 1}) : std::string(1, c);
  if (verb.size() < 2) return verb;
  for (const std::string_view full :
       {"install", "install-test",  "install-ci-test", "install-clean",
        "isntall", "isntall-clean", "clean-install",   "clean-install-test",
        "update",  "upgrade",       "udpate",          "exec",
        "create",  "init",          "innit",           "link",
        "config",  "sit",           "audit",           "pkg",
        "dedupe",  "prune",         "uninstall",       "remove",
        "unlink"}) {
    if (full.starts_with(verb)) return std::string(full);
  }
  return verb;
}

}  // namespace

Status NpmCommandLine::Follow() {
  const std::string verbs =
      fmt::format("{} {} {} {} {} {} exec x dlx link config", kAddVerbs, kCleanVerbs, kUpdateVerbs,
                  kCreateVerbs, kRemoveVerbs, TidyVerbsOf(installer_));
  std::string verb = TRY(ReadVerb(arguments_, verbs));
  const bool is_npm = installer_ == "npm";
  if (is_npm) verb = NpmVerbFor(verb);
  if (installer_ == "yarn" && verb == "workspace")
    selectors_.push_back(arguments_.NextOperand().value_or(Word()).text);
  is_global_ = !is_npm && verb == "global";
  if (!is_npm && IsAmong(verb, "workspace workspaces global recursive multi m"))
    verb = TRY(ReadVerb(arguments_, verbs));
  if (installer_ == "yarn" && verb == "foreach") {
    selectors_.emplace_back("*");
    verb = TRY(ReadVerb(arguments_, verbs));
  }
  if (verb.empty()) return installer_ == "yarn" ? Add() : Ok{};
  typed_ = finder_.Typed(arguments_.rest());
  return FollowVerb(verb);
}

Status NpmCommandLine::FollowVerb(const std::string& verb) {
  const bool is_npm = installer_ == "npm";
  if (IsAmong(verb, kAddVerbs) || IsAmong(verb, kCleanVerbs)) {
    typed_.pinning = TypedCommand::Pinning::kAdd;
    return Add();
  }
  if (IsAmong(verb, kUpdateVerbs)) return Update(verb == "up" && installer_ == "yarn");
  if (IsAmong(verb, TidyVerbsOf(installer_))) return Tidy(verb);
  if (IsAmong(verb, kRemoveVerbs)) return Remove();
  if (verb == "audit") return Audit();
  if (is_npm && IsAmong(verb, "link ln")) return Add();
  if (verb == "config" || (verb == "c" && installer_ != "bun")) return Configure(NextText());
  if (verb == "set") return Configure(verb);
  if (verb == "pkg" && IsAmong(NextText(), "set delete")) return EditManifest();
  if (verb == "create" || IsAmong(verb, kCreateVerbs)) return Create(is_npm || verb != "init");
  return FollowRunner(verb);
}

Status NpmCommandLine::FollowRunner(const std::string& verb) {
  if (verb == "self-update" || (verb == "plugin" && NextText() == "import"))
    finder_.Doubt(fmt::format("It cannot tell what `{} {}` fetches", installer_, verb));
  if (verb == "dlx") return Run(false);
  // Unlike npx, `npm exec` takes its own flags after the command too.
  if (installer_ == "npm" && IsAmong(verb, "exec x")) return Run(true, arguments_.AllOperands());
  if (verb == "x") return Run(true);
  return verb == "exec" ? finder_.FollowCommand(arguments_.UpToOperand()) : Ok{};
}

std::string NpmCommandLine::NextText() {
  return arguments_.NextOperand().value_or(Word()).text;
}

Status NpmCommandLine::ApplyFlags() {
  TRY(CheckFlagsAreClear(arguments_));
  for (const Flag& flag : arguments_.flags()) {
    if (IsAmong(flag.name, "--userconfig --globalconfig --use-yarnrc --config")) {
      return Error(Code::kBadInput, "{} can change the registry", flag.name).Hint("leave it out");
    }
  }
  const std::vector<Word> locations = arguments_.ValuesOf("--location");
  is_global_ = is_global_ || arguments_.IsOn("-g --global") ||
               (!locations.empty() && locations.back().text == "global");
  if (is_global_) return Ok{};
  const std::vector<Word> prefixes = arguments_.ValuesOf("--prefix --dir --cwd -C");
  finder_.MoveTo(prefixes);
  // npm starts a project in the folder that it is given.
  const Result<Path> folder = finder_.Locate({"."});
  if (installer_ == "npm" && !prefixes.empty() && folder &&
      !finder_.files().Has(*folder / "package.json")) {
    finder_.files().MakeFolder(*folder);
    return Ok{};
  }
  project_ = NpmProject::Find(finder_, installer_ == "pnpx" ? "pnpm" : installer_);
  if (installer_ == "yarn" && project_ && project_->UsesBerry(finder_)) installer_ = "berry";
  return Ok{};
}

Result<Install> NpmCommandLine::Start(bool into_project) {
  static const std::map<std::string_view, std::string> runners = {
      {"npx", "npm"}, {"pnpx", "pnpm"}, {"bunx", "bun"}};
  Install install{.typed = typed_};
  PackageManager& installer = install.installer;
  installer.name = runners.contains(installer_) ? runners.at(installer_) : std::string(installer_);
  installer.ecosystem = npm::kEcosystem;
  const Result<Path> here = finder_.Locate({"."});
  Path folder = here && !is_global_ ? *here : Path();
  if (project_) folder = project_->root;
  if (into_project && !is_global_) {
    if (!here) return here.error();
    TRY(finder_.files().CheckIsSettled(*here));
  }
  if (into_project && !is_global_ && !project_) {
    TRY(finder_.files().CheckIsUntouched(*here / "package.json"));
  }

  InstallerSettings settings = TRY(LoadNpmSettings(finder_, installer.name, folder));
  settings.AddFlags(arguments_);
  finder_.DoubtUnknownFlags(arguments_);
  const bool reads_lockfile = TRY(ApplyNpmSettings(finder_, settings, install));
  has_exceptions_ = settings.Last(
                        "min-release-age-exclude minimum-release-age-exclude "
                        "minimum-release-age-excludes npm-preapproved-packages") != nullptr;
  omits_dev_ = settings.IsOn("omit only production prod") ||
               (installer_ == "pnpm" && arguments_.Has("-P")) ||
               finder_.Variable("NODE_ENV").value_or(Word()).text == "production";
  if (!into_project || !project_) return install;

  install.project = TRY(project_->FileFor(finder_, installer.name));
  if (!reads_lockfile && !install.project.empty())
    install.project = project_->root / "package.json";
  for (const Word& word :
       arguments_.ValuesOf(installer_ == "npm" ? "-w --workspace" : "-F --filter"))
    selectors_.push_back(word.text);
  if (arguments_.IsOn("--workspaces -ws -r --recursive")) selectors_.emplace_back("*");
  installer.members = project_->Members(selectors_);
  if (selectors_.empty()) installer.members = {project_->member};
  if (installer_ == "pnpm" && arguments_.Has("-w --workspace-root")) installer.members = {""};
  const auto [first, last] = finder_.added_overrides().equal_range(project_->root);
  for (auto each = first; each != last; ++each) installer.overrides.push_back(each->second);
  return install;
}

void NpmCommandLine::Finish(Install install) {
  // pnpm takes the highest of some packages even so.
  if (install.installer.resolution != "highest") {
    Install highest = install;
    highest.installer.resolution = "highest";
    Finish(std::move(highest));
  }
  // Any package may be among those that need no age.
  if (has_exceptions_ && install.installer.before != 0) {
    finder_.Add(install);
    install.installer.before = 0;
  }
  finder_.Add(std::move(install));
}

Status NpmCommandLine::AddPackage(Install& install, const std::string& text,
                                  const std::string& typed) {
  const npm::NamedSpec named = npm::NamedSpec::Split(text);
  if (named.spec.starts_with("workspace:")) return Ok{};
  const Result<npm::Spec> spec = npm::Spec::Parse(named.spec);
  if (spec && spec->kind == npm::Spec::Kind::kFolder) {
    Install folder{install.installer, {}, TRY(finder_.Locate({spec->selector})) / "package.json"};
    TRY(finder_.files().CheckIsUntouched(folder.project));
    folder.registries = install.registries;
    finder_.Add(std::move(folder));
    return Ok{};
  }
  if (spec && !spec->IsFromRegistry()) return NotFromRegistry(text);
  const bool takes_latest = installer_ == "berry" && text == named.name;
  install.specs.push_back(fmt::format("npm:{}{}", text, takes_latest ? "@latest" : ""));
  const std::string package = npm::PackageBehind(named.name, named.spec);
  const std::string stem = typed.substr(0, typed.find('@', 1)) + "@";
  install.typed.operands[package] = {typed,
                                     package == named.name ? stem : stem + "npm:" + package + "@"};
  return Ok{};
}

Status NpmCommandLine::AddPackages(Install& install, const std::vector<Word>& packages) {
  for (const Word& word : packages) TRY(AddPackage(install, TRY(TextOf(word)), word.text));
  return Ok{};
}

Result<bool> FollowNpmInstaller(InstallFinder& finder, std::string_view program, WordSpan words) {
  if (program == "yarnpkg") program = "yarn";
  if (IsAmong(program, "npm pnpm yarn bun")) {
    TRY(NpmCommandLine(finder, program, words).Follow());
  } else if (IsAmong(program, "npx bunx pnpx")) {
    TRY(NpmCommandLine(finder, program, words).Run(program != "pnpx"));
  } else {
    return false;
  }
  return true;
}

}  // namespace tidegate::hook
