// The commands that fetch a package to run it, such as `npx` and `npm create`.

#include <algorithm>

#include "api/hook/npm/command_line.h"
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
