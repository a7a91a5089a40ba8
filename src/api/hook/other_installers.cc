// Installers whose choices are not modelled, and code that runs an installer.

#include <algorithm>
#include <array>

#include "api/hook/install_finder.h"
#include "core/npm/traits.h"
#include "core/pypi/traits.h"
#include "core/text.h"

namespace tidegate::hook {
namespace {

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
    {"apt apt-get aptitude", "install reinstall upgrade dist-upgrade full-upgrade build-dep"},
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
        IsAmong(program, "npm pnpm yarn bun pip pip3 pip.main uv pipx") &&
        std::ranges::any_of(std::span(tokens).first(i).last(std::min(i, kNearby)),
                            starts_program)) {
      return HiddenInstaller("the code that it runs starts an installer");
    }
  }
  return Ok{};
}

}  // namespace tidegate::hook
