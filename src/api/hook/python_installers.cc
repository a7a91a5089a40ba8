// The command lines of pip, uv, Poetry and pipx.

#include "api/hook/python_packages.h"
#include "core/limits.h"
#include "core/text.h"

namespace tidegate::hook {
namespace {

#define SHARED_PLAIN_FLAGS                                                                      \
  "-U -q -v -h -V -I -n --upgrade --quiet --verbose --help --version --user --pre --dry-run "   \
  "--force --force-reinstall --ignore-installed --break-system-packages --require-hashes "      \
  "--prefer-binary --disable-pip-version-check --isolated --require-virtualenv --compile "      \
  "--use-pep517 --ignore-requires-python --system --dev --frozen --locked --offline --refresh " \
  "--reinstall --exact --inexact --active --all-extras --all-groups --all-packages --only-dev " \
  "--compile-bytecode --native-tls --raw --strict --sync --lock --global --include-deps "       \
  "--include-apps --system-site-packages --allow-prereleases"
#define SHARED_VALUED_FLAGS                                                                       \
  " -r -i -t -p -b --requirement --requirements --constraint --constraints --index-url "          \
  "--extra-index-url --index --default-index --find-links --source --target --prefix --root "     \
  "--python --python-version --python-platform --platform --abi --implementation --src --dest "   \
  "--wheel-dir --upgrade-strategy --only-binary --no-binary --progress-bar --root-user-action "   \
  "--report --log --proxy --retries --timeout --trusted-host --cert --cache-dir --exists-action " \
  "--config-settings --config-file --override --overrides --group --only-group --no-group "       \
  "--extra --extras --optional --package --directory --project --with --without --only "          \
  "--with-editable --with-requirements --from --spec --pip-args --preinstall --suffix "           \
  "--env-file --link-mode --resolution --prerelease --exclude-newer --upgrade-package --marker "  \
  "--reinstall-package --no-install-package --color -C -P -G -E"

constexpr KnownFlags kPipFlags = {SHARED_PLAIN_FLAGS,
                                  SHARED_VALUED_FLAGS " -e --editable -c -f -d -w"};
constexpr KnownFlags kUvFlags = {SHARED_PLAIN_FLAGS " -e --editable -m -s --module --script",
                                 SHARED_VALUED_FLAGS " -c -f -w"};
/// For Poetry and pipx.
constexpr KnownFlags kToolFlags = {SHARED_PLAIN_FLAGS " -e --editable -f -D", SHARED_VALUED_FLAGS};
#undef SHARED_PLAIN_FLAGS
#undef SHARED_VALUED_FLAGS

class PythonCommandLine {
 public:
  PythonCommandLine(InstallFinder& finder, WordSpan words, KnownFlags flags)
      : finder_(finder), arguments_(words, flags) {}

  Status FollowPip() {
    arguments_.Expect(kPipFlags);
    // To download or build a wheel, pip runs a source archive's code.
    const std::string verb = TRY(ReadVerb(arguments_, "install download wheel sync config"));
    if (verb == "config") return Configure();
    if (!IsAmong(verb, "install download wheel sync")) return Ok{};
    std::vector<Word> operands = arguments_.AllOperands();
    TRY(ApplyFlags());
    if (verb == "sync") return Each(operands, AddRequirementsFile);
    for (Word& word : arguments_.ValuesOf("-e --editable")) {
      // Here even a bare name is a folder.
      if (word.text.find_first_of(":/") == std::string::npos) word.text.insert(0, "./");
      operands.push_back(std::move(word));
    }
    const auto is_here = [](const Word& word) { return IsAmong(word.text, ". ./ ./."); };
    if (arguments_.Has("--no-deps") && std::erase_if(operands, is_here) > 0) {
      TRY(AddBuildRequirements(finder_, TRY(finder_.Locate({"."}))));
    }
    for (const Word& group : arguments_.ValuesOf("--group")) {
      TRY(AddPythonProject(finder_, "pyproject.toml", {.groups = {TRY(TextOf(group))}}));
    }
    return Each(operands, AddRequirement);
  }

  Status FollowUv() {
    const std::string verb = TRY(ReadVerb(arguments_, "pip add sync run tool"));
    if (verb == "pip") return FollowPip();
    if (verb == "add") return Add(AddRequirement);
    if (verb == "sync") return Sync("uv.lock");
    if (verb == "run") return UvRun();
    if (verb != "tool") return Ok{};
    const std::string action = TRY(ReadVerb(arguments_, "run uvx install upgrade update"));
    if (IsAmong(action, "run uvx")) return RunTool();
    return IsAmong(action, "install upgrade update") ? AddTools() : Ok{};
  }

  Status FollowPoetry() {
    std::string verb = TRY(ReadVerb(arguments_, "add install sync update run self source"));
    if (verb == "self") verb = TRY(ReadVerb(arguments_, "add")) == "add" ? "add" : "";
    if (verb == "add") return Add(AddToolRequirement);
    if (IsAmong(verb, "install sync update")) return Sync("poetry.lock");
    if (verb == "run") return finder_.FollowCommand(arguments_.UpToOperand());
    if (verb != "source") return Ok{};
    const std::vector<Word> operands = arguments_.AllOperands();
    return operands.size() > 2 && operands[0].text == "add" ? finder_.AddRegistry(operands.back())
                                                            : Ok{};
  }

  Status FollowPipx() {
    const std::string verb =
        TRY(ReadVerb(arguments_, "install run inject upgrade reinstall runpip"));
    if (verb == "run") return RunTool();
    if (IsAmong(verb, "inject runpip")) arguments_.NextOperand();
    if (verb == "runpip") return FollowPip();
    return IsAmong(verb, "install inject upgrade reinstall") ? AddTools() : Ok{};
  }

  Status RunTool() {
    const WordSpan command = arguments_.UpToOperand();
    if (command.empty()) return Ok{};
    takes_with_ = true;
    TRY(ApplyFlags());
    const bool is_python = Cut(command[0].text, "@").first == "python";
    if (!arguments_.Has("--from --spec") && !is_python)
      TRY(AddToolRequirement(finder_, command[0]));
    return finder_.FollowCommand(command);
  }

 private:
  using Adder = Status (*)(InstallFinder&, const Word&);

  Status Each(const std::vector<Word>& words, Adder add) {
    for (const Word& word : words) TRY(add(finder_, word));
    return Ok{};
  }

  /// A constraint installs nothing, but its file may hold options and URLs as well.
  Status CheckConstraints(const Word& path) {
    if (Contains(path.text, "://")) return NotFromRegistry(path.text);
    const std::string text = TRY(ReadFile(TRY(finder_.Locate(path)), limits::kProjectFileBytes));
    for (const std::string_view line : Words(WithoutBom(text), "\r\n")) {
      const std::string_view rule = Trim(Cut(line, "#").first);
      if ((rule.starts_with('-') && !rule.starts_with("--hash")) || Contains(rule, "://")) {
        return Error(Code::kBadInput, "{:.200} holds options or URLs", path.text)
            .Hint("keep only version limits in a constraints file");
      }
    }
    return Ok{};
  }

  Status ApplyFlags() {
    TRY(CheckFlagsAreClear(arguments_));
    finder_.MoveTo(arguments_.ValuesOf("--directory --project"));
    for (const auto& [name, value] : arguments_.flags()) {
      if (IsAmong(
              name,
              "-i --index-url --extra-index-url --index --default-index --find-links --source") ||
          (name == "-f" && !value.text.empty())) {
        TRY(finder_.AddRegistry(value));
      } else if (IsAmong(name,
                         "-r --requirement --requirements --with-requirements -b --override "
                         "--overrides")) {
        TRY(AddRequirementsFile(finder_, value));
      } else if (IsAmong(name, "-c --constraint --constraints")) {
        TRY(CheckConstraints(value));
      } else if (IsAmong(name, "--from --spec --preinstall --with-editable")) {
        TRY(AddToolRequirement(finder_, value));
      } else if (IsAmong(name, "--pip-args --config-file")) {
        return Error(Code::kBadInput, "{} can change the index", name).Hint("leave it out");
      }
    }
    return takes_with_ ? AddWithPackages() : Ok{};
  }

  /// In uv's "--with a,b>=1,<2,c[x,y]", a comma parts packages only before a name outside brackets.
  Status AddWithPackages() {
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
      TRY(Each(packages, AddToolRequirement));
    }
    return Ok{};
  }

  Status Add(Adder add) {
    const std::vector<Word> packages = arguments_.AllOperands();
    TRY(ApplyFlags());
    return Each(packages, add);
  }

  Status AddTools() {
    takes_with_ = true;
    return Add(AddToolRequirement);
  }

  Result<std::vector<std::string>> NamesFor(std::string_view flags) const {
    std::vector<std::string> names;
    for (const Word& value : arguments_.ValuesOf(flags)) {
      const std::string text = TRY(TextOf(value));
      for (const std::string_view name : Words(text, ", ")) names.emplace_back(name);
    }
    return names;
  }

  Status AddSelectedProject(std::string_view lockfile) {
    const bool is_poetry = lockfile == "poetry.lock";
    if (is_poetry) finder_.MoveTo(arguments_.ValuesOf("-C -P"));
    return AddPythonProject(
        finder_, lockfile,
        {.groups = TRY(NamesFor(is_poetry ? "--with" : "--group --only-group")),
         .extras = TRY(NamesFor("--extra --extras -E")),
         .packages = TRY(NamesFor("--package")),
         .omit_dev = arguments_.Has("--no-dev"),
         .everything = arguments_.Has("--all-extras --all-groups --all-packages --only")});
  }

  Status Sync(std::string_view lockfile) {
    arguments_.AllOperands();
    if (arguments_.Has("-h --help")) return Ok{};
    TRY(ApplyFlags());
    return AddSelectedProject(lockfile);
  }

  Status UvRun() {
    takes_with_ = true;
    const WordSpan command = arguments_.UpToOperand();
    if (command.empty()) return Ok{};
    TRY(ApplyFlags());
    if (command[0].text.starts_with("http") && Contains(command[0].text, "://"))
      return NotFromRegistry(command[0].text);
    // It syncs the project first, if there is one.
    if (!arguments_.Has("--no-sync --no-project") && finder_.FindAbove("pyproject.toml")) {
      TRY(AddSelectedProject("uv.lock"));
    }
    return finder_.FollowCommand(command);
  }

  Status Configure() {
    const std::vector<Word> operands = arguments_.AllOperands();
    if (operands.size() < 3 || operands[0].text != "set") return Ok{};
    const std::string key = ReplaceAll(TRY(TextOf(operands[1])), "_", "-");
    const bool is_source = key.ends_with("index-url") || key.ends_with("find-links");
    return is_source ? finder_.AddRegistry(operands[2]) : Ok{};
  }

  InstallFinder& finder_;
  Arguments arguments_;
  /// Whether --with names packages. For Poetry it names groups.
  bool takes_with_ = false;
};

/// `python -m pip` is pip.
Status FollowInterpreter(InstallFinder& finder, WordSpan words) {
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
    return finder.FollowCommand(command);
  }
  return Ok{};
}

}  // namespace

Result<bool> FollowPythonInstaller(InstallFinder& finder, std::string_view program,
                                   WordSpan words) {
  if (IsAmong(program, "python pypy py")) {
    TRY(FollowInterpreter(finder, words));
  } else if (program == "pip") {
    TRY(PythonCommandLine(finder, words, kPipFlags).FollowPip());
  } else if (program == "uv") {
    TRY(PythonCommandLine(finder, words, kUvFlags).FollowUv());
  } else if (program == "uvx") {
    TRY(PythonCommandLine(finder, words, kUvFlags).RunTool());
  } else if (program == "poetry") {
    TRY(PythonCommandLine(finder, words, kToolFlags).FollowPoetry());
  } else if (program == "pipx") {
    TRY(PythonCommandLine(finder, words, kToolFlags).FollowPipx());
  } else {
    return false;
  }
  return true;
}

}  // namespace tidegate::hook
